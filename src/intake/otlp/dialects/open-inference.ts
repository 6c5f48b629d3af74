import { asObject, asText } from "../../json/values.ts";
import type { SpanDialect } from "./dialect.ts";
import { flatCalls } from "./flat-calls.ts";
import { failedCalls, readModelOutput, splitError } from "./langchain.ts";
import { isHandoff, readToolFailure, unknownToolCalls } from "./openai-agents.ts";

const CALL_ID_KEY = /^(llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.)id$/;

/** Arize's OpenInference conventions. */
export const openInference: SpanDialect = (span) => {
  const { attributes, statusMessage, exception } = span;
  const [input, output] = [attributes.raw("input.value"), attributes.raw("output.value")];
  const error = span.hasErrorStatus ? splitError(statusMessage ?? "") : undefined;
  const tokens = (name: string): number | undefined => attributes.count(`llm.token_count.${name}`);
  switch (attributes.text("openinference.span.kind")) {
    case "TOOL":
      if (isHandoff(span)) return { role: "link" };
      return {
        role: "tool",
        tool: attributes.name("tool.name"),
        callId: attributes.name("tool.id", "tool_call.id"),
        arguments: input,
        result: output,
        // In JavaScript, LangChain's instrumentation records only the text of an error.
        thrownError: error?.type && !exception?.text("exception.type") ? error : undefined,
        ...readToolFailure(span, input, output),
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
        ...readModelOutput(span, output),
      };
    case "AGENT":
      return { role: "agent", model: attributes.name("llm.model_name"), untraced: unknownToolCalls(span) };
    case "CHAIN": {
      const task = asText(asObject(attributes.json("metadata")).langgraph_checkpoint_ns);
      return {
        role: "link",
        untraced: [...failedCalls(span, { input, output, error, task }), ...unknownToolCalls(span)],
      };
    }
    default:
      return undefined;
  }
};
