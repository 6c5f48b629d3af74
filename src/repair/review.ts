import type { Repair } from "../model/repair.ts";
import { afterAssessment } from "../model/repair-lifecycle.ts";
import { ceilTo, DAY_MS, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { harmOf } from "./harm.ts";
import type { RepairSettings } from "./settings.ts";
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

/** With no event since a review, only time can change it: at the ends of its waits, and slowly as its windows move. */
export function mayHaveAged(
  { verification }: Repair,
  { leastHours, deployHours }: RepairSettings["verification"],
  reviewedAt: number,
  now: number,
): boolean {
  const closedAt = Date.parse(verification?.closedAt ?? "");
  const waitsEndAt = [closedAt + leastHours * HOUR_MS, ceilTo(closedAt, MINUTE_MS) + deployHours * HOUR_MS];
  return Math.abs(now - reviewedAt) >= HOUR_MS || waitsEndAt.some((time) => reviewedAt <= time && time <= now);
}

/** Brings a repair up to date with the traffic: its harm while it is open, and the assessment of its fix once it is closed. */
export async function review(dependencies: RepairDependencies, repair: Repair, now: number): Promise<Repair> {
  if (repair.state === "declined") return repair;
  if (!repair.verification) return { ...repair, harm: await harmOf(dependencies.store.db, repair, now) };
  const { assessment, exposure } = await verify(dependencies, repair, Date.parse(repair.verification.closedAt), now);
  const next = afterAssessment({ ...repair, exposure }, assessment, now);
  return next.state === "open" ? { ...next, harm: await harmOf(dependencies.store.db, next, now) } : next;
}
