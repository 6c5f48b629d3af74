import { ALL_TIME, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Table } from "./catalog.ts";
import type { Database } from "./database.ts";

/** As ClickHouse holds it. As text, and on its way through JSON, a page takes several times as much. */
const PAGE_BYTES = 8 * 2 ** 20;

export interface ScanPage extends TimeRange {
  /** A minute that is too large for one page is cut by the hash of each row's key. */
  slices: number;
  slice: number;
}

/** Pages that cover every given minute once. The minutes are in order. */
export function planPages(minutes: readonly [minute: number, bytes: number][], pageBytes: number): ScanPage[] {
  const spans: (TimeRange & { bytes: number })[] = [];
  for (const [minute, bytes] of minutes) {
    const last = spans.at(-1);
    if (last && last.bytes + bytes <= pageBytes)
      Object.assign(last, { to: minute + MINUTE_MS, bytes: last.bytes + bytes });
    else spans.push({ from: minute, to: minute + MINUTE_MS, bytes });
  }
  return spans.flatMap(({ from, to, bytes }) => {
    const slices = Math.max(1, Math.ceil(bytes / pageBytes));
    return Array.from({ length: slices }, (_, slice) => ({ from, to, slices, slice }));
  });
}

/**
 * Reads a whole table, or a time range of it, in pages of bounded size. Pages are cut by the sorting key, so every
 * row that is there at the start comes exactly once, whatever is written meanwhile.
 */
export async function* scan<Row>(
  db: Database,
  { name, sortingKey }: Pick<Table, "name" | "sortingKey">,
  select: string,
  range: TimeRange = ALL_TIME,
): AsyncGenerator<Row[]> {
  const isTimed = /\btime\b/.test(sortingKey);
  const minute = isTimed ? "toStartOfMinute(time)" : "toDateTime(0)";
  const inRange = "time >= fromUnixTimestamp64Milli({since:Int64}) AND time < fromUnixTimestamp64Milli({until:Int64})";
  const where = isTimed ? inRange : "true";
  const bounds = { since: range.from, until: range.to };
  const sizes = await db.tuples<[number, number]>(
    `SELECT toUnixTimestamp(${minute}) * 1000 AS minute, sum(byteSize(*)) FROM ${name}
    WHERE ${where} GROUP BY minute ORDER BY minute`,
    bounds,
  );
  for (const page of planPages(sizes, PAGE_BYTES)) {
    const rows = await db.rows<Row>(
      `SELECT ${select} FROM ${name} FINAL
      WHERE ${where}
        AND ${minute} >= fromUnixTimestamp64Milli({from:Int64}) AND ${minute} < fromUnixTimestamp64Milli({to:Int64})
        AND cityHash64(${sortingKey}) % {slices:UInt32} = {slice:UInt32}
      ${isTimed ? "ORDER BY time" : ""}`,
      { ...page, ...bounds },
    );
    if (rows.length > 0) yield rows;
  }
}
