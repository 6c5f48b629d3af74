import type { Minute, PairMinute } from "../detect/detector.ts";
import { LATENCY_BLOCK_MS } from "../detect/detector.ts";
import type { ScopeTraffic } from "../detect/engine.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { floorTo, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { pollingAll } from "./cached-reads.ts";
import { type Database, onlyRow } from "./database.ts";
import { rawCondition } from "./filter.ts";
import { LATENCY_BUCKET_SQL, type LatencyHistogram } from "./latency.ts";
import { endOfEvents } from "./latest-event.ts";
import { readResultSizes } from "./result-sizes.ts";

/** A subagent shares its parent's machine and task, so the two count as one session. */
export const ROOT_SESSION_SQL = "if(parentSessionId = '', sessionId, parentSessionId)";
const MINUTE_SQL = "intDiv(toUnixTimestamp(time), 60)";

type Names = [service: string, environment: string, tool: string];
type CallsRow = [...Names, model: string, byMinute: [minutes: number[], calls: number[], liveCalls: number[]]];
type FailuresRow = [...Names, model: string, errorClass: string, groupId: string, [number, number, number][]];

/** What the minute detectors read. It comes from the calls themselves, since the rollups do not tell sessions apart. */
export async function readTraffic(
  db: Database,
  range: TimeRange,
  { withLatencies = true } = {},
): Promise<ScopeTraffic[]> {
  const from = withLatencies ? floorTo(range.from, LATENCY_BLOCK_MS) : range.from;
  if (from >= (await endOfEvents(db, "tool_calls"))) return [];
  const { sql, params } = rawCondition(range);
  const scopes = new Map<string, ScopeTraffic>();
  function minutesOf(service: string, environment: string): (start: number) => Minute {
    const { minutes } = entryOf(scopes, pairKey(service, environment), () => ({
      service,
      environment,
      minutes: new Map(),
    }));
    return (start) =>
      entryOf(minutes, start, () => ({ start, pairs: [], latencies: [], isBackfill: true, isDowntime: false }));
  }

  // The failures are read first, so that each of them is also among the calls.
  const failures = await db.tuples<FailuresRow>(
    `SELECT service, environment, tool, model, errorClass, groupId, arraySort(groupArray((minute, session, total)))
    FROM (
      SELECT service, environment, tool, model, errorClass, groupId,
        ${MINUTE_SQL} AS minute, bitShiftRight(cityHash64(${ROOT_SESSION_SQL}), 34) AS session, count() AS total
      FROM tool_calls FINAL
      WHERE ${sql} AND errorClass != ''
      GROUP BY ALL
    )
    GROUP BY ALL ORDER BY errorClass, groupId`,
    params,
  );
  const calls = await db.tuples<CallsRow>(
    `SELECT service, environment, tool, model, sumMap([minute], [total], [live])
    FROM (
      SELECT service, environment, tool, model, ${MINUTE_SQL} AS minute, count() AS total, countIf(NOT backfill) AS live
      FROM tool_calls FINAL
      WHERE ${sql}
      GROUP BY ALL
    )
    GROUP BY ALL ORDER BY service, environment, tool, model`,
    params,
  );

  const pairs = new Map<string, Map<number, PairMinute>>();
  for (const [service, environment, tool, model, [minutes, totals, live]] of calls) {
    const minuteAt = minutesOf(service, environment);
    const own = entryOf(pairs, JSON.stringify([service, environment, tool, model]), () => new Map());
    for (const [index, number] of minutes.entries()) {
      const minute = minuteAt(number * MINUTE_MS);
      const pair: PairMinute = { tool, model, calls: totals[index] ?? 0, failures: [] };
      minute.pairs.push(pair);
      minute.isBackfill &&= live[index] === 0;
      own.set(number, pair);
    }
  }
  for (const [service, environment, tool, model, errorClass, groupId, counts] of failures) {
    const own = pairs.get(JSON.stringify([service, environment, tool, model]));
    for (const [minute, session, count] of counts)
      own?.get(minute)?.failures.push({ errorClass, groupId, session, count });
  }
  for (const [service, environment, tool, model, blockStart, sessions] of withLatencies
    ? await readLatencies(db, range)
    : []) {
    minutesOf(
      service,
      environment,
    )(blockStart + LATENCY_BLOCK_MS - MINUTE_MS).latencies.push({ tool, model, sessions });
  }
  const sizes = withLatencies ? await readResultSizes(db, range, ROOT_SESSION_SQL) : [];
  for (const [service, environment, tool, blockStart, buckets] of sizes) {
    const minute = minutesOf(service, environment)(blockStart + LATENCY_BLOCK_MS - MINUTE_MS);
    minute.resultSizes ??= [];
    minute.resultSizes.push({ tool, buckets });
  }
  return [...scopes.values()];
}

