import { z } from "zod";
import { APIS, DIGEST_LENGTH, LOSS_KINDS, MARK_KINDS } from "../sdk/exchange/digests.ts";
import { commonFields, name, quantity, wholeQuantity } from "./common.ts";

export const usageSchema = z.strictObject({
  /** Includes the cached and the cache-write tokens. */
  inputTokens: wholeQuantity.optional(),
  cachedInputTokens: wholeQuantity.optional(),
  cacheWriteTokens: wholeQuantity.optional(),
  /** The part of the cache-write tokens that is kept for an hour, at a higher price. */
  cacheWrite1hTokens: wholeQuantity.optional(),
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

// Only digests pass, so that a harness cannot store a prompt here by mistake.
const digest = z.string().regex(new RegExp(`^[\\w-]{${DIGEST_LENGTH}}$`), "expected a digest made by the SDK");

const marks = z.array(
  z.strictObject({
    kind: z.enum(MARK_KINDS),
    item: digest.optional(),
    id: digest.optional(),
    place: digest.optional(),
    text: digest.optional(),
    payload: digest.optional(),
    size: wholeQuantity.optional(),
    attached: z.boolean().optional(),
  }),
);

/** Written by the SDK, whose `Digests` says what each field means. */
const digestsSchema = z.strictObject({
  api: z.enum(APIS),
  model: digest.optional(),
  servedBy: digest.optional(),
  base: digest.optional(),
  sent: marks,
  produced: marks,
  response: digest.optional(),
  previousResponse: digest.optional(),
  conversation: digest.optional(),
  stored: z.boolean().optional(),
  keepsAll: z.boolean().optional(),
  refusal: z.enum(LOSS_KINDS).optional(),
  removal: z.boolean().optional(),
  prefix: z.strictObject({
    tools: digest,
    toolSet: digest,
    system: digest,
    settings: digest,
    opening: digest,
    history: digest,
    earlier: z.array(digest),
    breakpoint: z.boolean().optional(),
    ttlSeconds: wholeQuantity.optional(),
  }),
});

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
  digests: digestsSchema.optional(),
});
export type ModelCall = z.infer<typeof modelCallSchema>;

export const modelExchangeSchema = z.strictObject({
  type: z.literal("model_exchange"),
  ...commonFields,
  api: z.enum(APIS),
  durationMs: quantity.optional(),
  costUsd: quantity.optional(),
  request: z.record(z.string(), z.unknown()),
  response: z.unknown().optional(),
});
export type ModelExchange = z.infer<typeof modelExchangeSchema>;
