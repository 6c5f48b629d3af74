import type { Event } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import { UserError } from "../shared/errors.ts";
import { formatCount } from "../shared/format.ts";
import type { Refusal } from "../store/rows.ts";
import { type Place, splitJson } from "./json/split-json.ts";
import { parseEvent } from "./parse-event.ts";

export interface Rejection {
  /** From 1: the line of JSON Lines, or the place in an array. */
  line: number;
  reason: string;
}

export interface ParsedBody {
  events: Event[];
  /** The line of each event. */
  lines: number[];
  rejected: Rejection[];
  /** What was ignored or assumed in events that were accepted: each reason once, at its first line. */
  warnings: Rejection[];
}

const MAX_WARNINGS = 20;
/** A line that is not JSON costs ten times a good one. A body with this many is some other kind of file. */
const MAX_BROKEN_LINES = 10_000;

/** Reads JSON Lines, a JSON array or one object. A bad entry is refused alone. */
export function parseEventBody(body: Uint8Array, now: number): ParsedBody {
  const text = new TextDecoder().decode(body);
  if (text.slice(0, 8).includes("\0")) throw new UserError(NOT_UTF8);
  const parsed: ParsedBody = { events: [], lines: [], rejected: [], warnings: [] };
  let brokenLines = 0;

  function lineOf({ line, entry }: Place): number {
    if (parsed.events.length + parsed.rejected.length < LIMITS.eventsPerRequest) return entry ?? line;
    throw new UserError(`A request may hold ${formatCount(LIMITS.eventsPerRequest)} events: split this one`, 413);
  }
  function record(value: unknown, place: Place): void {
    const line = lineOf(place);
    const { event, reason, warnings } = parseEvent(value, now);
    if (event) {
      parsed.events.push(event);
      parsed.lines.push(line);
    } else parsed.rejected.push({ line, reason });
    if (!warnings || parsed.warnings.length >= MAX_WARNINGS) return;
    for (const warning of warnings) {
      if (!parsed.warnings.some((known) => known.reason === warning)) parsed.warnings.push({ line, reason: warning });
    }
  }
  function fault(reason: string, place: Place): void {
    parsed.rejected.push({ line: lineOf(place), reason });
    if (++brokenLines <= MAX_BROKEN_LINES) return;
    throw new UserError(`More than ${formatCount(MAX_BROKEN_LINES)} lines of the body are not JSON`);
  }

  const splitter = splitJson(text, { record, fault, cutOff: fault });
  splitter.push(text);
  splitter.end();
  return parsed;
}

/** The lines that were not valid and those whose events were then refused, in order. */
export function withRefusals(
  { lines, rejected }: Pick<ParsedBody, "lines" | "rejected">,
  refusals: readonly Refusal[],
): Rejection[] {
  // An event may have made several rows.
  const refused = new Map(refusals.map(({ index, reason }) => [index, { line: lines[index] ?? index + 1, reason }]));
  return [...rejected, ...refused.values()].sort((a, b) => a.line - b.line);
}

const NOT_UTF8 = "The body is not UTF-8 text. Send UTF-8, and gzip only with Content-Encoding: gzip";
