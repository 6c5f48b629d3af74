import type { NameKind } from "../model/intake-warning.ts";
import type { Database } from "./database.ts";

/** The names that tool calls have borne since a time, those with the most successes first. */
export async function namesInUse(db: Database, kind: NameKind, since: number, limit: number): Promise<string[]> {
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
