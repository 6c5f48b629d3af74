import { z } from "zod";
import { estimateSchema } from "../shared/estimate.ts";

export const recommendationSchema = z.object({
  kind: z.enum([
    "rarely_used_tools",
    "unoffered_tool",
    "context_rot",
    "edit_tool",
    "shell_habit",
    "unchecked_edits",
    "idle_turns",
    "model_switch",
  ]),
  model: z.string().nullable(),
  title: z.string().describe("What to do"),
  detail: z.string().describe("The numbers behind it"),
  change: z.string().describe("The change to make in the harness"),
  saving: z.string().describe("What it would have saved in this range"),
  savedTokens: z.number().nullable().describe("Estimated; null where the saving is not in tokens"),
  savedUsd: z.number().nullable().describe("Estimated, over the calls that have a price"),
  sessions: z.number().describe("How many sessions it rests on, each with its subagents"),
  sessionIds: z.array(z.string()).describe("A few of them"),
  groupIds: z.array(z.string()).describe("A few of the error groups behind it"),
});
export type Recommendation = z.infer<typeof recommendationSchema>;

export const rarelyUsedToolSchema = z.object({
  tool: z.string(),
  sessionsUsing: estimateSchema.describe("Of the sessions that it was offered in"),
  definitionTokens: z.number().describe("Estimated"),
  savedTokens: z.number().describe("Estimated: its definition, in every request of the sessions that never used it"),
  savedUsd: z.number().nullable(),
});
export type RarelyUsedTool = z.infer<typeof rarelyUsedToolSchema>;

export const unofferedToolSchema = z.object({
  tool: z.string(),
  model: z.string(),
  calls: z.number(),
  sessions: z.number(),
});
export type UnofferedTool = z.infer<typeof unofferedToolSchema>;

export const groupRotSchema = z.object({
  groupId: z.string(),
  tool: z.string(),
  errorClass: z.string(),
  title: z.string(),
  failures: z.number(),
  tokensLeft: z.number().describe("Estimated: the failed calls' arguments and errors"),
  tokensReread: z.number().describe("Estimated: those tokens, once for each later request of the session"),
  nextCallFails: estimateSchema,
});
export type GroupRot = z.infer<typeof groupRotSchema>;

export const contextRotSchema = z.object({
  failures: z.number(),
  tokensLeft: z.number(),
  tokensReread: z.number(),
  failsAfterFailure: estimateSchema,
  failsAfterSuccess: estimateSchema,
  timesLikelier: z.number().nullable(),
  groups: z.array(groupRotSchema).describe("The costliest first"),
  moreGroups: z.number().describe("How many cheaper groups are not listed"),
});
export type ContextRot = z.infer<typeof contextRotSchema>;

export const modelHabitsSchema = z.object({
  model: z.string(),
  calls: z.number(),
  editTools: z
    .array(z.object({ tool: z.string(), format: z.string(), failureRate: estimateSchema }))
    .describe("The one that fails least first"),
  shellCalls: z.number(),
  shellHabits: z.array(z.object({ habit: z.string(), instead: z.string(), calls: z.number() })),
  uncheckedEdits: estimateSchema.describe("Of the turns with an edit, those with no lint check after the last"),
  idleTurns: estimateSchema.describe("Of the turns, those that ended with no tool call"),
});
export type ModelHabits = z.infer<typeof modelHabitsSchema>;

export const modelSwitchSchema = z.object({
  model: z.string().describe("The model switched to"),
  switches: z.number(),
  cacheHitRateAfter: z.number().nullable().describe("On the first request after a switch"),
  cacheHitRateOtherwise: z.number().nullable(),
  extraUncachedTokens: z.number().describe("Estimated, over the requests that gave a cache count"),
  extraUsd: z.number().nullable(),
  failsAfter: estimateSchema.describe("Its tool calls in conversations that another model began"),
  failsOtherwise: estimateSchema,
});
export type ModelSwitch = z.infer<typeof modelSwitchSchema>;

export const adviceSchema = z.object({
  sampledFrom: z.iso.datetime().nullable().describe("Set when the range was too large, and only its end was read"),
  toolCalls: z.number(),
  modelCalls: z.number(),
  recommendations: z.array(recommendationSchema),
  notChecked: z
    .array(z.object({ check: z.string(), needs: z.string() }))
    .describe("What could not be looked for, and what to send so that it can"),
  rarelyUsedTools: z.array(rarelyUsedToolSchema),
  unofferedTools: z.array(unofferedToolSchema),
  contextRot: contextRotSchema,
  models: z.array(modelHabitsSchema),
  modelSwitches: z.array(modelSwitchSchema),
});
export type Advice = z.infer<typeof adviceSchema>;
