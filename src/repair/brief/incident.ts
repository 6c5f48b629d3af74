import { z } from "zod";
import { type Alert, VERSION_DIMENSION } from "../../model/alert.ts";
import { changesOf, type ReleaseChanges, releaseChangesSchema } from "../../model/deploy.ts";
import type { Repair } from "../../model/repair.ts";
import type { Slice } from "../../model/repair-slice.ts";
import { ALL_TIME, floorTo, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { listDeploys } from "../../store/deploys.ts";
import { listGroups } from "../../store/groups.ts";
import { failuresOf } from "../../store/repair-evidence.ts";
import { countBySlice } from "../../store/repair-slices.ts";
import { activeRange, incidentIn } from "../investigate.ts";
import { callRowsOf, lastFailureOf, type Measure, type PastTraffic, WEEK_MS } from "../measure.ts";
import { targetOf } from "../problems.ts";
import { inReleaseOrder } from "../verify/versions.ts";
import type { IncidentMarks } from "./examples.ts";
import { findSuspectRelease } from "./suspect-release.ts";

const DEPLOYS_READ = { limit: 1000, offset: 0 };
/** A group with less of the incident's failures than this only happened to occur in it. */
const MIN_GROUP_SHARE = 0.1;

const versionCounts = z.object({ version: z.string(), failures: z.number(), calls: z.number() });

export const releaseSchema = releaseChangesSchema.extend({
  version: z.string(),
  evidence: versionCounts
    .omit({ version: true })
    .extend({ comparedWith: versionCounts.extend({ when: z.enum(["beside", "before"]) }) })
    .nullable()
    .describe("Of the calls in the slice. Null for a problem without failures, whose alert names the release."),
});
export type Release = z.infer<typeof releaseSchema>;

export interface Incident {
  range: TimeRange;
  release: Release | null;
  marks: IncidentMarks;
}

async function changesIn(
  db: Database,
  { service, environment }: Repair,
  version: string,
  good?: string,
): Promise<ReleaseChanges> {
  return changesOf(version, await listDeploys(db, { ...ALL_TIME, service, environment }, DEPLOYS_READ), good);
}

/** For slowness and silence, the detector has compared the versions. */
export async function releaseOfAlert(db: Database, repair: Repair, alert: Alert | undefined): Promise<Release | null> {
  const version = alert?.suspects.find(({ dimension }) => dimension === VERSION_DIMENSION)?.value;
  return version === undefined ? null : { version, evidence: null, ...(await changesIn(db, repair, version)) };
}

/** A problem that has come back is described from its return: its latest alert, or the fix that did not hold. */
function latestStart({ history, round }: Repair, alerts: readonly Alert[], past: PastTraffic): number {
  const lastClose = round > 0 ? history.findLast(({ event }) => event === "closed") : undefined;
  const alertStart = Math.min(...alerts.map(({ since }) => Date.parse(since)));
  const starts = [alertStart, Date.parse(lastClose?.at ?? "")].filter((at) => at <= lastFailureOf(past.episode));
  return floorTo(Math.max(past.range.from, ...starts), MINUTE_MS);
}

export function findLatestIncident(
  db: Database,
  repair: Repair,
  past: PastTraffic,
  alerts: readonly Alert[],
): Promise<TimeRange> {
  return incidentIn(db, repair, { from: latestStart(repair, alerts, past), to: activeRange(past).to });
}

/** Which release brought the incident, and which failures belong to it. */
export async function readIncident(
  db: Database,
  repair: Repair,
  { measure, past, slice, range }: { measure: Measure; past: PastTraffic; slice: Slice; range: TimeRange },
): Promise<Incident> {
  const count = async (some: TimeRange) =>
    slice.length === 0
      ? measure(some)
      : (await countBySlice(db, callRowsOf(repair), slice, some)).filter(({ inSlice }) => inSlice);
  const [during, weekBefore, groups] = await Promise.all([
    count(range),
    count({ from: Math.max(0, range.from - WEEK_MS), to: range.from }),
    repair.errorClass === null ? [] : listGroups(db, failuresOf(targetOf(repair), range)),
  ]);
  const suspect = findSuspectRelease({ during, weekBefore, history: past.before });

  const total = groups.reduce((sum, group) => sum + group.count, 0);
  const groupIds = groups.filter((group) => group.count >= MIN_GROUP_SHARE * total).map(({ id }) => id);
  if (!suspect) return { range, release: null, marks: { slice, groupIds, versions: [] } };
  const { version, ...evidence } = suspect;
  const versions = inReleaseOrder(past.before);
  return {
    range,
    release: { version, evidence, ...(await changesIn(db, repair, version, evidence.comparedWith.version)) },
    marks: { slice, groupIds, versions: versions.slice(versions.indexOf(version)) },
  };
}
