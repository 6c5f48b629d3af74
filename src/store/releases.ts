import type { VersionHour } from "../detect/release/rollouts.ts";
import { type Failure, LATENCY_OFFSET_MS, SAMPLE_MS, type Sample, type Series } from "../detect/release/samples.ts";
import type { Scope } from "../events/common.ts";
import type { VersionTraffic } from "../model/release.ts";
import { ALL_TIME, HOUR_MS, iso, SECOND_MS } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rawCondition, rollupRows } from "./filter.ts";
import { CHECKS } from "./model-call-trends.ts";
import { ROOT_SESSION_SQL } from "./traffic.ts";

const HOUR_SQL = "toUnixTimestamp(toStartOfHour(time)) * 1000";
const TIME_SQL = "toUnixTimestamp64Milli(time)";

/** Calls that name no version belong to no release, and are left out unless they are asked for. */
export interface VersionOptions {
  withUnversioned?: boolean;
}

const versionSql = ({ withUnversioned }: VersionOptions): string => (withUnversioned ? "true" : "harnessVersion != ''");

/** Each version's traffic in each hour, the oldest first. */
export async function listVersionHours(db: Database, options: VersionOptions = {}): Promise<(VersionHour & Scope)[]> {
  const rows = await db.poll<[string, string, string, number, number, number, number, number, string]>(
    `SELECT service, environment, harnessVersion, hour, sum(tools), sum(tools + checks), min(first), max(last),
      toString(sum(cityHash64(tools, checks, written)))
    FROM (
      SELECT service, environment, harnessVersion, ${HOUR_SQL} AS hour, sum(calls) AS tools, 0 AS checks,
        toUnixTimestamp64Milli(min(firstAt)) AS first, toUnixTimestamp64Milli(max(lastAt)) AS last,
        max(generation) AS written
      FROM tool_hours FINAL
      WHERE calls > 0 AND ${versionSql(options)}
      GROUP BY service, environment, harnessVersion, hour
      UNION ALL
      SELECT service, environment, harnessVersion, ${HOUR_SQL} AS hour, 0, count(), min(${TIME_SQL}), max(${TIME_SQL}),
        toUInt64(toUnixTimestamp64Milli(max(writtenAt)))
      FROM model_call_checks FINAL
      WHERE ${versionSql(options)}
      GROUP BY service, environment, harnessVersion, hour
    )
    GROUP BY service, environment, harnessVersion, hour
    ORDER BY hour, service, environment, harnessVersion`,
  );
  return rows.map(([service, environment, version, start, toolCalls, calls, firstAt, lastAt, revision]) => ({
    ...{ service, environment, version, start },
    ...{ toolCalls, calls, firstAt, lastAt, revision },
  }));
}

export interface SampleQuery extends Scope {
  /** The starts of whole hours, in order. */
  hours: readonly number[];
  labels: readonly string[];
  /** For each hour. The busiest tools are thinned first, and by session. */
  maxSamples?: number | undefined;
}

const TIMED = "errorClass = '' AND durationMs IS NOT NULL";
const LOG_MS = `log(ifNull(durationMs, 0) + ${LATENCY_OFFSET_MS})`;
/** Logarithms travel as whole numbers, which are far quicker to write and to parse. */
const LOG_SCALE = 1000;

const checkSource = (check: keyof typeof CHECKS) => ({
  source: check,
  table: "model_call_checks",
  where: CHECKS[check].counted,
  tool: "''",
  failures: `groupArrayIf(('', ''), ${CHECKS[check].failed})`,
  others: "0, 0, 0, 0",
});

const SOURCES = [
  {
    source: "tools" as const,
    table: "tool_calls",
    where: "true",
    tool: "tool",
    failures: "groupArrayIf((toString(errorClass), groupId, toUInt8(hidden)), errorClass != '')",
    others: `countIf(${TIMED}), toInt64(${LOG_SCALE} * sumIf(${LOG_MS}, ${TIMED})),
      countIf(errorClass = '' AND resultSize IS NOT NULL), countIf(errorClass = '' AND ifNull(resultSize, 1) = 0)`,
  },
  checkSource("reasoning"),
  checkSource("cache"),
];

type SampleRow = [number, number, number, number, number, Failure[], number, number, number, number];
type SeriesRow = [hour: number, version: string, tool: string, model: string, labels: string[], samples: SampleRow[]];

const NO_FAILURES: readonly Failure[] = [];
/** Hashes of 30 bits stay small integers in V8. */
const hashSql = (text: string): string => `cityHash64(${text}) % ${2 ** 30 - 1} + 1`;

