import { groupBy } from "../shared/group-by.ts";
import { pairKey } from "../shared/maps.ts";
import { floorTo, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { inParameterBatches } from "./batches.ts";
import type { RowHead } from "./blocks.ts";
import type { Database } from "./database.ts";

/** More would not fit in a query's parameter, so the whole span is read. */
const MAX_MINUTES_LISTED = 5000;

/** Of the rows whose events are stored already, at their own time less one of the offsets, the time that they have. */
export async function storedTimes(
  db: Database,
  rows: readonly RowHead[],
  offsets: readonly number[],
): Promise<Map<RowHead, number>> {
  const times = new Map<RowHead, number>();
  for (const own of groupBy(rows, ({ table }) => table)) {
    const minutes = new Set(
      own.flatMap(({ time }) => offsets.map((offset) => floorTo(time - offset, MINUTE_MS) / SECOND_MS)),
    );
    const isMany = minutes.size > MAX_MINUTES_LISTED;
    const sorted = [...minutes].sort((a, b) => a - b);
    const stored = new Map<string, number[]>();
    for (const sessions of inParameterBatches(new Set(own.map(({ sessionId }) => sessionId)))) {
      const found = await db.tuples<[string, string, number[]]>(
        `SELECT sessionId, id, groupArray(toUnixTimestamp64Milli(time)) FROM {table:Identifier}
        WHERE toStartOfMinute(time) BETWEEN toDateTime({first:UInt32}) AND toDateTime({last:UInt32})
          ${isMany ? "" : "AND toStartOfMinute(time) IN {minutes:Array(UInt32)}"}
          AND sessionId IN {sessions:Array(String)}
        GROUP BY sessionId, id`,
        { table: own[0].table, sessions, minutes: isMany ? [] : sorted, first: sorted[0], last: sorted.at(-1) },
      );
      for (const [sessionId, id, at] of found) stored.set(pairKey(sessionId, id), at);
    }
    for (const row of own) {
      const { sessionId, id, time } = row;
      const at = stored.get(pairKey(sessionId, id))?.find((one) => offsets.includes(time - one));
      if (at !== undefined) times.set(row, at);
    }
  }
  return times;
}
