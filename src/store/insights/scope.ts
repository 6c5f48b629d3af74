import type { Filter } from "../filter.ts";

/** The filters that mean the same on all three event tables. */
export type InsightFilter = Pick<Filter, "from" | "to" | "service" | "environment" | "model" | "label">;

/** An aggregate that gives the `Moments` of `y / x` over rows that are one unit each. */
export function momentsSql(y: string, x: string): string {
  const [top, bottom] = [`toFloat64(${y})`, `toFloat64(${x})`];
  const terms = {
    units: "1.0",
    x: bottom,
    y: top,
    xx: `pow(${bottom}, 2)`,
    yy: `pow(${top}, 2)`,
    xy: `${top} * ${bottom}`,
  };
  const entries = Object.entries(terms).map(([name, term]) => `'${name}', sumIf(${term}, ${x} > 0)`);
  return `map(${entries.join(", ")})`;
}

/** The providers' own rule of thumb for English. Code takes somewhat more tokens, so estimates err low. */
export const CHARACTERS_PER_TOKEN = 4;

/** A session's id as a number that JavaScript holds exactly, so that thousands of them fit in one parameter. */
export const sessionKey = (column: string): string => `bitShiftRight(cityHash64(${column}), 11)`;

/** A count for each session that has one, with its subagents' included. */
export type BySession = Record<string, number>;

/** An aggregate that gives a `BySession`. */
export const bySessionSql = (session: string, count: string): string =>
  `sumMapIf([${session}], [toUInt64(${count})], ${count} > 0)::Map(String, UInt64)`;
