import { z } from "zod";
import { type Event, eventSchema } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import { describeIssues } from "../shared/errors.ts";

export type Parsed = { event: Event; reason?: undefined } | { event?: undefined; reason: string };

const cleanEvent = z.compile(eventSchema);

/** One value from a request, a file or a topic, as an event or as the reason that it is none. */
export function parseEvent(value: unknown, now: number): Parsed {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return { reason: "expected a JSON object" };
  const result = cleanEvent.safeParse("type" in value ? value : { type: "tool_call", ...value });
  if (!result.success) return { reason: describeIssues(result.error.issues) };
  const time = result.data.time === undefined ? now : Date.parse(result.data.time);
  if (time < LIMITS.earliestTime) return { reason: "time: before the year 2000" };
  if (time > now + LIMITS.futureMs) return { reason: "time: more than a day in the future" };
  return { event: result.data };
}
