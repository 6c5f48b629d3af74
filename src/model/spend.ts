import { z } from "zod";

export const SOURCES = [
  "system",
  "toolDefinitions",
  "skills",
  "user",
  "assistant",
  "reasoning",
  "toolResults",
  "subagents",
  "unmeasured",
] as const;
export type Source = (typeof SOURCES)[number];

export const SOURCE_LABELS: Record<Source, string> = {
  system: "System prompt",
  toolDefinitions: "Tool definitions",
  skills: "Skills",
  user: "User text",
  assistant: "The model's text and calls",
  reasoning: "Reasoning",
  toolResults: "Tool results",
  subagents: "Subagents",
  unmeasured: "Not measured",
};

export const BILLING_TYPES = ["output", "uncachedInput", "cachedInput", "cacheWrite"] as const;
export type BillingType = (typeof BILLING_TYPES)[number];

export const BILLING_LABELS: Record<BillingType, string> = {
  output: "Output",
  uncachedInput: "Uncached input",
  cachedInput: "Cached input",
  cacheWrite: "Cache writes",
};

const amount = {
  tokens: z.number(),
  costUsd: z.number().nullable().describe("Of the calls that have a price; null when none has"),
};

export const spendSchema = z.object({
  calls: z.number(),
  sessions: z.number(),
  ...amount,
  cacheHitRate: z.number().nullable(),
  callsWithoutUsage: z.number(),
  unpriced: z.object({ calls: z.number(), tokens: z.number(), models: z.array(z.string()) }),
  byBilling: z.array(z.object({ type: z.enum(BILLING_TYPES), ...amount, estimated: z.boolean() })),
  bySource: z.array(
    z.object({
      source: z.enum(SOURCES),
      tool: z.string().nullable().describe("For toolResults"),
      ...amount,
      estimated: z.boolean(),
    }),
  ),
  sourceSampleCalls: z.number().describe("The model calls that the split by source was worked out from"),
  byModel: z.array(
    z.object({
      model: z.string(),
      calls: z.number(),
      ...amount,
      inputTokens: z.number(),
      cachedInputTokens: z.number(),
      cacheWriteTokens: z.number(),
      outputTokens: z.number(),
      reasoningTokens: z.number(),
      price: z.enum(["reported", "settings", "bundled", "none"]).describe("Where the cost comes from"),
    }),
  ),
  byDay: z.array(z.object({ day: z.iso.date(), calls: z.number(), ...amount })),
});
export type Spend = z.infer<typeof spendSchema>;
