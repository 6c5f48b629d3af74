import { ALERT } from "../../model/alert.ts";
import type { FixAssessment, Repair } from "../../model/repair.ts";
import { counted } from "../../shared/format.ts";
import { ceilTo, DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { countByVersion } from "../../store/repair-evidence.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { measureOf, measurePast } from "../measure.ts";
import { mustVanish, targetOf } from "../problems.ts";
import { assessFix, sum } from "./assess-fix.ts";

/** The detectors need about this much traffic to notice that a tool is slow. */
export const CALLS_WITHOUT_ALERT = 1000;

/** What the traffic since the close says of the fix. Everything here is on event time. */
export async function verify(
  dependencies: RepairDependencies,
  repair: Repair,
  closedAt: number,
  now: number,
): Promise<FixAssessment> {
  const { leastHours, deployHours } = dependencies.config.repair.verification;
  // The minute of the close belongs to the time before it.
  const closeMinute = ceilTo(closedAt, MINUTE_MS);
  const deployedAt = closeMinute + deployHours * HOUR_MS;
  const measure = measureOf(dependencies.store.db, repair);
  if (!measure) return verifyByAlerts(dependencies, repair, deployedAt, now);

  const past = await measurePast(measure, repair, closeMinute);
  const isVerified = repair.state === "verified";
  const mayVerify = now >= closedAt + leastHours * HOUR_MS;
  const criteria = { mustVanish: mustVanish(repair, past.usual), isVerified, mayVerify };
  // A rate that comes back would be lost in the average of the good weeks since.
  const from = isVerified && !criteria.mustVanish ? Math.max(closeMinute, now - DAY_MS) : closeMinute;

  const after = await measure({ from: closeMinute, to: now });
  const latest = from > closeMinute ? await measure({ from, to: now }) : undefined;
  const settled = await measure({ from: Math.max(from, deployedAt), to: now });
  return assessFix({ ...past, after, settled, latest }, criteria);
}

/** For slowness and silence, which have no failures to count: the detector decides. */
async function verifyByAlerts(
  { store }: RepairDependencies,
  repair: Repair,
  deployedAt: number,
  now: number,
): Promise<FixAssessment> {
  const none = { calls: 0, failures: 0, expected: 0 };
  if (now <= deployedAt) return { ...none, outcome: "waiting", summary: "Waiting for the fix to be deployed." };
  const alerts = await store.records.list(ALERT, { ids: repair.alertIds });
  const lastEnd = Math.max(deployedAt, ...alerts.map(({ resolvedAt }) => (resolvedAt ? Date.parse(resolvedAt) : now)));
  if (lastEnd > deployedAt) {
    const summary = `${repair.state === "verified" ? "It is back" : "It goes on"}: it has alerted since the fix was due.`;
    return { ...none, outcome: "failing", summary };
  }
  const calls = sum(await countByVersion(store.db, targetOf(repair), { from: deployedAt, to: now }), "calls");
  const isEnough = calls >= CALLS_WITHOUT_ALERT;
  const summary = `${isEnough ? "Verified:" : "So far"} no alert in ${counted(calls, "call")}.`;
  return { ...none, calls, outcome: isEnough ? "verified" : "waiting", summary };
}
