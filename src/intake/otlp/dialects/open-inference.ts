import type { SpanDialect } from "./dialect.ts";
import { flatCalls } from "./flat-calls.ts";

const CALL_ID_KEY = /^(llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.)id$/;

/** Arize's OpenInference conventions. */
export const openInference: SpanDialect = ({ attributes }) => {
  const tokens = (name: string): number | undefined => attributes.count(`llm.token_count.${name}`);
  switch (attributes.text("openinference.span.kind")) {
    case "TOOL":
      return {
        role: "tool",
        tool: attributes.name("tool.name"),
        callId: attributes.name("tool.id", "tool_call.id"),
        arguments: attributes.raw("input.value"),
        result: attributes.raw("output.value"),
      };
    case "LLM":
      return {
        role: "model",
        model: attributes.name("llm.model_name"),
        usage: {
          inputTokens: tokens("prompt"),
          cachedInputTokens: tokens("prompt_details.cache_read"),
          cacheWriteTokens: tokens("prompt_details.cache_write"),
          outputTokens: tokens("completion"),
          reasoningTokens: tokens("completion_details.reasoning"),
        },
        costUsd: attributes.quantity("llm.cost.total"),
        requested: flatCalls(attributes, CALL_ID_KEY, "function.name"),
      };
    case "AGENT":
      return { role: "agent", model: attributes.name("llm.model_name") };
    default:
      return undefined;
  }
};
