import { z } from "zod";
import { commonFields, name, quantity, wholeQuantity } from "./common.ts";

export const usageSchema = z.strictObject({
  /** Includes the cached and the cache-write tokens. */
  inputTokens: wholeQuantity.optional(),
  cachedInputTokens: wholeQuantity.optional(),
  cacheWriteTokens: wholeQuantity.optional(),
  /** Includes the reasoning tokens. */
  outputTokens: wholeQuantity.optional(),
  reasoningTokens: wholeQuantity.optional(),
});
export type Usage = z.infer<typeof usageSchema>;

/** How much of the request came from each source, in characters. A source that is absent was not measured. */
export const contextSizesSchema = z.strictObject({
  system: wholeQuantity.optional(),
  toolDefinitions: wholeQuantity.optional(),
  skills: wholeQuantity.optional(),
  user: wholeQuantity.optional(),
  /** The model's own earlier text and tool calls. */
  assistant: wholeQuantity.optional(),
  reasoning: wholeQuantity.optional(),
  /** By the name of the tool. */
  toolResults: z.record(name, wholeQuantity).optional(),
});
export type ContextSizes = z.infer<typeof contextSizesSchema>;

export const modelCallSchema = z.strictObject({
  type: z.literal("model_call"),
  ...commonFields,
  durationMs: quantity.optional(),
  usage: usageSchema.optional(),
  costUsd: quantity.optional(),
  context: contextSizesSchema.optional(),
  /** Each tool on offer, with the size of its definition in characters. */
  toolsOffered: z.record(name, wholeQuantity).optional(),
  /** The tools that the response called. An empty list ends the turn. */
  toolsCalled: z.array(name).optional(),
});
export type ModelCall = z.infer<typeof modelCallSchema>;

export const modelExchangeSchema = z.strictObject({
  type: z.literal("model_exchange"),
  ...commonFields,
  api: z.enum(["openai-responses", "anthropic-messages", "gemini", "chat-completions"]),
  durationMs: quantity.optional(),
  costUsd: quantity.optional(),
  request: z.record(z.string(), z.unknown()),
  response: z.unknown().optional(),
});
export type ModelExchange = z.infer<typeof modelExchangeSchema>;
