import { UNKNOWN } from "../events/error-classes.ts";
import { ERROR_GROUP, isUnknownGroup, type Repair } from "../model/repair.ts";
import { afterAssessment, declined } from "../model/repair-lifecycle.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { findGroup } from "../store/groups.ts";
import { MERGES } from "../store/groups-state.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { harmOf } from "./harm.ts";
import { verify } from "./verify/verify.ts";

/** How often the traffic is read for it. A fix that has held for a week is seldom undone. */
export function reviewEveryMs({ state, verification, createdAt }: Repair, now: number): number {
  // Each look reads every call since the close.
  if (state === "verifying")
    return now - Date.parse(verification?.closedAt ?? "") < DAY_MS ? MINUTE_MS : 10 * MINUTE_MS;
  if (state === "open") return now - createdAt < HOUR_MS ? 5 * MINUTE_MS : HOUR_MS;
  return now - Date.parse(verification?.verifiedAt ?? "") < 7 * DAY_MS ? 5 * MINUTE_MS : 6 * HOUR_MS;
}

/** Brings a repair up to date with the traffic: its harm while it is open, and the assessment of its fix once it is closed. */
export async function review(dependencies: RepairDependencies, repair: Repair, now: number): Promise<Repair> {
  const merge = repair.kind === ERROR_GROUP && (await dependencies.store.records.get(MERGES, repair.id));
  if (merge) {
    const text = `Since an upgrade, these errors are counted in the group ${merge.intoId}, which has a repair task of its own. This one is no longer watched.`;
    return declined(repair, "merged", text, now);
  }
  if (isUnknownGroup(repair)) {
    const group = await findGroup(dependencies.store.db, repair.id);
    if (group && !group.byClass[UNKNOWN]) {
      const text = `It is now classed as ${group.errorClass}, so it is no bug of the harness, and is no longer watched.`;
      return declined({ ...repair, errorClass: group.errorClass }, "reclassified", text, now);
    }
  }
  if (!repair.verification) return { ...repair, harm: await harmOf(dependencies.store.db, repair, now) };
  const { assessment, exposure } = await verify(dependencies, repair, Date.parse(repair.verification.closedAt), now);
  const next = afterAssessment({ ...repair, exposure }, assessment, now);
  return next.state === "open" ? { ...next, harm: await harmOf(dependencies.store.db, next, now) } : next;
}
