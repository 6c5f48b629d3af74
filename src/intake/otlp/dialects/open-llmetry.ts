import { isObject } from "../../json/values.ts";
import type { SpanDialect } from "./dialect.ts";
import { flatCalls } from "./flat-calls.ts";
import { readGenAiModel } from "./gen-ai.ts";
import { unknownToolCalls } from "./openai-agents.ts";

const CALL_ID_KEY = /^(gen_ai\.completion\.\d+\.tool_calls\.\d+\.)id$/;

/** Traceloop's OpenLLMetry. Its newer model spans follow the GenAI conventions. */
export const openLlmetry: SpanDialect = (span) => {
  const { attributes } = span;
  const kind = attributes.text("traceloop.span.kind");
  if (kind === "tool") {
    const output = attributes.json("traceloop.entity.output");
    return {
      role: "tool",
      tool: attributes.name("traceloop.entity.name"),
      arguments: argumentsIn(attributes.json("traceloop.entity.input")),
      // Its LangChain instrumentation wraps the result.
      result: isObject(output) && "output" in output && "kwargs" in output ? output.output : output,
    };
  }
  if (kind === "agent") return { role: "agent", untraced: unknownToolCalls(span) };
  if (!/^(chat|completion)$/.test(attributes.text("llm.request.type") ?? "")) return undefined;
  return { ...readGenAiModel(attributes), requested: flatCalls(attributes, CALL_ID_KEY, "name") };
};

/** The decorators record `{args, kwargs}`, and the LangChain instrumentation `{input_str, inputs}`. */
function argumentsIn(input: unknown): unknown {
  if (!isObject(input)) return input;
  if ("input_str" in input) return input.inputs ?? input.input_str;
  return Array.isArray(input.args) && input.args.length === 0 ? input.kwargs : input;
}
