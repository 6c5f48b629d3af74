import type { Event } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import { formatCount } from "../shared/format.ts";
import { parseEvent } from "./parse-event.ts";

export interface Rejection {
  /** From 1: the line of JSON Lines, or the place in an array. */
  line: number;
  reason: string;
}

export interface ParsedBody {
  events: Event[];
  rejected: Rejection[];
}

/** Reads JSON Lines, a JSON array or one object. A bad entry is refused alone. */
export function parseEventBody(body: Uint8Array, now: number): ParsedBody {
  const text = new TextDecoder().decode(body);
  const parsed: ParsedBody = { events: [], rejected: [] };
  const take = (value: unknown, line: number): void => {
    const { event, reason } = parseEvent(value, now);
    if (event) parsed.events.push(event);
    else parsed.rejected.push({ line, reason });
  };

  const whole = asOneDocument(text);
  if (whole) {
    refuseTooMany(whole.length);
    for (const [index, value] of whole.entries()) take(value, index + 1);
    return parsed;
  }
  const lines = text.trimEnd().split("\n", LIMITS.eventsPerRequest + 1);
  refuseTooMany(lines.length);
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    const { value, reason } = parseJson(line);
    if (reason) parsed.rejected.push({ line: index + 1, reason });
    else take(value, index + 1);
  }
  return parsed;
}

/** JSON Lines fail this at their second line, so trying it first costs one line's parse. */
function asOneDocument(text: string): unknown[] | undefined {
  const { value, reason } = parseJson(text);
  if (!reason) return Array.isArray(value) ? value : [value];
  // Taken line by line, a broken array would lose every entry but its last, each for the wrong reason.
  if (/^\s*\[\s*\{/.test(text)) throw new UserError(`The body starts as a JSON array but is ${reason}`);
  return undefined;
}

export function parseJson(text: string): { value?: unknown; reason?: string } {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    // V8 quotes the text around the fault, and that has not been redacted.
    return { reason: `not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*$/s, "")}` };
  }
}

function refuseTooMany(count: number): void {
  if (count > LIMITS.eventsPerRequest) {
    throw new UserError(`A request may hold ${formatCount(LIMITS.eventsPerRequest)} events: split this one`, 413);
  }
}
