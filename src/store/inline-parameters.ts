import type { Params } from "./database.ts";

const PARAMETER = /\{(\w+):([^{}]+)\}/g;
/** Well under the longest query that ClickHouse parses. */
const MAX_LENGTH = 128 * 1024;

/** All but letters and digits are written as the hex of their bytes, so no text can end its literal. */
const textLiteral = (text: string): string =>
  `'${text.replace(/[^A-Za-z0-9]+/g, (run) => Buffer.from(run).toString("hex").replace(/../g, "\\x$&"))}'`;

const isText = (value: unknown): value is string => typeof value === "string";

function literalOf(value: unknown, type: string): string | undefined {
  if (type === "Identifier") return undefined;
  if (type === "String" && isText(value)) return textLiteral(value);
  const cast = (literal: string): string => `_CAST(${literal}, '${type.replaceAll("'", "''")}')`;
  if (type === "Array(String)" && Array.isArray(value) && value.every(isText))
    return cast(`[${value.map(textLiteral)}]`);
  // From text, as a parameter is read, so that a value which does not fit its type is met in the same way.
  const isWhole = Array.isArray(value) ? value.every(Number.isSafeInteger) : Number.isSafeInteger(value);
  return isWhole ? cast(`'${JSON.stringify(value)}'`) : undefined;
}

/**
 * chdb runs one query with parameters at a time, across all connections, so one long query would hold up alerts and
 * pages. A query whose parameters are all whole numbers and texts needs none. Any other is given back as it is.
 */
export function inlineParameters(sql: string, params: Params = {}): [sql: string, params?: Params] {
  let hasAll = true;
  const inlined = sql.replace(PARAMETER, (placeholder, name: string, type: string) => {
    const literal = literalOf(params[name], type);
    hasAll &&= literal !== undefined;
    return literal ?? placeholder;
  });
  return hasAll && inlined.length <= MAX_LENGTH ? [inlined] : [sql, params];
}
