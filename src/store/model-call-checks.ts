import type { Call, CallChecks } from "../model/reasoning.ts";
import { DAY_MS } from "../shared/time.ts";
import { inParameterBatches } from "./batches.ts";
import type { Database } from "./database.ts";
import { COMMON_COLUMNS, writeCommon } from "./encode-rows.ts";
import { WHOLE_INPUT_SQL } from "./model-call-sql.ts";
import type { CommonColumns } from "./rows.ts";
import { TsvWriter } from "./tsv-writer.ts";

/** How much of a session's past the checks read. What lies further back is as good as never reported. */
const LOOK_BACK_MS = 7 * DAY_MS;
const LOOK_BACK_CALLS = 1000;

const CHECKABLE = "(length(digests) > 0 OR cachedInputTokens IS NOT NULL)";

export interface ChangedSession {
  sessionId: string;
  /** The time of its earliest new call. The verdicts from there on may have changed. */
  from: number;
  calls: number;
}

export async function changedSessions(db: Database, writtenSince: number): Promise<ChangedSession[]> {
  const rows = await db.poll<[string, number, number]>(
    `SELECT sessionId, toUnixTimestamp64Milli(min(time)) AS "from", count() AS calls
    FROM model_calls
    WHERE writtenAt >= fromUnixTimestamp64Milli({writtenSince:Int64}) AND ${CHECKABLE}
    GROUP BY sessionId
    ORDER BY "from"`,
    { writtenSince },
  );
  return rows.map(([sessionId, from, calls]) => ({ sessionId, from, calls }));
}

export type StoredCall = Call & CommonColumns;

export async function loadSessionCalls(db: Database, sessions: readonly ChangedSession[]): Promise<StoredCall[]> {
  const calls: StoredCall[][] = [];
  const rest = [...sessions];
  for (const ids of inParameterBatches(sessions.map(({ sessionId }) => sessionId)))
    calls.push(await loadBatch(db, rest.splice(0, ids.length)));
  return calls.flat();
}

async function loadBatch(db: Database, sessions: readonly ChangedSession[]): Promise<StoredCall[]> {
  const rows = await db.rows<Omit<StoredCall, "digests"> & { digests: string }>(
    `SELECT * EXCEPT (at, received, input), input AS inputTokens, at AS time, received AS receivedAt
    FROM (
      WITH at >= transform(sessionId, {ids:Array(String)}, {froms:Array(Int64)}, toInt64(0)) AS isChanged
      SELECT
        ${COMMON_COLUMNS.filter((column) => column !== "time" && column !== "receivedAt").join(", ")},
        toUnixTimestamp64Milli(time) AS at, toUnixTimestamp64Milli(receivedAt) AS received,
        ${WHOLE_INPUT_SQL} AS input, cachedInputTokens, digests
      FROM model_calls FINAL
      WHERE time >= fromUnixTimestamp64Milli({earliest:Int64}) AND sessionId IN {ids:Array(String)} AND ${CHECKABLE}
      ORDER BY at DESC
      LIMIT ${LOOK_BACK_CALLS} BY sessionId, if(isChanged, id, '')
    )`,
    {
      ids: sessions.map(({ sessionId }) => sessionId),
      froms: sessions.map(({ from }) => from),
      earliest: Math.min(...sessions.map(({ from }) => from)) - LOOK_BACK_MS,
    },
  );
  return rows.map((row) => ({ ...row, digests: row.digests ? JSON.parse(row.digests) : undefined }));
}

const COLUMNS = [
  ...COMMON_COLUMNS,
  ...["version", "api", "reasoning", "lossKinds", "lossStepIds", "lossSteps", "refused", "omitsEarlierTurns"],
  ...["inputTokens", "cachedInputTokens", "previousId", "cacheCause", "lostTokens"],
];

export async function saveChecks(
  db: Database,
  checks: readonly (CallChecks & { call: StoredCall })[],
  version: number,
): Promise<void> {
  if (checks.length === 0) return;
  const out = new TsvWriter();
  for (const { call, reasoning, cache } of checks) {
    const { outcome, losses, omitsEarlierTurns } = reasoning;
    // A call that says nothing of the cache has no part in the hit rate.
    const inputTokens = call.cachedInputTokens === null ? 0 : (call.inputTokens ?? 0);
    writeCommon(out, call);
    out.number(version);
    out.text(call.digests?.api ?? "");
    out.text(outcome);
    out.textArray(losses.map(({ kind }) => kind));
    out.textArray(losses.map(({ stepId }) => stepId));
    out.numberArray(losses.map(({ step }) => step));
    out.flag(call.digests?.refusal !== undefined);
    out.flag(omitsEarlierTurns);
    out.number(inputTokens);
    out.number(Math.min(call.cachedInputTokens ?? 0, inputTokens));
    out.text(cache?.previousId ?? "");
    out.text(cache?.broken?.cause ?? "");
    out.number(cache?.broken?.lostTokens ?? 0);
    out.endLine();
  }
  await db.insert("model_call_checks", COLUMNS, out.take());
}
