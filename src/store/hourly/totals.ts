import type { Sql } from "../filter.ts";
import type { RateCard } from "../insights/priced-calls.ts";

/** Prices for the calls of a range. The `revision` changes whenever any model's price may have. */
export interface Prices {
  revision: string;
  cards: readonly RateCard[];
}

/** A table of totals by the hour. One definition both fills it and reads the hours that it lacks. */
export interface HourlyTotals {
  table: string;
  /** The raw tables in which a write makes an hour out of date. The rows of the first are what is counted. */
  sources: readonly [string, ...string[]];
  /** The raw rows that meet the condition, with a column for each dimension. With `cards`, they are priced. */
  rows(condition: string, cards: string | undefined): string;
  /** The columns that tell an hour's rows apart. */
  dimensions: readonly string[];
  /** Aggregates by column. Without any, `rows` are kept one by one. */
  measures?: Record<string, string>;
  /** Columns of a row that is kept as it is, beside its dimensions. */
  details?: readonly string[];
  isPriced?: boolean;
  /** Nothing is counted until an event meets this condition, since nothing would read it. */
  neededWhen?: string;
  /** An hour is not worth counting when this is different for most of its rows. */
  variety?: string;
}

/** Labels as one text, in the manner of a URL's query. A test on such a column runs once for each different set. */
function labelSetSql(labels: string): string {
  const pair = "concat('&', encodeURLComponent(name), '=', encodeURLComponent(value))";
  return `arrayStringConcat(arrayMap((name, value) -> ${pair}, mapKeys(${labels}), mapValues(${labels})))`;
}

/** The value that `labelSet` has for the label with this name. */
export const inLabelSet = (name: string): string =>
  `decodeURLComponent(extract(labelSet, concat('&', regexpQuoteMeta(encodeURLComponent(${name})), '=([^&]*)')))`;

/** The dimensions that are maps, which group several times faster by their hash. */
const MAPS: Record<string, { of: string; value: string }> = {
  labels: { of: "raw.labels", value: "any(raw.labels)" },
  labelSet: { of: "raw.labels", value: labelSetSql("any(raw.labels)") },
  experiments: { of: "raw.experiments", value: "any(raw.experiments)" },
};

/** These columns of the totals, made from the raw rows that meet the condition. `hour` and `calls` come with them. */
export function countSql(
  totals: HourlyTotals,
  columns: readonly string[],
  { where, having = "true" }: { where: string; having?: string | undefined },
  cards: string | undefined,
): string {
  const from = `FROM (SELECT * FROM (${totals.rows(where, cards)}) WHERE ${having}) AS raw`;
  if (!totals.measures) {
    const select = columns.map((column) => (column === "firstReceivedAt" ? `receivedAt AS ${column}` : column));
    return `SELECT ${["toStartOfHour(time) AS hour", "1 AS calls", ...select].join(", ")} ${from}`;
  }
  const measures: Record<string, string> = { firstReceivedAt: "min(receivedAt)", ...totals.measures };
  const select = columns.map((column) => `${measures[column] ?? MAPS[column]?.value ?? `raw.${column}`} AS ${column}`);
  const keys = columns
    .filter((column) => !measures[column])
    .map((column) => (MAPS[column] ? `cityHash64(${MAPS[column].of})` : `raw.${column}`));
  return `SELECT ${["toStartOfHour(time) AS hour", "count() AS calls", ...select].join(", ")} ${from}
    GROUP BY ${["hour", ...keys].join(", ")}`;
}

/**
 * A condition that holds in any of the ranges. A parameter is named for its value, since one query may join subqueries
 * that were made before and after an hour was counted.
 */
export function inRangesSql(column: string, ranges: readonly { from: number; to: number }[]): Sql {
  const params: Sql["params"] = {};
  function edge(time: number): string {
    const name = `at${time}`.replace("-", "Minus");
    params[name] = time;
    return `fromUnixTimestamp64Milli({${name}:Int64})`;
  }
  const tests = ranges.map(
    ({ from, to }) => `${column} >= ${edge(Math.floor(from))} AND ${column} < ${edge(Math.ceil(to))}`,
  );
  return { sql: `(${tests.join(" OR ") || "false"})`, params };
}
