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

export const BILLING_LABELS: Record<BillingType | "unmeasured", string> = {
  output: "Output",
  uncachedInput: "Uncached input",
  cachedInput: "Cached input",
  cacheWrite: "Cache writes",
  unmeasured: "Reported without usage",
};

const amount = {
  tokens: z.number(),
  costUsd: z.number().nullable().describe("Of the calls that have a price; null when none has"),
};

const coverage = {
  callsWithCost: z.number().describe("The calls that `costUsd` covers"),
  callsWithCacheCount: z.number().describe("The calls that said how much of their input was cached"),
};

export const spendSchema = z.object({
  calls: z.number(),
  sessions: z.number(),
  ...amount,
  ...coverage,
  sessionsWithCost: z.number().describe("The sessions in which every call has a cost"),
  costPerSessionUsd: z.number().nullable().describe("The mean over `sessionsWithCost`"),
  cacheHitRate: z.number().nullable().describe("Over `callsWithCacheCount`"),
  callsWithoutUsage: z.number(),
  callsWithPartialUsage: z.number().describe("Those that counted only their input, or only their output"),
  callsWithExcessCache: z.number().describe("Those with more cache tokens than input, which is then taken as uncached"),
  priceList: z
    .object({ name: z.string(), version: z.string(), date: z.iso.date() })
    .describe("The bundled prices, and when they were published"),
  unpriced: z.object({ calls: z.number(), tokens: z.number(), models: z.array(z.string()) }),
  byBilling: z.array(
    z.object({
      type: z
        .enum([...BILLING_TYPES, "unmeasured"])
        .describe("`unmeasured` is there only for costs reported without usage"),
      ...amount,
      estimated: z.boolean(),
    }),
  ),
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
      ...coverage,
      callsWithUsage: z.number(),
      inputTokens: z.number(),
      cachedInputTokens: z.number(),
      cacheWriteTokens: z.number(),
      outputTokens: z.number(),
      reasoningTokens: z.number(),
      price: z
        .enum(["reported", "settings", "bundled", "none"])
        .describe("Where the cost comes from, or would, given usage"),
      listedAs: z.string().nullable().describe("The provider and model that it was taken for in the bundled prices"),
    }),
  ),
  byDay: z.array(z.object({ day: z.iso.date(), calls: z.number(), ...amount, ...coverage })),
});
export type Spend = z.infer<typeof spendSchema>;
