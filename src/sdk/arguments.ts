import { shorten } from "./errors.ts";

/** In characters of JSON. It keeps one call that writes a huge file from filling the queue. */
const LARGEST_ARGUMENTS = 128 * 1024;
const MAX_VALUE_LENGTH = 8 * 1024;

function bounded(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return typeof value === "string" ? shorten(value, MAX_VALUE_LENGTH) : value;
}

/** The arguments as JSON, or undefined for those that have none or too much. The call is reported either way. */
export function argumentsJson(input: unknown): string | undefined {
  return jsonWithinLimit(input) ?? jsonWithinLimit(input, bounded);
}

function jsonWithinLimit(input: unknown, replacer?: typeof bounded): string | undefined {
  try {
    const json: string | undefined = JSON.stringify(input, replacer);
    return json !== undefined && json.length <= LARGEST_ARGUMENTS ? json : undefined;
  } catch {
    return undefined;
  }
}
