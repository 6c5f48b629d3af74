import { holdsEvents, listTables } from "./catalog.ts";
import type { Database } from "./database.ts";

/** A user, or else sessions alone. Both are as they are stored. */
export interface ErasureTarget {
  userHash: string | null;
  sessions: readonly string[];
}

/** Session ids are long, and a ClickHouse server bounds the length of a parameter. */
const SESSIONS_PER_QUERY = 400;

/** In a session that two users shared, one user's erasure leaves the events that name the other. */
const BELONGS = `
  (userHash = {userHash:String} AND userHash != '')
  OR (sessionId IN {sessions:Array(String)} AND ({userHash:String} = '' OR userHash = ''))`;

function* inLots({ userHash, sessions }: ErasureTarget): Generator<{ userHash: string; sessions: string[] }> {
  for (let start = 0; start === 0 || start < sessions.length; start += SESSIONS_PER_QUERY) {
    yield { userHash: userHash ?? "", sessions: sessions.slice(start, start + SESSIONS_PER_QUERY) };
  }
}

const eventTables = async (db: Database): Promise<string[]> =>
  (await listTables(db)).filter(holdsEvents).map(({ name }) => name);

/** The target's sessions, those in which the user appears, and the subagents' sessions under them at any depth. */
export async function relatedSessions(db: Database, target: ErasureTarget): Promise<string[]> {
  const tables = await eventTables(db);
  const all = new Set(target.sessions);
  let frontier = target.sessions;
  do {
    const found: string[] = [];
    for (const table of tables) {
      for (const lot of inLots({ ...target, sessions: frontier })) {
        const sql = `
          SELECT DISTINCT sessionId FROM ${table}
          WHERE (userHash = {userHash:String} AND userHash != '') OR parentSessionId IN {sessions:Array(String)}`;
        for (const [session] of await db.tuples<[string]>(sql, lot)) if (!all.has(session)) found.push(session);
        for (const session of found) all.add(session);
      }
    }
    frontier = found;
  } while (frontier.length > 0);
  return [...all];
}

/** The minutes whose totals count the target's tool calls. */
export async function minutesOf(db: Database, target: ErasureTarget): Promise<number[]> {
  const minutes = new Set<number>();
  const sql = `SELECT DISTINCT toUnixTimestamp(toStartOfMinute(time)) * 1000 FROM tool_calls WHERE ${BELONGS}`;
  for (const lot of inLots(target)) for (const [minute] of await db.tuples<[number]>(sql, lot)) minutes.add(minute);
  return [...minutes];
}

/** Rewrites the parts that hold the target's rows, so that they leave the disk. Gives the rows found in each table. */
export async function deleteEvents(db: Database, target: ErasureTarget): Promise<Record<string, number>> {
  const found: Record<string, number> = {};
  for (const table of await eventTables(db)) {
    for (const lot of inLots(target)) {
      const sql = `SELECT uniqExact(sessionId, id) FROM ${table} WHERE ${BELONGS}`;
      const count = (await db.tuples<[number]>(sql, lot))[0]?.[0] ?? 0;
      if (count === 0) continue;
      await db.command(`ALTER TABLE ${table} DELETE WHERE ${BELONGS}`, lot);
      found[table] = (found[table] ?? 0) + count;
    }
  }
  return found;
}
