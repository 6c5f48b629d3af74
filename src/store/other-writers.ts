import { MINUTE_MS } from "../shared/time.ts";
import type { OtherWriters } from "./cached-reads.ts";
import type { Database } from "./database.ts";

/** Jobs that wake together share one query. */
const SHARED_FOR_MS = 250;
/** Behind a load balancer, an answer may have come from a replica that had yet to get the last write. */
const TRUSTED_FOR_MS = 10 * MINUTE_MS;

/** Reads no data. `parts` counts the replaced ones too, so a write still shows once a merge has dropped its rows. */
const STAMPS = `
  SELECT name, toString((total_rows, total_bytes, parts)) FROM system.tables
  WHERE database = currentDatabase() AND engine LIKE '%MergeTree'`;

/** It reads no record's body. */
export const STAMPS_BY_KIND = "SELECT kind, toString(sum(version)) FROM records GROUP BY kind ORDER BY kind";

type Stamps = ReadonlyMap<string, string>;

const changedIn = (before: Stamps, after: Stamps): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));

/** Tells what other processes have written to a server, from one query for all tables. */
export function watchOtherWriters(db: Pick<Database, "tuples">): OtherWriters {
  let known: { tables: Stamps; kinds: Stamps; askedAt: number } | undefined;
  let latest: { told: Promise<void>; endedAt: number } | undefined;
  const read = async (sql: string): Promise<Stamps> => new Map(await db.tuples<[string, string]>(sql));

  const look: OtherWriters["tellChanges"] = async (note) => {
    const [askedAt, tables] = [performance.now(), await read(STAMPS)];
    const before = known && askedAt - known.askedAt < TRUSTED_FOR_MS ? known : undefined;
    const changed = before ? changedIn(before.tables, tables) : [...tables.keys()];
    const kinds = before && !changed.includes("records") ? before.kinds : await read(STAMPS_BY_KIND);
    for (const table of changed)
      note(table, before && table === "records" ? changedIn(before.kinds, kinds) : undefined);
    known = { tables, kinds, askedAt: before?.askedAt ?? askedAt };
  };

  return {
    tellChanges(note) {
      if (latest && performance.now() - latest.endedAt < SHARED_FOR_MS) return latest.told;
      const own = { told: look(note), endedAt: Number.POSITIVE_INFINITY };
      const end = (): void => {
        own.endedAt = performance.now();
      };
      own.told.then(end, end);
      latest = own;
      return own.told;
    },
  };
}
