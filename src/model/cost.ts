import { z } from "zod";
import { estimateSchema } from "../shared/estimate.ts";
import { groupRotSchema } from "./advice.ts";

export const outcomeSchema = z
  .enum(["recovered", "went_round", "looped", "gave_up"])
  .describe("The next try worked; another tool did; the next try failed too; or nothing worked before the turn ended");
export type Outcome = z.infer<typeof outcomeSchema>;

export const unknownReasonSchema = z.enum([
  "still_running",
  "no_session",
  "no_successes",
  "parallel",
  "same_time",
  "subagent",
  "interrupted",
  "too_long",
]);
export type UnknownReason = z.infer<typeof unknownReasonSchema>;

const amountSchema = z.object({
  median: z.number().nullable().describe("Null when it was measured in no case"),
  mean: z.number().nullable(),
  of: z.number().describe("The cases in which it was measured"),
});
export type Amount = z.infer<typeof amountSchema>;

export const effortSchema = z.object({
  calls: amountSchema.describe("Tool calls after the failure, up to and including the one that worked"),
  durationMs: amountSchema.describe("From the start of the failed call to the end of the last of those"),
  tokens: amountSchema.describe("Input, cached or not, and output of the model calls in between"),
});
export type Effort = z.infer<typeof effortSchema>;

export const costSchema = z.object({
  failures: z.number().describe("All of them in the range"),
  sessions: z.number(),
  followed: z
    .object({ failures: z.number(), sessions: z.number(), cases: z.number() })
    .describe("The sample that the rest is from. A failure and its failed retries are one case."),
  sampledFrom: z.iso.datetime().nullable().describe("Set when the range was too large, and only its end was read"),
  outcomes: z.array(
    effortSchema.extend({
      outcome: outcomeSchema,
      cases: z.number(),
      share: estimateSchema.describe("Of the cases whose outcome is known"),
    }),
  ),
  perCase: effortSchema.describe("Over the cases whose outcome is known"),
  unknown: z.array(z.object({ reason: unknownReasonSchema, cases: z.number() })),
  otherTools: z.array(z.object({ tool: z.string(), cases: z.number() })).describe("What it went round by"),
  loops: z.object({
    gotOut: z.number().describe("A later call worked"),
    unfinished: z.number().describe("Their end was not seen, so their cost is what it was so far"),
    stuck: z.number().describe("Those that are also listed as stuck sessions"),
    maxTries: z.number().nullable(),
  }),
  contextRot: groupRotSchema
    .pick({ failures: true, tokensLeft: true, tokensReread: true, nextCallFails: true })
    .nullable()
    .describe("What this many of the failures left in the context. Null when no session could be followed."),
});
/** What the agent did after some failures, and what that took. */
export type Cost = z.infer<typeof costSchema>;

export const groupCostSchema = groupRotSchema
  .pick({ groupId: true, tool: true, errorClass: true, title: true })
  .extend(costSchema.shape);
export type GroupCost = z.infer<typeof groupCostSchema>;
