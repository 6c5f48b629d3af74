import { REPAIR, type Repair, repairStateSchema } from "../model/repair.ts";
import type { Page } from "../store/filter.ts";
import type { Records } from "../store/records.ts";
import { isHarnessBug } from "./problems.ts";
import { type RepairView, viewsOf } from "./view.ts";

/** About what a whole session reads, so wasting this much counts like spoiling one more. */
const TOKENS_LIKE_A_SESSION = 200_000;

const weightOf = ({ harm }: Repair): number => harm.sessions + harm.wastedTokens / TOKENS_LIKE_A_SESSION;

/** Bugs in the harness first, and then by the sessions hit and the tokens wasted. */
export function byHarm(a: Repair, b: Repair): number {
  return Number(isHarnessBug(b)) - Number(isHarnessBug(a)) || weightOf(b) - weightOf(a) || a.id.localeCompare(b.id);
}

type RepairFilter = Partial<Record<"state" | "service" | "environment" | "tool" | "alertId", string>>;

export async function listRepairs(records: Records, filter: RepairFilter, page: Page): Promise<RepairView[]> {
  const { state, service, environment, tool, alertId } = filter;
  const repairs = await records.list(REPAIR, { where: { state, service, environment, tool } });
  const stageOf = (repair: Repair): number => repairStateSchema.options.indexOf(repair.state);
  const chosen = repairs
    .filter(({ alertIds }) => alertId === undefined || alertIds.includes(alertId))
    .sort((a, b) => stageOf(a) - stageOf(b) || byHarm(a, b));
  return viewsOf(records, chosen.slice(page.offset, page.offset + page.limit));
}
