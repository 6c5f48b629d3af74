import type { Slice } from "../detect/suspects.ts";
import type { Scope } from "../events/common.ts";
import { type Finding, VERSION_DIMENSION } from "../model/alert.ts";
import { sumOf } from "../shared/group-by.ts";
import { DAY_MS, HOUR_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rawCondition, type Sql } from "./filter.ts";
import { endOfEvents } from "./latest-event.ts";
import { CHECKS, type Check } from "./model-call-trends.ts";
import { EVERY_CALL, latestModelCalls, latestToolCalls } from "./recent.ts";
import { HAS_RESULT_SQL } from "./result-sizes.ts";
import { ROOT_SESSION_SQL } from "./traffic.ts";

/** A longer problem is described by its last `duringMs`, and is compared with the `beforeMs` before that. */
const TOOL_CALLS = { table: "tool_calls", duringMs: DAY_MS, beforeMs: 6 * HOUR_MS };
/** A fall in the cache's hit rate stands for days, and the calls from before it are what shows its cause. */
const MODEL_CALLS = { table: "model_call_checks", duringMs: 8 * DAY_MS, beforeMs: DAY_MS };
/** Of a problem, and of the time before it. More would tell nothing new, and would hold up a large fleet's alerts. */
const ENOUGH_CALLS = 500_000;
/** In the search for a suspect, so that a stuck session does not point at its own labels. */
const MAX_FAILURES_A_SESSION = 5;
const MAX_SLICES = 300;
const MAX_GROUPS = 5;

/** The calls that a problem is about. */
export interface CallSelection {
  /** Null or absent for all of them. */
  tool?: string | null | undefined;
  model?: string | null | undefined;
  /** Whether `*` in the tool and model stands for any text. */
  hasPatterns?: boolean;
  /** What counts as a failure. A `check` selects model calls, and the others select tool calls. */
  failed:
    | { classes: readonly string[] }
    | { groupId: string }
    | { slowerThanMs: number }
    | { shorterThan: number }
    | { check: Check };
}
type Selection = CallSelection & Scope;

const sourceOf = ({ failed }: CallSelection): typeof TOOL_CALLS => ("check" in failed ? MODEL_CALLS : TOOL_CALLS);

const isAboutErrors = ({ failed }: CallSelection): boolean => "classes" in failed || "groupId" in failed;

export interface EvidenceQuery extends Selection {
  during: TimeRange;
  before: TimeRange;
}

export interface Evidence {
  calls: number;
  failures: number;
  /** Of those, the calls that were reported as ok. */
  hiddenFailures: number;
  /** Those that had a failure, and of them those that were not imported. */
  sessions: number;
  liveSessions: number;
  allSessions: number;
  /** Up to two of the models that had a failure. */
  models: string[];
  whole: Slice;
  slices: Slice[];
  sliceCount: number;
}

function callsOf({ service, environment, tool, model, hasPatterns }: Selection, range: TimeRange): [Filter, Sql] {
  const scope = { service, environment, ...range };
  if (!hasPatterns) return [{ ...scope, tool: tool ?? undefined, model: model ?? undefined }, EVERY_CALL];
  const like = (pattern?: string | null): string => (pattern ?? "*").replace(/[\\%_]/g, "\\$&").replaceAll("*", "%");
  const sql = "tool LIKE {tools:String} AND model LIKE {models:String}";
  return [scope, { sql, params: { tools: like(tool), models: like(model) } }];
}

/** At least as many as the range has. The parts' own counts tell, so no row is read. */
async function callsOnDaysOf(db: Database, { from, to }: TimeRange): Promise<number> {
  const days = await db.poll<[start: number, calls: number]>(
    "SELECT toUnixTimestamp(toDate(time)) * 1000, count() FROM tool_calls GROUP BY toDate(time)",
  );
  return sumOf(days, ([start, calls]) => (start < to && from < start + DAY_MS ? calls : 0));
}

