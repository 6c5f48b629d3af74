import { types } from "node:util";
import { asObject, asText, type Json } from "../exchange/json.ts";
import type { ToolCall } from "../tools/call.ts";
import { copyWith } from "../tools/copy.ts";
import { observe } from "../tools/observe.ts";
import type { ToolFunction } from "../tools/options.ts";
import { type Adapter, isFunction } from "./framework.ts";

/** Where the AI SDK, the Claude Agent SDK and Anthropic's tool runner keep a tool's function. */
const FUNCTION_FIELDS = ["execute", "handler", "run"] as const;

const functionField = (tool: Json): string | undefined => FUNCTION_FIELDS.find((field) => isFunction(tool[field]));

/** The AI SDK's tool, and any other object that holds a function of its arguments. */
export const objectTool: Adapter = {
  recognises: (tool) => functionField(tool) !== undefined,
  wrap(tool, name, wrapping) {
    const field = functionField(tool) as string;
    const value = observe(tool[field] as ToolFunction, wrapping, (parameters) => readCall(name, parameters), tool);
    // Listed even if it was a method, so that `{ ...tool }` keeps it.
    return Object.defineProperty(copyWith(tool, { [field]: value }), field, { enumerable: true });
  },
};

function readCall(tool: string, [input, context]: unknown[]): ToolCall {
  const { toolCallId, abortSignal } = asObject(context);
  const id = asText(toolCallId);
  if (id === undefined) return { kind: "function", tool, input };
  return { kind: "framework", tool, input, id, signal: abortSignal, start: (start) => asGenerator(start()) };
}

/** The AI SDK reads any async iterable to its end, and a generator is the kind whose end can be seen. */
function asGenerator(result: unknown): unknown {
  const isIterable = typeof result === "object" && result !== null && Symbol.asyncIterator in result;
  if (!isIterable || types.isGeneratorObject(result)) return result;
  return (async function* () {
    for await (const part of result as AsyncIterable<unknown>) yield part;
  })();
}
