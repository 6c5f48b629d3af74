import { LIMITS } from "../../events/limits.ts";
import { messageOf } from "../../shared/errors.ts";
import { bracketsExceed } from "./brackets.ts";
import { isObject } from "./values.ts";

export const TOO_DEEP = `nested more than ${LIMITS.nestingDepth} levels deep`;

/** A shorter text parses in no time however it is nested. A longer one of brackets alone could take gigabytes. */
const LEAST_LENGTH_TO_PRECHECK = 256 * 1024;

export function parseJson(text: string): { value?: unknown; reason?: string } {
  if (text.length > LEAST_LENGTH_TO_PRECHECK && bracketsExceed(text, LIMITS.nestingDepth)) return { reason: TOO_DEEP };
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    // V8 quotes the text around the fault, and that has not been redacted.
    return { reason: `not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*$/s, "")}` };
  }
}

/** The object or array that a string holds as JSON. Anything else is given back as it is. */
export function unwrapJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const inner = parseJson(value).value;
  return isObject(inner) || Array.isArray(inner) ? inner : value;
}
