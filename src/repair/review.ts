import type { Repair } from "../model/repair.ts";
import { afterAssessment } from "../model/repair-lifecycle.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { harmOf } from "./harm.ts";
import { verify } from "./verify/verify.ts";

/** How often the traffic is read for it. A fix that has held for a week is seldom undone. */
export function reviewEveryMs({ state, verification, createdAt }: Repair, now: number): number {
  // New rules can make it a bug again.
  if (state === "declined") return HOUR_MS;
  // Each look reads every call since the close.
  if (state === "verifying")
    return now - Date.parse(verification?.closedAt ?? "") < DAY_MS ? MINUTE_MS : 10 * MINUTE_MS;
  if (state === "open") return now - createdAt < HOUR_MS ? 5 * MINUTE_MS : HOUR_MS;
  return now - Date.parse(verification?.verifiedAt ?? "") < 7 * DAY_MS ? 5 * MINUTE_MS : 6 * HOUR_MS;
}

/** Brings a repair up to date with the traffic: its harm while it is open, and the assessment of its fix once it is closed. */
export async function review(dependencies: RepairDependencies, repair: Repair, now: number): Promise<Repair> {
  if (repair.state === "declined") return repair;
  if (!repair.verification) return { ...repair, harm: await harmOf(dependencies.store.db, repair, now) };
  const { assessment, exposure } = await verify(dependencies, repair, Date.parse(repair.verification.closedAt), now);
  const next = afterAssessment({ ...repair, exposure }, assessment, now);
  return next.state === "open" ? { ...next, harm: await harmOf(dependencies.store.db, next, now) } : next;
}
