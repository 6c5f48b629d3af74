import { LATENCY_BLOCK_MS } from "../detect/detector.ts";
import { ALL_TIME, floorTo, type TimeRange } from "../shared/time.ts";
import { pollingAll } from "./cached-reads.ts";
import { type Database, onlyRow } from "./database.ts";
import { rawCondition } from "./filter.ts";
import { LATENCY_BUCKET_SQL } from "./latency.ts";
import { endOfEvents } from "./latest-event.ts";
import { readResultSizes } from "./result-sizes.ts";
import type { TrafficRows } from "./traffic-rows.ts";

/** A subagent shares its parent's machine and task, so the two count as one session. */
export const ROOT_SESSION_SQL = "if(parentSessionId = '', sessionId, parentSessionId)";
const MINUTE_SQL = "intDiv(toUnixTimestamp(time), 60)";

/**
 * What the minute detectors read: one span, or none if no call is that recent. It comes from the calls themselves,
 * since the rollups do not tell sessions apart.
 */
export async function readTraffic(
  db: Database,
  range: TimeRange,
  { withLatencies = true } = {},
): Promise<TrafficRows[]> {
  const from = withLatencies ? floorTo(range.from, LATENCY_BLOCK_MS) : range.from;
  if (from >= (await endOfEvents(db, "tool_calls"))) return [];
  const { sql, params } = rawCondition(range);
  // The failures are read first, so that each of them is also among the calls.
  const failures = await db.json(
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
  const calls = await db.json(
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
  if (!withLatencies) return [{ failures, calls }];
  return [{ failures, calls, ...(await readBlocks(db, range)) }];
}

/** For each block of latencies that ends in the range. Many harnesses report no durations or no sizes. */
async function readBlocks(db: Database, { from, to }: TimeRange): Promise<Pick<TrafficRows, "latencies" | "sizes">> {
  const blocks = { from: floorTo(from, LATENCY_BLOCK_MS), to: floorTo(to, LATENCY_BLOCK_MS) };
  if (blocks.from === blocks.to) return {};
  const { sql, params } = rawCondition(blocks);
  const [[timed, sized] = []] = await db.tuples<[number, number]>(
    `SELECT count(durationMs), count(resultSize) FROM tool_calls WHERE ${sql}`,
    params,
  );
  return {
    latencies: timed ? await readLatencies(db, blocks) : undefined,
    sizes: sized ? await readResultSizes(db, blocks, ROOT_SESSION_SQL) : undefined,
  };
}

/** For each of some whole blocks, the sessions by the geometric mean of their durations. */
function readLatencies(db: Database, blocks: TimeRange): Promise<string> {
  const { sql, params } = rawCondition(blocks);
  return db.json(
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

export interface BusyPeriod {
  start: number;
  calls: number;
  /** Roughly. */
  series: number;
}

/** The periods in the range that have calls, in order. A resent call may be counted twice. */
export function listBusyPeriods(db: Database, range: TimeRange, stepMs: number): Promise<BusyPeriod[]> {
  const { sql, params } = rawCondition(range);
  return db.rows<BusyPeriod>(
    `SELECT intDiv(toUnixTimestamp64Milli(time), {stepMs:Int64}) * {stepMs:Int64} AS start, count() AS calls,
      uniqCombined(12)(cityHash64(service, environment, tool, model)) AS series
    FROM tool_calls WHERE ${sql} GROUP BY start ORDER BY start`,
    { ...params, stepMs },
  );
}

export interface LateCalls {
  recent: number;
  old: number;
  oldBackfill: number;
  /** Calls that were received before `recentFrom` and have now been corrected, as when a group is given a class. */
  corrected: number;
  /** The earliest time of any call that was written, late or not. */
  changedFrom: number;
}

/** Calls written since `mark` for minutes that were already evaluated; `old` ones are from before `recentFrom`. */
export function countLateCalls(
  db: Database,
  times: { mark: number; evaluatedUpTo: number; recentFrom: number },
): Promise<LateCalls> {
  return onlyRow<LateCalls>(
    pollingAll(db),
    `WITH time < fromUnixTimestamp64Milli({evaluatedUpTo:Int64}) AS isLate,
      time < fromUnixTimestamp64Milli({recentFrom:Int64}) AS isOld, version % 4096 AS corrections
    SELECT countIf(isLate AND NOT isOld) AS recent, countIf(isOld) AS old, countIf(isOld AND backfill) AS oldBackfill,
      countIf(isLate AND corrections > 0 AND receivedAt < fromUnixTimestamp64Milli({recentFrom:Int64})) AS corrected,
      ifNull(toUnixTimestamp64Milli(minOrNull(time)), ${ALL_TIME.to}) AS changedFrom
    FROM tool_calls
    WHERE writtenAt >= fromUnixTimestamp64Milli({mark:Int64})`,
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
