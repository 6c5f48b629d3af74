import { asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import type { Attributes } from "../attributes.ts";
import type { ParsedSpan, SpanDialect } from "./dialect.ts";
import { type MessageFormat, untracedCalls } from "./untraced-calls.ts";

// Under `gen_ai.usage.`: the conventions' names, then the providers' own, Pydantic AI's and Sentry's.
const withDetails = (...names: string[]): string[] => [...names, ...names.map((name) => `details.${name}`)];
const CACHE_READ_NAMES = [
  "cache_read.input_tokens",
  ...withDetails("cache_read_input_tokens", "cache_read_tokens", "cached_tokens", "cached_content_tokens"),
  "input_tokens.cached",
];
const CACHE_WRITE_NAMES = [
  "cache_write.input_tokens",
  "cache_creation.input_tokens",
  ...withDetails("cache_creation_input_tokens", "cache_write_tokens"),
  "input_tokens.cache_write",
];
const REASONING_NAMES = [
  "reasoning.output_tokens",
  ...withDetails("reasoning_tokens", "thoughts_tokens"),
  "output_tokens.reasoning",
];

const partsOf = (message: JsonObject, type: string): JsonObject[] =>
  asObjects(message.parts).filter((part) => part.type === type);

const MESSAGES: MessageFormat = {
  callsIn: (message) =>
    partsOf(message, "tool_call").map((part) => ({
      id: asText(part.id),
      tool: asText(part.name),
      arguments: part.arguments,
    })),
  resultsIn: (message) =>
    partsOf(message, "tool_call_response").map(({ id, response, result }) => ({
      id: asText(id),
      // Pydantic AI's name for it is `result`.
      text: response ?? result,
      denial: isDenial(response) ? response : undefined,
    })),
};

/** The AI SDK's form of it. A tool that ran and returned more than this is left to its span. */
const isDenial = (response: unknown): response is JsonObject =>
  isObject(response) && response.denied === true && Object.keys(response).every((key) => /^(denied|reason)$/.test(key));

/** The name that the harness asked for, since a request that failed has no other. */
const modelOf = (attributes: Attributes): string | undefined =>
  attributes.name("gen_ai.request.model", "gen_ai.response.model");

/** OpenTelemetry's GenAI conventions, which AI SDK 7 follows too. */
export const genAi: SpanDialect = ({ attributes, name }) => {
  switch (attributes.text("gen_ai.operation.name")) {
    case "execute_tool":
      return {
        role: "tool",
        tool: attributes.name("gen_ai.tool.name") ?? /^execute_tool (.+)/.exec(name)?.[1],
        callId: attributes.name("gen_ai.tool.call.id"),
        arguments: attributes.raw("gen_ai.tool.call.arguments", "gen_ai.tool.input"),
        result: attributes.raw("gen_ai.tool.call.result", "gen_ai.tool.output"),
        model: modelOf(attributes),
      };
    case "chat":
    case "generate_content":
    case "text_completion":
      return readGenAiModel(attributes);
    case "invoke_agent":
      return { role: "agent", model: modelOf(attributes) };
    default:
      return undefined;
  }
};

export function readGenAiModel(attributes: Attributes): ParsedSpan {
  const tokens = (...names: string[]): number | undefined =>
    attributes.count(...names.map((name) => `gen_ai.usage.${name}`));
  const output = attributes.json("gen_ai.output.messages");
  return {
    role: "model",
    model: modelOf(attributes),
    usage: {
      inputTokens: tokens("input_tokens", "prompt_tokens"),
      cachedInputTokens: tokens(...CACHE_READ_NAMES),
      cacheWriteTokens: tokens(...CACHE_WRITE_NAMES),
      outputTokens: tokens("output_tokens", "completion_tokens"),
      reasoningTokens: tokens(...REASONING_NAMES),
    },
    requested: Array.isArray(output) ? asObjects(output).flatMap(MESSAGES.callsIn) : undefined,
    untraced: untracedCalls(attributes.raw("gen_ai.input.messages"), MESSAGES),
  };
}
