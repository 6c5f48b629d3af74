import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { SEVERITIES } from "../model/alert.ts";

export const DETECTED_KINDS = [
  "unknown_error_rate",
  "error_rate_anomaly",
  "new_unknown_group",
  "latency_rise",
  "tool_silent",
  "feed_silent",
  "objective_burn",
] as const;
export type DetectedKind = (typeof DETECTED_KINDS)[number];

const share = z.number({ error: "expected a share between 0 and 1, such as 0.01 for 1%" }).gt(0).lt(1);
const pattern = z.string().min(1).optional().describe("* stands for any text");
const level = z.enum([...SEVERITIES, "off"]);

const toolRulesSchema = z.strictObject({
  sensitivity: z.enum(["low", "normal", "high"]).describe("How readily a rise alerts"),
  unknownRate: share.describe("The share of a tool's calls that may fail as Unknown"),
});
export type ToolRules = z.infer<typeof toolRulesSchema>;

const objectiveSchema = z.strictObject({
  name: z.string().min(1).max(100),
  nines: z.number().min(0.5).max(9).describe("3 allows one call in a thousand to fail"),
  classes: z.array(z.string().min(1)).min(1).default([UNKNOWN]).describe("The failures that spend the budget"),
  days: z.int().min(1).max(366).default(30).describe("The period that the budget is for"),
  service: pattern,
  environment: pattern,
  tool: pattern,
  model: pattern,
});
export type Objective = z.infer<typeof objectiveSchema>;

/** The defaults are in rules/alerts.yaml. */
export const alertRulesSchema = toolRulesSchema.extend({
  tools: z.record(z.string(), toolRulesSchema.partial()).describe("Overrides by tool; * stands for any text"),
  latenessSeconds: z.int().min(0).max(1800).describe("How long a minute waits for its events"),
  acceptAfterHours: z.number().min(1).max(168).describe("When a lasting change becomes the new normal"),
  newGroupSessions: z.int().min(1).max(100).describe("Sessions that a new Unknown error must hit"),
  latencyFactor: z.number().min(1.2).describe("How many times as long as usual is slow"),
  silentAfterMinutes: z.int().min(5).max(720).describe("The shortest silence that alerts"),
  severities: z.partialRecord(z.enum(DETECTED_KINDS), level),
  criticalRise: share.describe("The added share of failing calls that makes a rise critical"),
  objectives: z
    .array(objectiveSchema)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, { error: "two have the same name" }),
});
export type AlertRules = z.infer<typeof alertRulesSchema>;

export const detectionSettings = { detection: alertRulesSchema.partial().default({}) };
