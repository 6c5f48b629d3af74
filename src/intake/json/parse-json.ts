import { LIMITS } from "../../events/limits.ts";
import { messageOf } from "../../shared/errors.ts";
import { Brackets, bracketsExceed } from "./brackets.ts";
import { isObject } from "./values.ts";

export const TOO_DEEP = `nested more than ${LIMITS.nestingDepth} levels deep`;

const RUN_TOGETHER = "not valid JSON: several objects on one line. With curl, use --data-binary: -d drops line breaks";

/** A shorter text parses in no time however it is nested. A longer one of brackets alone could take gigabytes. */
const MIN_LENGTH_TO_PRECHECK = 256 * 1024;

export function parseJson(text: string): { value?: unknown; reason?: string } {
  if (text.length > MIN_LENGTH_TO_PRECHECK && bracketsExceed(text, LIMITS.nestingDepth)) return { reason: TOO_DEEP };
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    const corrected = withoutNonNumbers(text);
    if (corrected !== text) return parseJson(corrected);
    if (/after JSON/.test(messageOf(error)) && text.includes("}{")) return { reason: RUN_TOGETHER };
    // V8 quotes the text around the fault, and that has not been redacted.
    return { reason: `not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*$/s, "")}` };
  }
}

/** Python writes NaN and Infinity, which JSON lacks. They become null. */
function withoutNonNumbers(text: string): string {
  const brackets = new Brackets();
  let scanned = 0;
  return text.replace(/\bNaN\b|-?\bInfinity\b/g, (word: string, at: number) => {
    while (scanned < at) brackets.step(text.charCodeAt(scanned++));
    return brackets.inString ? word : "null";
  });
}

/** The object or array that a string holds as JSON. Anything else is given back as it is. */
export function unwrapJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const inner = parseJson(value).value;
  return isObject(inner) || Array.isArray(inner) ? inner : value;
}
