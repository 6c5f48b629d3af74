import { UNKNOWN_MODEL } from "../events/common.ts";
import type { Database } from "./database.ts";

export interface LateModelScope {
  /** Calls that arrived before this are left as they are. */
  receivedSince: number;
  /** Calls of this certainty or more are left as they are. */
  certaintyBelow: number;
  /** The label of model calls that make no tool calls. */
  sideLabel: string;
}

const WAITING = `
  receivedAt >= fromUnixTimestamp64Milli({receivedSince:Int64})
  AND certainty < {certaintyBelow:UInt8} AND model = {unknown:String}`;

const IN_RANGE = `
  time >= fromUnixTimestamp64Milli({from:Int64}) - INTERVAL 1 HOUR
  AND time <= fromUnixTimestamp64Milli({to:Int64}) + INTERVAL 1 HOUR`;

const START = "toUnixTimestamp64Milli(time) - toInt64(ifNull(durationMs, 0))";

/** Gives each waiting call the model of the latest request that its session began before it. */
export async function fillInLateModels(db: Database, scope: LateModelScope): Promise<void> {
  const params = { ...scope, unknown: UNKNOWN_MODEL };
  const [range] = await db.rows<{ from: number; to: number }>(
    `SELECT toUnixTimestamp64Milli(min(time)) AS from, toUnixTimestamp64Milli(max(time)) AS to
    FROM tool_calls WHERE ${WAITING} HAVING count() > 0`,
    params,
  );
  if (!range) return;
  await db.command(
    `INSERT INTO tool_calls
    SELECT * EXCEPT (start, requestModel)
      REPLACE (requestModel AS model, now64(3) AS writtenAt, version + 1 AS version)
    FROM (
      SELECT calls.*, requests.requestModel
      FROM (SELECT *, ${START} AS start FROM tool_calls FINAL WHERE ${IN_RANGE} AND ${WAITING}) AS calls
      ASOF JOIN (
        SELECT sessionId AS requestSession, service AS requestService, model AS requestModel, ${START} AS requestStart
        FROM model_calls
        WHERE ${IN_RANGE} AND model != {unknown:String} AND NOT mapContains(labels, {sideLabel:String})
          AND sessionId IN (SELECT sessionId FROM tool_calls WHERE ${WAITING})
      ) AS requests
      ON sessionId = requestSession AND service = requestService AND start >= requestStart
    )`,
    { ...params, ...range },
  );
}