/** What to read for a problem that lasts through `span`, and last looked bad at `lastBadAt`. */
export async function planEvidence(
  db: Database,
  selection: Selection,
  span: TimeRange,
  lastBadAt: number,
  enoughCalls: number = ENOUGH_CALLS,
): Promise<EvidenceQuery> {
  const { table, duringMs, beforeMs } = sourceOf(selection);
  const end = await endOfEvents(db, table);
  async function latestPart(range: TimeRange): Promise<TimeRange> {
    if (table === TOOL_CALLS.table && (await callsOnDaysOf(db, range)) < enoughCalls) return range;
    const [filter, patterns] = callsOf(selection, range);
    const latest =
      "check" in selection.failed
        ? await latestModelCalls(db, filter, enoughCalls)
        : await latestToolCalls(db, filter, enoughCalls, patterns);
    return { from: latest.from, to: range.to };
  }
  const start = Math.max(span.from, span.to - duringMs);
  if (start >= end) return { ...selection, during: { from: start, to: span.to }, before: { from: start, to: start } };
  // Counted back from its last bad minute, or the calm after a problem could crowd it out.
  const { from } = await latestPart({ from: start, to: Math.min(lastBadAt, span.to) });
  const before = await latestPart({ from: Math.max(0, start - beforeMs), to: start });
  return { ...selection, during: { from, to: span.to }, before };
}

function failedSql(failed: CallSelection["failed"]): string {
  if ("classes" in failed) return "errorClass IN {classes:Array(String)}";
  if ("groupId" in failed) return "groupId = {groupId:String}";
  if ("shorterThan" in failed) return "ifNull(resultSize, 0) < {shorterThan:UInt64}";
  return "check" in failed ? CHECKS[failed.check].failed : "ifNull(durationMs, 0) > {slowerThanMs:Float64}";
}

function conditions(query: EvidenceQuery): Sql & { isBad: string } {
  const { during, before, failed } = query;
  const [filter, patterns] = callsOf(query, { from: before.from, to: during.to });
  const { sql, params } = rawCondition(filter);
  const isCounted =
    "check" in failed ? CHECKS[failed.check].counted : "shorterThan" in failed ? HAS_RESULT_SQL : "true";
  return {
    sql: `${sql} AND ${patterns.sql} AND ${isCounted} AND (${IS_BEFORE} OR time >= fromUnixTimestamp64Milli({duringFrom:Int64}))`,
    params: {
      ...params,
      ...patterns.params,
      ...failed,
      since: Math.floor(before.to),
      duringFrom: Math.floor(during.from),
    },
    isBad: failedSql(failed),
  };
}

/** Selects the same calls, in words that do not change with the clock while no call arrives. */
const upTo = (query: EvidenceQuery, end: number): EvidenceQuery => ({
  ...query,
  during: { from: query.during.from, to: Math.min(query.during.to, end) },
});

const IS_BEFORE = "time < fromUnixTimestamp64Milli({since:Int64})";

type SliceRow = Omit<Slice, "before"> &
  Pick<Evidence, "hiddenFailures" | "liveSessions" | "allSessions" | "models" | "sliceCount"> & {
    failedCalls: number;
    callsBefore: number;
    failuresBefore: number;
  };

