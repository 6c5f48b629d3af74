import { inBatches } from "../../shared/batches.ts";
import type { Moments } from "../../shared/estimate.ts";
import { type Database, onlyRow } from "../database.ts";
import { COLUMNS } from "../encode-rows.ts";
import { rawCondition } from "../filter.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { type InsightFilter, momentsSql } from "./scope.ts";

const KEYS_PER_QUERY = 1000;
const KEY = "hex(sipHash128(sessionId, id))";
const MESSAGES = "type = 'user_message'";
const HAS_TEXT = "JSONHas(body, 'text')";
/** The opening of a message's body, without its text. */
const SIZE_ALONE = `'{"size":', toString(JSONExtractUInt(body, 'size'))`;

export interface WaitingMessage {
  key: string;
  text: string;
}

/** In random order, so that a cap leaves a fair sample and a message that the judge refuses holds up no others. */
export function listWaitingMessages(db: Database, receivedSince: number, limit: number): Promise<WaitingMessage[]> {
  return db.rows(
    `SELECT ${KEY} AS key, JSONExtractString(body, 'text') AS text FROM other_events FINAL
    WHERE ${MESSAGES} AND receivedAt >= fromUnixTimestamp64Milli({receivedSince:Int64}) AND ${HAS_TEXT}
    ORDER BY rand() LIMIT {limit:UInt32}`,
    { receivedSince, limit },
  );
}

export interface Judgement {
  judge: string;
  signal: string;
  score?: number | undefined;
}

/** Corrects each message with a copy that has the judgement in place of the text. One erased meanwhile stays erased. */
export async function saveJudgements(db: Database, judged: ReadonlyMap<string, Judgement>): Promise<void> {
  if (judged.size === 0) return;
  const kept = COLUMNS.other_events.filter((column) => column !== "body").join(", ");
  await db.command(
    `INSERT INTO other_events (${kept}, body, version)
    SELECT ${kept}, concat(${SIZE_ALONE}, ',', {fields:Array(String)}[indexOf({keys:Array(String)}, ${KEY})]), version + 1
    FROM other_events FINAL WHERE ${MESSAGES} AND ${KEY} IN {keys:Array(String)} AND ${HAS_TEXT}`,
    { keys: [...judged.keys()], fields: [...judged.values()].map((fields) => JSON.stringify(fields).slice(1)) },
  );
}

/** Takes the text off the disk: from the copies that a judgement replaced, and from messages that waited too long. */
export async function eraseText(db: Database, receivedBefore: number): Promise<void> {
  const withoutText = `UPDATE body = concat(${SIZE_ALONE}, '}') WHERE ${MESSAGES} AND ${HAS_TEXT}`;
  const stale = await db.tuples<[string, boolean]>(
    `SELECT ${KEY} AS key, toBool(min(receivedAt) < fromUnixTimestamp64Milli({receivedBefore:Int64})) AS isOld
    FROM other_events
    WHERE ${MESSAGES} AND (sessionId, id) IN (SELECT sessionId, id FROM other_events WHERE ${MESSAGES} AND ${HAS_TEXT})
    GROUP BY key HAVING isOld OR NOT argMax(${HAS_TEXT}, version)`,
    { receivedBefore },
  );
  if (stale.some(([, isOld]) => isOld)) {
    const old = "receivedAt < fromUnixTimestamp64Milli({receivedBefore:Int64})";
    await db.command(`ALTER TABLE other_events ${withoutText} AND ${old}`, { receivedBefore });
  }
  const keys = stale.filter(([, isOld]) => !isOld).map(([key]) => key);
  for (const batch of inBatches(keys, KEYS_PER_QUERY)) {
    await db.command(`ALTER TABLE other_events ${withoutText} AND ${KEY} IN {keys:Array(String)}`, {
      keys: batch,
    });
  }
}

export interface MessageCounts {
  messages: number;
  waiting: number;
  signals: Record<string, number>;
}

export function countMessages(db: Database, filter: InsightFilter): Promise<MessageCounts> {
  const { sql, params } = rawCondition(filter);
  return onlyRow(
    db,
    `SELECT count() AS messages, countIf(${HAS_TEXT}) AS waiting,
      sumMapIf(map(JSONExtractString(body, 'signal'), toUInt64(1)), JSONHas(body, 'signal')) AS signals
    FROM other_events FINAL WHERE ${MESSAGES} AND ${sql}`,
    params,
  );
}

export interface ScoreTotals {
  /** Empty for all models together. */
  agent: string;
  isJudged: boolean;
  moments: Moments;
}

export function listScoreTotals(db: Database, filter: InsightFilter): Promise<ScoreTotals[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows(
    `SELECT agent, isJudged, ${momentsSql("scores", "scored")} AS moments
    FROM (
      SELECT agent, isJudged, sum(score) AS scores, count() AS scored
      FROM (
        SELECT model, cityHash64(${ROOT_SESSION_SQL}) AS session, toBool(JSONHas(body, 'judge')) AS isJudged,
          JSONExtractFloat(body, 'score') AS score
        FROM other_events FINAL WHERE ${MESSAGES} AND ${sql} AND JSONHas(body, 'score')
      )
      ARRAY JOIN ['', toString(model)] AS agent
      GROUP BY agent, isJudged, session
    )
    GROUP BY agent, isJudged ORDER BY agent, isJudged DESC`,
    params,
  );
}