/** Each session's calls in each step of the hours, for every version. */
export async function readSeries(
  db: Database,
  { service, environment, hours, labels, maxSamples }: SampleQuery,
  { withModelCalls = true, ...options }: VersionOptions & { withModelCalls?: boolean } = {},
): Promise<(Series & { hour: number })[]> {
  const range = { from: hours[0] ?? 0, to: (hours.at(-1) ?? ALL_TIME.from) + HOUR_MS };
  const { sql, params } = rawCondition({ service, environment, ...range });
  const thinned = `ORDER BY row_number() OVER (PARTITION BY hour, harnessVersion, name, model ORDER BY session), session
    LIMIT {maxSamples:UInt32} BY hour`;
  const series: (Series & { hour: number })[] = [];
  for (const { source, table, where, tool, failures, others } of withModelCalls ? SOURCES : SOURCES.slice(0, 1)) {
    const rows = await db.tuples<SeriesRow>(
      `SELECT hour, harnessVersion, name, model, labelValues, groupArray(sample)
      FROM (
        SELECT intDiv(step * ${SAMPLE_MS}, ${HOUR_MS}) * ${HOUR_MS} AS hour, intDiv(${TIME_SQL}, ${SAMPLE_MS}) AS step,
          harnessVersion, ${tool} AS name, model, ${hashSql(ROOT_SESSION_SQL)} AS session,
          ${labels.length > 0 ? "arrayMap(label -> labels[label], {labels:Array(String)})" : "emptyArrayUInt8()"} AS labelValues,
          (
            session, max(if(userHash = '', 0, ${hashSql("userHash")})), toUInt32(avg(${TIME_SQL} % ${HOUR_MS})),
            toUInt8(min(backfill)), count(), ${failures}, ${others}
          ) AS sample
        FROM ${table} FINAL
        WHERE ${sql} AND toStartOfHour(time) IN {hours:Array(DateTime('UTC'))} AND ${versionSql(options)} AND ${where}
        GROUP BY step, harnessVersion, name, model, session, labelValues
        ${maxSamples === undefined ? "" : thinned}
      )
      GROUP BY hour, harnessVersion, name, model, labelValues
      ORDER BY hour, harnessVersion, name, model, labelValues`,
      { ...params, hours: hours.map((hour) => hour / SECOND_MS), labels, maxSamples: maxSamples ?? 0 },
    );
    for (const [hour, version, tool, model, labels, samples] of rows) {
      series.push({ hour, version, source, tool, model, labels, samples: samples.map((row) => toSample(row, hour)) });
    }
  }
  return series;
}

function toSample(row: SampleRow, hour: number): Sample {
  const [session, user, offsetMs, backfill, calls, failures, timed, logMs, sized, empty] = row;
  return {
    session,
    user,
    time: hour + offsetMs,
    calls,
    failures: failures.length > 0 ? failures : NO_FAILURES,
    timed,
    logMs: logMs / LOG_SCALE,
    sized,
    empty,
    isBackfill: backfill === 1,
  };
}

/** Tool calls in each step, for each version, in the order in which the versions appear. */
export async function listVersionTraffic(db: Database, filter: Filter, stepMs: number): Promise<VersionTraffic[]> {
  const { sql, params } = rollupRows(filter, stepMs);
  const rows = await db.tuples<[version: string, points: [time: number, calls: number][]]>(
    `SELECT harnessVersion, arraySort(groupArray((step, total)))
    FROM (
      SELECT harnessVersion, intDiv(toUnixTimestamp(time) * 1000, {stepMs:Int64}) * {stepMs:Int64} AS step,
        sum(calls) AS total
      FROM ${sql} WHERE harnessVersion != ''
      GROUP BY harnessVersion, step
    )
    GROUP BY harnessVersion
    ORDER BY min(step), harnessVersion`,
    { ...params, stepMs },
  );
  return rows.map(([version, points]) => ({
    version,
    points: points.map(([time, calls]) => ({ time: iso(time), calls })),
  }));
}

export interface GroupName {
  id: string;
  title: string;
  errorClass: string;
  firstAt: number;
}

export async function nameGroups(db: Database, ids: readonly string[]): Promise<Map<string, GroupName>> {
  if (ids.length === 0) return new Map();
  const rows = await db.rows<GroupName>(
    `SELECT groupId AS id, min(title) AS title, argMax(tool_hours.errorClass, time) AS errorClass,
      toUnixTimestamp64Milli(min(tool_hours.firstAt)) AS firstAt
    FROM tool_hours FINAL PREWHERE groupId IN {ids:Array(String)} WHERE calls > 0
    GROUP BY groupId`,
    { ids },
  );
  return new Map(rows.map((row) => [row.id, row]));
}
