import { REPAIR, type Repair, repairStateSchema } from "../model/repair.ts";
import type { Page } from "../store/filter.ts";
import type { Records } from "../store/records.ts";
import { weightOf } from "./harm.ts";
import { isHarnessBug } from "./problems.ts";
import { type RepairView, viewsOf } from "./view.ts";

const isOfHarness = (repair: Repair): number => Number(isHarnessBug(repair) || repair.schemaChanges.length > 0);

/** Bugs in the harness first, and then by what the failures cost. */
export function byHarm(a: Repair, b: Repair): number {
  return isOfHarness(b) - isOfHarness(a) || weightOf(b.harm) - weightOf(a.harm) || a.id.localeCompare(b.id);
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