/** For each block that ends in the range, the sessions by the geometric mean of their durations. */
async function readLatencies(db: Database, { from, to }: TimeRange) {
  const blocks = { from: floorTo(from, LATENCY_BLOCK_MS), to: floorTo(to, LATENCY_BLOCK_MS) };
  if (blocks.from === blocks.to) return [];
  const { sql, params } = rawCondition(blocks);
  return db.tuples<[...Names, model: string, blockStart: number, sessions: LatencyHistogram]>(
    `SELECT service, environment, tool, model, block, sumMap(map(bucket, 1))
    FROM (
      SELECT service, environment, tool, model, ${ROOT_SESSION_SQL} AS session,
        intDiv(toUnixTimestamp64Milli(time), ${LATENCY_BLOCK_MS}) * ${LATENCY_BLOCK_MS} AS block,
        toUInt8(round(avg(${LATENCY_BUCKET_SQL}))) AS bucket
      FROM tool_calls FINAL
      WHERE ${sql} AND durationMs IS NOT NULL
      GROUP BY service, environment, tool, model, session, block
    )
    GROUP BY service, environment, tool, model, block ORDER BY tool, model`,
    params,
  );
}

export interface BusyHour {
  start: number;
  calls: number;
  lastCallAt: number;
}

/** The hours in the range that have calls, in order. A resent call may be counted twice. */
export function listBusyHours(db: Database, range: TimeRange): Promise<BusyHour[]> {
  const { sql, params } = rawCondition(range);
  return db.rows<BusyHour>(
    `SELECT toUnixTimestamp(toStartOfHour(time)) * 1000 AS start, count() AS calls,
      toUnixTimestamp64Milli(max(time)) AS lastCallAt
    FROM tool_calls WHERE ${sql} GROUP BY start ORDER BY start`,
    params,
  );
}

export interface LateCalls {
  recent: number;
  old: number;
  oldBackfill: number;
  /** Calls that were received before `recentFrom` and have now been corrected, as when a group is given a class. */
  corrected: number;
}

/** Calls written since `mark` for minutes that were already evaluated; `old` ones are from before `recentFrom`. */
export function countLateCalls(
  db: Database,
  times: { mark: number; evaluatedUpTo: number; recentFrom: number },
): Promise<LateCalls> {
  return onlyRow<LateCalls>(
    pollingAll(db),
    `WITH time < fromUnixTimestamp64Milli({recentFrom:Int64}) AS isOld, version % 4096 AS corrections
    SELECT countIf(NOT isOld) AS recent, countIf(isOld) AS old, countIf(isOld AND backfill) AS oldBackfill,
      countIf(corrections > 0 AND receivedAt < fromUnixTimestamp64Milli({recentFrom:Int64})) AS corrected
    FROM tool_calls
    WHERE writtenAt >= fromUnixTimestamp64Milli({mark:Int64}) AND time < fromUnixTimestamp64Milli({evaluatedUpTo:Int64})`,
    times,
  );
}

/** The ends of the steps in the range that hold an event of any type, in order. */
export async function listBusySteps(db: Database, range: TimeRange, stepMs: number): Promise<number[]> {
  const { sql, params } = rawCondition(range);
  const rows = await db.tuples<[number]>(
    `SELECT DISTINCT (intDiv(toUnixTimestamp64Milli(time), {stepMs:Int64}) + 1) * {stepMs:Int64} AS stepEnd
    FROM (
      SELECT time FROM tool_calls WHERE ${sql}
      UNION ALL SELECT time FROM model_calls WHERE ${sql}
      UNION ALL SELECT time FROM other_events WHERE ${sql}
    )
    ORDER BY stepEnd`,
    { ...params, stepMs },
  );
  return rows.flat();
}
