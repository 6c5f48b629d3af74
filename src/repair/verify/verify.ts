import { ALERT, type Alert, VERSION_DIMENSION } from "../../model/alert.ts";
import type { FixAssessment, Repair } from "../../model/repair.ts";
import type { Condition } from "../../model/repair-slice.ts";
import { counted } from "../../shared/format.ts";
import { ceilTo, DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { countByTool } from "../../store/repair-evidence.ts";
import { countBySlice, type SliceCell, toolCallRows } from "../../store/repair-slices.ts";
import { sum } from "../counts.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { measureExposure } from "../investigate.ts";
import { callRowsOf, measureOf, measurePast, type PastTraffic } from "../measure.ts";
import { mustVanish, targetOf } from "../problems.ts";
import { AWAITING_RELEASE, assessFix, withSlice } from "./assess-fix.ts";
import { fromTotals } from "./exposure.ts";
import { missingToolText } from "./missing-tool.ts";
import { callsThatMayHoldFix, sameVersionText, withDisproved } from "./versions.ts";

/** The detectors need about this much traffic to notice that a tool is slow. */
export const CALLS_WITHOUT_ALERT = 1000;

/** What the traffic since the close says of the fix. Everything here is on event time. */
export async function verify(
  dependencies: RepairDependencies,
  repair: Repair,
  closedAt: number,
  now: number,
): Promise<Pick<Repair, "exposure"> & { assessment: FixAssessment }> {
  const { db } = dependencies.store;
  const { leastHours, deployHours } = dependencies.config.repair.verification;
  // The minute of the close belongs to the time before it.
  const closeMinute = ceilTo(closedAt, MINUTE_MS);
  const deployedAt = closeMinute + deployHours * HOUR_MS;
  const measure = measureOf(db, repair);
  if (!measure) return { exposure: null, assessment: await verifyByAlerts(dependencies, repair, deployedAt, now) };

  const past = await measurePast(measure, repair, closeMinute);
  const exposure = await measureExposure(dependencies, repair, past);
  const [isVerified, isBug] = [repair.state === "verified", mustVanish(repair, past.usual)];
  const before = withDisproved(past.before, repair.disprovedVersions);
  const after = await measure({ from: closeMinute, to: now });
  const { versions, awaitsDeploy, canFail } = callsThatMayHoldFix(before, after, isVerified);
  // A rate that comes back would be lost in the average of the good weeks since.
  const from = Math.max(awaitsDeploy ? deployedAt : closeMinute, isVerified && !isBug ? now - DAY_MS : 0);
  // One failure anywhere brings a verified bug back, and the totals show that.
  const cells: SliceCell[] =
    isVerified && isBug
      ? fromTotals(await measure({ from, to: now }))
      : await countBySlice(db, callRowsOf(repair), exposure.slice, { from, to: now });
  const candidates = cells.filter(({ version }) => versions?.has(version) ?? true);
  const assessment = assessFix(candidates, exposure, {
    mustVanish: isBug,
    isVerified,
    canFail,
    mayVerify: now >= closedAt + leastHours * HOUR_MS,
    earlierVersions: new Set(before.map(({ version }) => version).filter(Boolean)),
  });
  const mayBeMissing = !isVerified && assessment.outcome !== "failing" && (!versions || candidates.length === 0);
  const missing = mayBeMissing && (await missingTool(db, repair, { ...past, before }, { from: closeMinute, to: now }));
  if (missing) return { exposure, assessment: { ...assessment, outcome: "waiting", summary: missing } };
  // Some failures of an expected class are usual, so they go on only if the assessment found too many.
  const goesOn = !canFail && (isBug || (assessment.summary === AWAITING_RELEASE && assessment.failures > 0));
  const note = goesOn ? sameVersionText(after) : "";
  return { exposure, assessment: { ...assessment, summary: assessment.summary + note } };
}

async function missingTool(
  db: Database,
  repair: Repair,
  { before, range }: PastTraffic,
  sinceClose: TimeRange,
): Promise<string | undefined> {
  if (repair.tool === null || sinceClose.from >= sinceClose.to) return undefined;
  const [episode, after] = [await countByTool(db, repair, range), await countByTool(db, repair, sinceClose)];
  return missingToolText(repair.tool, { before, episode, after });
}

/** For a problem without failures to compare, the slice is where its first alert placed it. */
export function sliceOfAlerts(newestFirst: readonly Alert[]): Condition[] {
  const suspects = newestFirst.at(-1)?.suspects.filter(({ dimension }) => dimension !== VERSION_DIMENSION) ?? [];
  return suspects.slice(0, 1).map((suspect) => ({ field: "labels", anyOf: [suspect] }));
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
  if (repair.state === "verified") return { ...none, outcome: "verified", summary: "It has not alerted again." };
  const slice = sliceOfAlerts(alerts);
  const cells = await countBySlice(store.db, toolCallRows(targetOf(repair)), slice, { from: deployedAt, to: now });
  const exposed = cells.filter(({ inSlice }) => inSlice);
  // A tool that fails at once is fast too.
  const calls = sum(exposed, "calls") - sum(exposed, "failures");
  if (exposed.length === 0)
    return { ...none, outcome: "waiting", summary: `Waiting: no calls yet${withSlice(slice)}.` };
  const isEnough = calls >= CALLS_WITHOUT_ALERT;
  const summary = `${isEnough ? "Verified:" : "So far"} no alert in ${counted(calls, "successful call")}${withSlice(slice)}.`;
  return { ...none, calls, outcome: isEnough ? "verified" : "waiting", summary };
}
