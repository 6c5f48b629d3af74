import { z } from "zod";
import { type Event, eventSchema } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import { describeIssues } from "../shared/errors.ts";
import { formatCount, truncate } from "../shared/format.ts";
import { TOO_DEEP } from "./json/parse-json.ts";
import { isObject, type JsonObject, nestsDeeperThan } from "./json/values.ts";
import { parseTime } from "./parse-time.ts";
import { tidyEvent } from "./tidy/tidy-event.ts";

export type Parsed =
  | { event: Event; reason?: undefined; warnings?: readonly string[] }
  | { event?: undefined; reason: string; warnings?: undefined };

const MISSING = "missing";
const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "an object",
  record: "an object",
  array: "an array",
};
/** What the schema does not look into. */
const FREE_FIELDS = new Set(["arguments", "args", "result", "toolState", "request", "response"]);
/** As deep as the schema of any event goes. */
const SCHEMA_DEPTH = 6;
const cleanEvent = z.compile(eventSchema);

/** One value from a request, a file or a topic, as an event or as the reason that it is none. */
export function parseEvent(value: unknown, now: number): Parsed {
  if (!isObject(value)) return { reason: "expected a JSON object" };
  const crowded = crowdedField(value, "the event");
  if (crowded) return { reason: crowded };
  const result = cleanEvent.safeParse("type" in value ? value : { type: "tool_call", ...value });
  return result.success ? withinLimits(result.data, now) : parseUntidyEvent(value, now);
}

/** Checked first, because the schema would describe every one of a million faulty entries before it refused them. */
function crowdedField(value: object, field: string, depth = 0): string | undefined {
  const most = field === "labels" || field === "experiments" ? LIMITS.labelsPerEvent : LIMITS.entriesPerField;
  const refusal = (): string => `${field}: more than ${formatCount(most)} entries`;
  if (Array.isArray(value) && value.length > most) return refusal();
  let count = 0;
  for (const key in value) {
    if (++count > most) return refusal();
    const entry = (value as JsonObject)[key];
    if (typeof entry !== "object" || entry === null || depth === SCHEMA_DEPTH || FREE_FIELDS.has(key)) continue;
    const crowded = crowdedField(entry, depth === 0 ? truncate(key, 64) : field, depth + 1);
    if (crowded) return crowded;
  }
  return undefined;
}

/** The slow path, for keys and values as people and other programs write them. */
function parseUntidyEvent(value: JsonObject, now: number): Parsed {
  const { tidied, faults, warnings } = tidyEvent(value);
  if (faults.length > 0) return { reason: faults.slice(0, 3).join("; ") };
  const result = cleanEvent.safeParse(tidied, { error: describeFault });
  if (!result.success) {
    // A field that is missing is often there under a name that we do not know.
    const isMissing = result.error.issues.some(({ message }) => message === MISSING);
    const hint = isMissing && warnings.length > 0 ? ` (${warnings.slice(0, 3).join("; ")})` : "";
    return { reason: describeIssues(result.error.issues) + hint };
  }
  const parsed = withinLimits(result.data, now);
  return parsed.event && warnings.length > 0 ? { event: parsed.event, warnings } : parsed;
}

/** Shorter than zod's own words, and never with the value, which has not been redacted. */
function describeFault(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return MISSING;
  if (issue.code === "invalid_value") return `expected one of ${issue.values.join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
}

function withinLimits(event: Event, now: number): Parsed {
  const time = event.time === undefined ? now : parseTime(event.time);
  if (time < LIMITS.earliestTime) return { reason: `time: ${event.time} is before the year 2000` };
  if (time > now + LIMITS.futureMs) return { reason: `time: ${event.time} is more than a day in the future` };
  // Of a tool call, the schema leaves only the arguments, the state and the result free to nest. A result is never walked.
  const tooDeep =
    event.type === "tool_call"
      ? nestsDeeperThan(event.arguments, LIMITS.nestingDepth - 1) ||
        nestsDeeperThan(event.toolState, LIMITS.nestingDepth - 1)
      : nestsDeeperThan(event, LIMITS.nestingDepth);
  return tooDeep ? { reason: TOO_DEEP } : { event };
}