/** A problem's counts, whole and for each version, label and experiment. Undefined when it has no calls. */
export async function readEvidence(db: Database, query: EvidenceQuery): Promise<Evidence | undefined> {
  const end = await endOfEvents(db, sourceOf(query).table);
  if (query.during.from >= end) return undefined;
  const { sql, params, isBad } = conditions(upTo(query, end));
  const rows = await db.rows<SliceRow>(
    `SELECT slice.1 AS dimension, slice.2 AS value,
      sum(own) AS calls, sum(bad) AS failedCalls, sum(capped) AS failures, sum(badHidden) AS hiddenFailures,
      [sum(capped * capped), sum(capped * own), sum(own * own)] AS moments,
      uniqExactIf(session, bad > 0) AS sessions, uniqExactIf(session, live > 0) AS liveSessions,
      uniqExactIf(session, own > 0) AS allSessions, groupUniqArrayIf(2)(model, bad > 0) AS models,
      sum(earlier) AS callsBefore, sum(least(earlierBad, ${MAX_FAILURES_A_SESSION})) AS failuresBefore,
      toUnixTimestamp64Milli(min(first)) AS firstCallAt, count() OVER () - 1 AS sliceCount
    FROM (
      WITH ${isBad} AS isBad, ${IS_BEFORE} AS isBefore
      SELECT ${ROOT_SESSION_SQL} AS session, model, harnessVersion, labels, experiments,
        countIf(NOT isBefore) AS own, countIf(isBad AND NOT isBefore) AS bad,
        least(bad, ${MAX_FAILURES_A_SESSION}) AS capped, countIf(isBad AND NOT isBefore AND NOT backfill) AS live,
        countIf(isBad AND NOT isBefore AND ${isAboutErrors(query) ? "hidden" : "false"}) AS badHidden,
        countIf(isBefore) AS earlier, countIf(isBad AND isBefore) AS earlierBad, min(time) AS first
      FROM ${sourceOf(query).table} FINAL
      WHERE ${sql}
      GROUP BY session, model, harnessVersion, labels, experiments
    )
    ARRAY JOIN arrayConcat(
      [('', '')],
      if(harnessVersion = '', [], [('${VERSION_DIMENSION}', toString(harnessVersion))]),
      CAST(labels, 'Array(Tuple(String, String))'),
      CAST(experiments, 'Array(Tuple(String, String))')
    ) AS slice
    GROUP BY slice
    ORDER BY dimension = '' DESC, failures DESC, callsBefore DESC, dimension, value
    LIMIT ${MAX_SLICES}`,
    params,
  );
  const [total, ...rest] = rows;
  if (!total || total.calls === 0) return undefined;
  const toSlice = (row: SliceRow): Slice => ({
    ...row,
    before: { calls: row.callsBefore, failures: row.failuresBefore },
  });
  return { ...total, failures: total.failedCalls, whole: toSlice(total), slices: rest.map(toSlice) };
}

/** The part of the evidence that `listGrownGroups` needs, at half the cost. */
export async function countEvidenceCalls(db: Database, query: EvidenceQuery): Promise<CallCounts | undefined> {
  const { sql, params } = conditions(upTo(query, await endOfEvents(db, sourceOf(query).table)));
  const [[calls = 0, before = 0] = []] = await db.tuples<[number, number]>(
    `SELECT countIf(NOT (${IS_BEFORE})), countIf(${IS_BEFORE}) FROM ${sourceOf(query).table} FINAL WHERE ${sql}`,
    params,
  );
  return calls > 0 ? { whole: { calls, before: { calls: before } } } : undefined;
}

interface CallCounts {
  whole: { calls: number; before: { calls: number } };
}

/** The error groups with the most failures over what they had before, call for call. */
export async function listGrownGroups(
  db: Database,
  query: EvidenceQuery,
  { whole }: CallCounts,
): Promise<Finding["groups"]> {
  if (!isAboutErrors(query)) return [];
  const { sql, params, isBad } = conditions(upTo(query, await endOfEvents(db, TOOL_CALLS.table)));
  return db.rows(
    `SELECT id, toolName AS tool, heading AS title, total AS count
    FROM (
      SELECT groupId AS id, any(tool) AS toolName, min(title) AS heading, countIf(NOT (${IS_BEFORE})) AS total,
        total - countIf(${IS_BEFORE}) * {scale:Float64} AS growth
      FROM tool_calls FINAL
      WHERE ${sql} AND errorClass != '' AND ${isBad}
      GROUP BY id
    )
    WHERE total > 0
    QUALIFY growth >= greatest(0, max(growth) OVER () / 20) OR max(growth) OVER () <= 0
    ORDER BY growth DESC, id
    LIMIT ${MAX_GROUPS}`,
    { ...params, scale: whole.before.calls > 0 ? whole.calls / whole.before.calls : 0 },
  );
}

export interface StoredDeploy extends Scope {
  at: number;
  harnessVersion: string;
}

/** The latest first. */
export async function listDeployTimes(db: Database, { from, to }: TimeRange): Promise<readonly StoredDeploy[]> {
  const { sql, params } = rawCondition({ from, to: Math.min(to, await endOfEvents(db, "other_events")) });
  return db.pollRows(
    `SELECT service, environment, toUnixTimestamp64Milli(time) AS at, harnessVersion
    FROM other_events FINAL WHERE type = 'deploy' AND ${sql} ORDER BY at DESC, harnessVersion`,
    params,
  );
}
