import type { Params } from "./database.ts";

const PARAMETER = /\{(\w+):([^{}]+)\}/g;
/** Well under the longest query that ClickHouse parses. */
const MAX_LENGTH = 128 * 1024;

const isWhole = (value: unknown): boolean =>
  Number.isSafeInteger(value) || (Array.isArray(value) && value.every(Number.isSafeInteger));

/**
 * chdb runs one query with parameters at a time, across all connections, so a long recount would hold up alerts and
 * pages. A query whose parameters are all whole numbers needs none. Any other is given back as it is: text is never SQL.
 */
export function inlineNumbers(sql: string, params: Params = {}): [sql: string, params?: Params] {
  const used = [...sql.matchAll(PARAMETER)];
  if (!used.every(([, name = "", type]) => isWhole(params[name]) && type !== "Identifier")) return [sql, params];
  // From text, as a parameter is read, so that a value which does not fit its type is met in the same way.
  const inlined = sql.replace(
    PARAMETER,
    (_, name: string, type: string) => `_CAST('${JSON.stringify(params[name])}', '${type.replaceAll("'", "''")}')`,
  );
  return inlined.length > MAX_LENGTH ? [sql, params] : [inlined];
}
