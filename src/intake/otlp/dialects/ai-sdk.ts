import type { Usage } from "../../../events/model-call.ts";
import { anthropicUsage } from "../../../sdk/exchange/anthropic-usage.ts";
import { asNumber, asObject, asObjects, asText, type JsonObject } from "../../json/values.ts";
import type { Attributes } from "../attributes.ts";
import type { RequestedCall, SpanDialect } from "./dialect.ts";
import { type MessageFormat, untracedCalls } from "./untraced-calls.ts";

const partsOf = (message: JsonObject, type: string): JsonObject[] =>
  asObjects(message.content).filter((part) => part.type === type);

const toCall = (part: JsonObject): RequestedCall => ({ id: asText(part.toolCallId), tool: asText(part.toolName) });

const MESSAGES: MessageFormat = {
  callsIn: (message) => partsOf(message, "tool-call").map((part) => ({ ...toCall(part), arguments: part.input })),
  resultsIn: (message) =>
    partsOf(message, "tool-result").map((part) => {
      const output = asObject(part.output);
      return {
        id: asText(part.toolCallId),
        text: output.type === "error-text" ? output.value : undefined,
        denial: output.type === "execution-denied" ? output : undefined,
      };
    }),
};

/** The Vercel AI SDK's `ai.*` spans: versions 5 and 6, and 7 with LegacyOpenTelemetry. */
export const aiSdk: SpanDialect = ({ attributes }) => {
  const operation = attributes.text("ai.operationId");
  if (operation === undefined) return undefined;
  if (operation === "ai.toolCall") {
    return {
      role: "tool",
      tool: attributes.name("ai.toolCall.name"),
      callId: attributes.name("ai.toolCall.id"),
      arguments: attributes.raw("ai.toolCall.args"),
      result: attributes.raw("ai.toolCall.result"),
    };
  }
  const model = attributes.name("ai.model.id", "ai.response.model");
  if (/^ai\.(generate|stream)(Text|Object)$/.test(operation)) return { role: "agent", model };
  if (!/\.do(Generate|Stream)$/.test(operation)) return undefined;
  const calls = attributes.json("ai.response.toolCalls");
  const endedTurn = attributes.text("ai.response.finishReason") === "stop";
  return {
    role: "model",
    model,
    usage: usageOf(attributes),
    requested: calls !== undefined || endedTurn ? asObjects(calls).map(toCall) : undefined,
    untraced: untracedCalls(attributes.raw("ai.prompt.messages"), MESSAGES),
  };
};

function usageOf(attributes: Attributes): Usage {
  const tokens = (...names: string[]): number | undefined =>
    attributes.count(...names.map((name) => `ai.usage.${name}`));
  const usage = {
    inputTokens: tokens("inputTokens", "promptTokens"),
    cachedInputTokens: tokens("inputTokenDetails.cacheReadTokens", "cachedInputTokens"),
    cacheWriteTokens: tokens("inputTokenDetails.cacheWriteTokens"),
    outputTokens: tokens("outputTokens", "completionTokens"),
    reasoningTokens: tokens("outputTokenDetails.reasoningTokens", "reasoningTokens"),
  };
  const stated = asObject(asObject(asObject(attributes.json("ai.response.providerMetadata")).anthropic).usage);
  return withAnthropicCache({ ...usage, cacheWrite1hTokens: anthropicUsage(stated).cacheWrite1hTokens }, stated);
}

/** Version 5 passes on Anthropic's own count of input, which leaves out what was read from or written to the cache. */
function withAnthropicCache(usage: Usage, stated: JsonObject): Usage {
  if (usage.inputTokens === undefined || usage.inputTokens !== stated.input_tokens) return usage;
  const cachedInputTokens = asNumber(stated.cache_read_input_tokens) ?? usage.cachedInputTokens;
  const cacheWriteTokens = asNumber(stated.cache_creation_input_tokens);
  const inputTokens = usage.inputTokens + (cachedInputTokens ?? 0) + (cacheWriteTokens ?? 0);
  return { ...usage, inputTokens, cachedInputTokens, cacheWriteTokens };
}
