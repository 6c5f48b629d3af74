import { z } from "zod";
import { APIS, DIGEST_LENGTH, LOSS_KINDS, MARK_KINDS } from "../sdk/exchange/digests.ts";
import { commonFields, name, quantity, wholeQuantity } from "./common.ts";

export const usageSchema = z.strictObject({
  inputTokens: wholeQuantity.optional().describe("Includes the cached and the cache-write tokens"),
  cachedInputTokens: wholeQuantity.optional().describe("The part of the input that was read from the prompt cache"),
  cacheWriteTokens: wholeQuantity.optional().describe("The part of the input that was written to it"),
  cacheWrite1hTokens: wholeQuantity
    .optional()
    .describe("The part of the cache-write tokens that is kept for an hour, at a higher price"),
  outputTokens: wholeQuantity.optional().describe("Includes the reasoning tokens"),
  reasoningTokens: wholeQuantity.optional().describe("The part of the output that is reasoning"),
});
export type Usage = z.infer<typeof usageSchema>;

/** How much of the request came from each source, in characters. A source that is absent was not measured. */
export const contextSizesSchema = z.strictObject({
  system: wholeQuantity.optional().describe("The system prompt"),
  toolDefinitions: wholeQuantity.optional().describe("The definitions of the tools on offer"),
  skills: wholeQuantity.optional().describe("Skills that were loaded"),
  user: wholeQuantity.optional().describe("The user's text"),
  assistant: wholeQuantity.optional().describe("The model's own earlier text and tool calls"),
  reasoning: wholeQuantity.optional().describe("Reasoning that was handed back"),
  toolResults: z.record(name, wholeQuantity).optional().describe("Results, by the name of the tool"),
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

export const modelCallSchema = z
  .strictObject({
    type: z.literal("model_call"),
    ...commonFields,
    durationMs: quantity.optional().describe("How long the request took"),
    usage: usageSchema.optional(),
    costUsd: quantity.optional().describe("When absent, it is worked out from the model's price"),
    context: contextSizesSchema.optional().describe("Characters in the request, by source"),
    toolsOffered: z
      .record(name, wholeQuantity)
      .optional()
      .describe("Each tool on offer, with the size of its definition in characters"),
    toolsCalled: z.array(name).optional().describe("The tools that the response called. An empty list ends the turn"),
    digests: digestsSchema.optional().describe("Written by the SDK, for the reasoning and cache checks"),
  })
  .describe("One request to a model. A field that is absent counts as not measured, not as 0");
export type ModelCall = z.infer<typeof modelCallSchema>;

export const modelExchangeSchema = z
  .strictObject({
    type: z.literal("model_exchange"),
    ...commonFields,
    api: z.enum(APIS).describe("The API that the bodies belong to"),
    durationMs: quantity.optional().describe("How long the request took"),
    costUsd: quantity.optional().describe("When absent, it is worked out from the model's price"),
    request: z.record(z.string(), z.unknown()).describe("The request's body"),
    response: z
      .unknown()
      .optional()
      .describe("The body, an error's body, the list of a stream's events, or the stream's text"),
  })
  .describe("A raw request and its response. It is reduced to a `model_call` before anything is stored");
export type ModelExchange = z.infer<typeof modelExchangeSchema>;
