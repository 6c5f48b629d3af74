import { z } from "zod";
import { counted, formatClock, formatCount, formatDuration, formatPercent } from "../shared/format.ts";
import type { RecordKind } from "./record-kind.ts";

export const habitSchema = z.object({
  service: z.string(),
  environment: z.string(),
  tool: z.string().nullable().describe("Null when it spans every tool"),
  model: z.string().nullable().describe("Null when it spans every model"),
  errorClass: z.string().describe("Never Unknown"),
  pattern: z.enum(["any_time", "daily", "weekly"]).describe("When such a burst raises no alert"),
  bursts: z
    .array(z.object({ from: z.iso.datetime(), to: z.iso.datetime() }))
    .describe("Those of the last 7 days, oldest first"),
  calls: z.number().describe("During those bursts"),
  extraFailures: z.number().describe("What it cost: their failures, less those expected at the usual rate"),
  burstMs: z.number().describe("The median length of a burst"),
  burstRate: z.number().describe("The share of calls that failed during the bursts"),
  usualRate: z.number().describe("The share that fails between them"),
});
/** Bursts of one class of error that come so regularly that one more like them raises no alert. */
export type Habit = z.infer<typeof habitSchema>;

export const learnedHabitsSchema = z.object({
  asOf: z.iso.datetime().nullable().describe("The end of the 7 days; null before the first evaluation"),
  habits: z.array(habitSchema).describe("The costliest first"),
});
export type LearnedHabits = z.infer<typeof learnedHabitsSchema>;

export const HABITS_ID = "habits";
/** Written by the evaluator alone, about once an hour. */
export const HABITS: RecordKind<LearnedHabits> = { name: "habits", schema: learnedHabitsSchema, id: () => HABITS_ID };

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** "Sundays at about 03:00 UTC". */
export function habitTimeText({ pattern, bursts }: Habit): string {
  const latest = bursts.at(-1)?.from;
  if (pattern === "any_time" || !latest) return "At any hour";
  const days = pattern === "daily" ? "Daily" : `${WEEKDAYS[new Date(latest).getUTCDay()]}s`;
  return `${days} at about ${formatClock(latest)} UTC`;
}

/** "40% of calls for about 10 min, usually 2%". */
export const habitBurstText = ({ burstRate, burstMs, usualRate }: Habit): string =>
  `${formatPercent(burstRate)} of calls for about ${formatDuration(burstMs)}, usually ${formatPercent(usualRate)}`;

/** "1,213 extra failures in 56 bursts (3,400 calls)". */
export const habitCostText = ({ extraFailures, bursts, calls }: Habit): string =>
  `${counted(extraFailures, "extra failure")} in ${counted(bursts.length, "burst")} (${formatCount(calls)} calls)`;
