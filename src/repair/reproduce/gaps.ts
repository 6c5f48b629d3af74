import { truncate } from "../../shared/format.ts";
import type { StoredCall } from "../../store/calls.ts";

const REDACTION = /\[(?:redacted|email)\]/i;
/** The marks of intake and of the SDK, then those of exporters that shorten what they send. */
const CUT = /\n\[…\]\n|\n…\n|^\+\d+ more$|^(?:array|object)\(\d+\)$|[[<(]truncated\b|(?:…|\.{3}) ?\[\d+ chars\]/i;
const MAX_GAPS = 5;

/** The places in a stored value that are not as the tool saw them. */
export function gapsIn(value: unknown, place: string): string[] {
  if (typeof value === "string") {
    if (REDACTION.test(value)) return [`${place} was redacted`];
    return CUT.test(value) ? [`${place} was cut`] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  const gaps = Object.entries(value).flatMap(([key, inner]) => {
    if (REDACTION.test(key)) return [`a name in ${place} was redacted`];
    if (key.endsWith("…") || CUT.test(key)) return [`${place} was cut`];
    return gapsIn(inner, Array.isArray(value) ? `${place}[${key}]` : `${place}.${truncate(key, 60)}`);
  });
  return gaps.slice(0, MAX_GAPS);
}

/** Why the call cannot be made again as it was made. */
export function argumentGaps({ arguments: input, error }: Pick<StoredCall, "arguments" | "error">): string[] {
  if (input === null) return ["its arguments were not kept"];
  // Intake parses JSON text. What is left was cut on the way, unless the fault is that it does not parse.
  const isBrokenJson = typeof input === "string" && input.startsWith("{");
  if (isBrokenJson && !/JSON|pars/i.test(`${error?.type} ${error?.message}`)) return ["its arguments were cut"];
  return gapsIn(input, "arguments");
}
