import { UNKNOWN_MODEL } from "../../events/common.ts";
import { INVALID_ARGUMENTS, type SchemaChange } from "../../model/invalid-arguments.ts";
import { type Group, groupBy } from "../../shared/group-by.ts";
import { DAY_MS, HOUR_MS, iso } from "../../shared/time.ts";
import { compareNumbers } from "../../shared/versions.ts";
import type { Database } from "../../store/database.ts";
import type { Filter } from "../../store/filter.ts";
import {
  listDefinitionSizes,
  listReleaseSteps,
  listVersionTotals,
  type SampledCall,
  sampleCalls,
  type VersionTotals,
} from "../../store/insights/invalid-arguments.ts";
import { latestToolCalls } from "../../store/recent.ts";
import { rankFields } from "./faults.ts";
import { callsIn, cameWithRelease, countIn, findJump, type Jump } from "./jump.ts";
import { fieldsNowRefused, passedBefore } from "./shapes.ts";

/** How far back older versions are read, and for how long a version is followed. */
export const COMPARED_MS = 7 * DAY_MS;
const MAX_JUMPS_EXAMINED = 20;
const MAX_VERSIONS_COMPARED = 200;
const MAX_GROUPS = 200;
const MAX_FIELDS = 3;
const MIN_SESSIONS = 5;
const CALLS_READ = 500_000;
const SAMPLE = 300;

type Tool = Pick<SchemaChange, "service" | "environment" | "tool">;
export type Candidate = Tool & Jump & { version: string; first: number; last: number; older: string[] };

/** One tool's versions on which refusals jumped. */
export function findCandidates(totals: Group<VersionTotals>, since: number): Candidate[] {
  const [{ service, environment, tool }] = totals;
  const versions = groupBy(totals, ({ version }) => version).map((rows) => ({
    version: rows[0].version,
    first: Math.min(...rows.map(({ first }) => first)),
    last: Math.max(...rows.map(({ last }) => last)),
    rows,
  }));
  return versions.flatMap(({ rows, ...release }) => {
    if (release.first < since || countIn(rows, "hits") < MIN_SESSIONS) return [];
    // An old client that calls for the first time in weeks is no release.
    const isOlder = (other: typeof release): boolean =>
      (compareNumbers(other.version, release.version) || other.first - release.first) < 0;
    const older = versions
      .filter((other) => isOlder(other) && other.last >= release.first - COMPARED_MS)
      .slice(0, MAX_VERSIONS_COMPARED);
    const jump = findJump(
      rows,
      older.flatMap((other) => other.rows),
    );
    if (!jump) return [];
    const found = { ...jump, groupIds: jump.groupIds.slice(0, MAX_GROUPS), older: older.map(({ version }) => version) };
    return [{ service, environment, tool, ...release, ...found }];
  });
}

const shapesOf = (calls: readonly SampledCall[]): unknown[] =>
  calls.map(({ shape }) => shape).filter((shape) => shape !== undefined);

async function examine(db: Database, candidate: Candidate): Promise<SchemaChange | undefined> {
  const { service, environment, tool, version, first, older, groupIds, pairs } = candidate;
  const where = { service, environment, tool };
  const [start, end] = [Math.max(0, first - COMPARED_MS), Math.min(candidate.last + 1, first + COMPARED_MS)];
  const steps = await listReleaseSteps(db, { ...where, from: start, to: end }, candidate);
  if (!cameWithRelease(steps.filter((step) => pairs.some(({ model }) => model === step.model)))) return undefined;

  // A version may linger for days after its rollback, so it is read up to its last step with such a failure.
  const lastHit = steps.findLast(({ isRelease, hits }) => isRelease && hits > 0)?.start ?? end;
  const now = {
    ...where,
    ...(await latestToolCalls(db, { from: first, to: Math.min(end, lastHit + HOUR_MS) }, CALLS_READ)),
  };
  const before = { ...where, ...(await latestToolCalls(db, { from: start, to: first + HOUR_MS }, CALLS_READ)) };
  const ofRelease = { limit: SAMPLE, versions: [version] };
  const failing = await sampleCalls(db, { ...now, errorClass: INVALID_ARGUMENTS }, { ...ofRelease, groupIds });
  const sessions = new Set(failing.map(({ session }) => session)).size;
  if (sessions < MIN_SESSIONS) return undefined;
  const shapes = {
    failing: shapesOf(failing),
    passingNow: shapesOf(await sampleCalls(db, { ...now, errorClass: "" }, ofRelease)),
    passingBefore: shapesOf(await sampleCalls(db, { ...before, errorClass: "" }, { limit: SAMPLE, versions: older })),
  };
  const [sizes, oldSizes] = [
    await listDefinitionSizes(db, now, [version]),
    await listDefinitionSizes(db, before, older),
  ];
  const isRedefined = sizes.length > 0 && oldSizes.length > 0 && !sizes.some((size) => oldSizes.includes(size));

  const named = rankFields(failing).fields.filter((field) => field.sessions >= sessions / 5);
  const fields = named.length > 0 ? named : fieldsNowRefused(shapes);
  const wasAccepted = fields.some((field) => passedBefore(shapes, field));
  const evidence = wasAccepted ? "refuses_what_passed" : isRedefined ? "definition_changed" : "unconfirmed";
  // Where calls name no model, a new mix of models looks just like this.
  const isAboutSchema = fields.some(({ fault }) => fault !== "no_match");
  if (evidence === "unconfirmed" && (!isAboutSchema || pairs.every(({ model }) => model === UNKNOWN_MODEL)))
    return undefined;
  const counts = (rows: readonly VersionTotals[]) => ({
    failures: countIn(rows, "failures", groupIds),
    calls: callsIn(rows),
  });
  return {
    ...where,
    version,
    since: iso(first),
    groupIds,
    fields: fields.slice(0, MAX_FIELDS).map(({ field, fault }) => ({ field, fault })),
    models: pairs
      .map((pair) => ({ model: pair.model, release: counts(pair.release), before: counts(pair.before) }))
      .sort((a, b) => b.release.failures - a.release.failures),
    evidence,
    backfill: failing.every(({ backfill }) => backfill),
  };
}

/** Among the versions that first ran in the range, the oldest first. Those that `isKnown` are not examined again. */
export async function findSchemaChanges(
  db: Database,
  { from, to, service, environment, tool }: Filter,
  isKnown: (candidate: Candidate) => boolean = () => false,
): Promise<SchemaChange[]> {
  const totals = await listVersionTotals(db, { from: Math.max(0, from - COMPARED_MS), to, service, environment, tool });
  const candidates = groupBy(totals, (row) => [row.service, row.environment, row.tool])
    .flatMap((ofTool) => findCandidates(ofTool, from))
    .filter((candidate) => !isKnown(candidate))
    .sort((a, b) => a.first - b.first);
  const changes: SchemaChange[] = [];
  for (const candidate of candidates.slice(-MAX_JUMPS_EXAMINED)) {
    const change = await examine(db, candidate);
    if (change) changes.push(change);
  }
  return changes;
}
