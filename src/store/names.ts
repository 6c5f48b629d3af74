import type { SeriesNameKind } from "../model/intake-warning.ts";
import type { Database } from "./database.ts";

/** The names that tool calls have borne since a time, those with the most successes first. */
export async function namesInUse(db: Database, kind: SeriesNameKind, since: number, limit: number): Promise<string[]> {
  const rows = await db.tuples<[string]>(
    `SELECT {kind:Identifier} AS name FROM tool_hours FINAL
    WHERE time >= fromUnixTimestamp64Milli({since:Int64}) AND calls > 0
    GROUP BY name
    ORDER BY sumIf(calls, errorClass = '') DESC, sum(calls) DESC, name
    LIMIT {limit:UInt32}`,
    { kind, since, limit },
  );
  return rows.flat();
}

/** Enough to show what is running, and quick to read however much is stored. */
const LATEST_CALLS = 200_000;
const MAX_PAIRS = 100_000;

/** The experiments with their variants, or the label names, on the latest tool calls. The most used come first. */
export function latestEntries(
  db: Database,
  column: "experiments" | "labels",
  since: number,
): Promise<[name: string, variant: string][]> {
  return db.tuples(
    `SELECT entry.1 AS name, ${column === "experiments" ? "entry.2" : "''"} AS variant
    FROM (
      SELECT ${column} AS entries FROM tool_calls
      WHERE toStartOfMinute(time) >= fromUnixTimestamp64Milli({since:Int64})
      ORDER BY toStartOfMinute(time) DESC
      LIMIT ${LATEST_CALLS}
    )
    ARRAY JOIN entries AS entry
    GROUP BY name, variant
    ORDER BY count() DESC, name, variant
    LIMIT ${MAX_PAIRS}`,
    { since },
  );
}
