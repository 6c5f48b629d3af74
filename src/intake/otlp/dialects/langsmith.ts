import type { Usage } from "../../../events/model-call.ts";
import { asCount, sumOfCounts } from "../../../sdk/exchange/json.ts";
import { asObject, isObject, type JsonObject } from "../../json/values.ts";
import type { Attributes } from "../attributes.ts";
import { parseIfJson } from "../json.ts";
import type { SpanDialect } from "./dialect.ts";
import { readGenAiModel } from "./gen-ai.ts";
import { failedCalls, readModelOutput, splitError } from "./langchain.ts";
import { messagesIn } from "./langchain-messages.ts";

/** LangSmith's export. It borrows GenAI's operations, but calls a prompt template's run `chat` too. */
export const langSmith: SpanDialect = (span) => {
  const { attributes, exception } = span;
  const kind = attributes.text("langsmith.span.kind")?.toLowerCase();
  if (kind === undefined) return undefined;
  const [input, output] = [attributes.raw("gen_ai.prompt"), attributes.raw("gen_ai.completion")];
  // A run's span is set to OK when it starts, and OpenTelemetry lets nothing change that, so only the exception tells.
  // Its type and stack are those of a wrapper that the exporter made.
  const isWrapped = /^(Error|Exception)$/.test(exception?.text("exception.type") ?? "");
  const error = isWrapped ? splitError(exception?.text("exception.message") ?? "") : undefined;

  if (kind === "tool") {
    return {
      role: "tool",
      tool: attributes.name("gen_ai.tool.name", "langsmith.trace.name"),
      callId: attributes.name("gen_ai.tool.call.id"),
      arguments: unwrap(input, "input"),
      result: unwrap(output, "output", "outputs"),
      thrownError: error,
    };
  }
  if (kind === "llm") {
    const call = readGenAiModel(attributes);
    const usage = { ...call.usage, ...usageDetails(attributes, output) };
    return { ...call, ...readModelOutput(span, output), usage, thrownError: error };
  }
  // Other instrumentations set the kind too, for LangSmith's sake, and know better what their span is.
  if (/^(invoke_agent|execute_tool)$/.test(attributes.text("gen_ai.operation.name") ?? "")) return undefined;
  const task = attributes.text("langsmith.metadata.langgraph_checkpoint_ns");
  return { role: "link", untraced: failedCalls(span, { input, output, error, task }) };
};

/** A run's input and output are always objects, so any other value is put under a key. */
function unwrap(json: unknown, ...keys: string[]): unknown {
  const value = parseIfJson(json);
  const [key, ...others] = isObject(value) ? Object.keys(value) : [];
  return key !== undefined && others.length === 0 && keys.includes(key) ? asObject(value)[key] : json;
}

function usageDetails(attributes: Attributes, output: unknown): Usage {
  const value = parseIfJson(output);
  const stated = asObject(
    attributes.json("langsmith.usage_metadata", "langsmith.metadata.usage_metadata") ??
      asObject(value).usage_metadata ??
      messagesIn(value)[0]?.usage_metadata,
  );
  // Python prints these as dicts, which hold only names and numbers.
  const details = (name: string): JsonObject =>
    asObject(stated[name] ?? parseIfJson(attributes.text(`gen_ai.usage.${name}`)?.replaceAll("'", '"')));
  const input = details("input_token_details");
  // Where LangChain splits Anthropic's cache writes by their lifetime, it may leave their total at zero.
  const byLifetime = sumOfCounts(input.ephemeral_5m_input_tokens, input.ephemeral_1h_input_tokens);
  return {
    cachedInputTokens: asCount(input.cache_read),
    cacheWriteTokens: byLifetime || asCount(input.cache_creation),
    cacheWrite1hTokens: asCount(input.ephemeral_1h_input_tokens),
    reasoningTokens: asCount(details("output_token_details").reasoning),
  };
}
