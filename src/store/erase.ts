import { inParameterBatches } from "./batches.ts";
import { eventTables } from "./catalog.ts";
import type { Database } from "./database.ts";
import { REFUSED_EVENT } from "./refused-events.ts";
import { listTraces } from "./traces.ts";

/** A user, or else sessions alone. Both are as they are stored. */
export interface ErasureTarget {
  userHash: string | null;
  sessions: readonly string[];
}

/** In a session that two users shared, one user's erasure leaves the events that name the other. */
const BELONGS = `
  (userHash = {userHash:String} AND userHash != '')
  OR (sessionId IN {sessions:Array(String)} AND ({userHash:String} = '' OR userHash = ''))`;

function batchesOf({ userHash, sessions }: ErasureTarget): { userHash: string; sessions: string[] }[] {
  return inParameterBatches(sessions).map((batch) => ({ userHash: userHash ?? "", sessions: batch }));
}

/** The target's sessions, those in which the user appears, and the subagents' sessions under them at any depth. */
export async function relatedSessions(db: Database, target: ErasureTarget): Promise<string[]> {
  const tables = await eventTables(db);
  const all = new Set(target.sessions);
  let frontier = target.sessions;
  do {
    const found: string[] = [];
    for (const { name: table } of tables) {
      for (const batch of batchesOf({ ...target, sessions: frontier })) {
        const sql = `
          SELECT DISTINCT sessionId FROM ${table}
          WHERE (userHash = {userHash:String} AND userHash != '') OR parentSessionId IN {sessions:Array(String)}`;
        for (const [session] of await db.tuples<[string]>(sql, batch)) if (!all.has(session)) found.push(session);
        for (const session of found) all.add(session);
      }
    }
    frontier = found;
  } while (frontier.length > 0);
  return [...all];
}

/** The minutes whose totals count the target's events. */
export async function minutesOf(db: Database, target: ErasureTarget): Promise<number[]> {
  const minutes = new Set<number>();
  const sql = ["tool_calls", "model_calls", "model_call_checks"]
    .map((table) => `SELECT DISTINCT toUnixTimestamp(toStartOfMinute(time)) * 1000 FROM ${table} WHERE ${BELONGS}`)
    .join(" UNION ALL ");
  for (const batch of batchesOf(target))
    for (const [minute] of await db.tuples<[number]>(sql, batch)) minutes.add(minute);
  return [...minutes];
}

/** The texts of the target's events that other records may have copied. */
export async function tracesOf(db: Database, target: ErasureTarget): Promise<string[]> {
  const found: string[][] = [];
  for (const params of batchesOf(target)) found.push(await listTraces(db, { sql: BELONGS, params }));
  return found.flat();
}

/** The ids of the target's events that were set aside. */
export async function refusedEventsOf(db: Database, target: ErasureTarget): Promise<string[]> {
  const sql = `
    WITH JSONExtractString(body, 'row', 'sessionId') AS sessionId, JSONExtractString(body, 'row', 'userHash') AS userHash
    SELECT id FROM records FINAL WHERE kind = '${REFUSED_EVENT.name}' AND (${BELONGS})`;
  const ids: string[] = [];
  for (const batch of batchesOf(target)) for (const [id] of await db.tuples<[string]>(sql, batch)) ids.push(id);
  return ids;
}

/** Rewrites the parts that hold the target's rows. Gives the rows found in each table. */
export async function deleteEvents(db: Database, target: ErasureTarget): Promise<Record<string, number>> {
  const found: Record<string, number> = {};
  for (const { name: table } of await eventTables(db)) {
    for (const batch of batchesOf(target)) {
      const sql = `SELECT uniqExact(sessionId, id) FROM ${table} WHERE ${BELONGS}`;
      const count = (await db.tuples<[number]>(sql, batch))[0]?.[0] ?? 0;
      if (count === 0) continue;
      await db.command(`ALTER TABLE ${table} DELETE WHERE ${BELONGS}`, batch);
      found[table] = (found[table] ?? 0) + count;
    }
  }
  return found;
}
