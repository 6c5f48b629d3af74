import { describeThrown, shorten } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asText, type Json } from "../exchange/json.ts";
import { type Outcome, reportRefusal, type ToolCall } from "../tools/call.ts";
import { copyWith } from "../tools/copy.ts";
import { observe } from "../tools/observe.ts";
import type { ToolFunction } from "../tools/options.ts";
import { Recent } from "../tools/recent.ts";
import { type Adapter, isFunction } from "./framework.ts";

const MARKER = Symbol.for("mastra.core.tool.Tool");
/** More calls of one tool than wait to run at once. */
const MAX_ANNOUNCED = 500;

export const mastraTool: Adapter = {
  recognises: (tool) => isFunction(tool.execute) && (MARKER in tool || ("suspendSchema" in tool && "mastra" in tool)),
  wrap(tool, name, wrapping) {
    // An agent checks the arguments before `execute`. A call that it announces and answers without that was refused.
    const announced = new Recent<{ input: unknown }>(MAX_ANNOUNCED);
    function read(parameters: unknown[]): ToolCall {
      const call = readCall(name, parameters);
      announced.delete(`${call.id}`);
      return call;
    }
    const before = (hook: string, listener: (event: Json) => void) => (event: Json) => {
      listener(event);
      return isFunction(tool[hook]) ? Reflect.apply(tool[hook], tool, [event]) : undefined;
    };
    return copyWith(tool, {
      execute: observe(tool.execute as ToolFunction, wrapping, read, tool),
      onInputAvailable: before("onInputAvailable", ({ toolCallId, input }) =>
        announced.set(`${toolCallId}`, { input }),
      ),
      onOutput: before("onOutput", ({ toolCallId, output }) => {
        const [id, error] = [`${toolCallId}`, validationFailure(output)];
        const call = announced.get(id);
        announced.delete(id);
        if (call && error)
          reportRefusal(wrapping, { tool: name, ...call, id, attemptKey: refusalKey(id, error) }, error);
      }),
    });
  },
};

/** A refusal can be seen in more than one place, and counts once. */
export const refusalKey = (id: string, { message = "" }: ToolFailure): string => `${id}\n${message.slice(0, 200)}`;

/** Mastra returns these in place of the tool's result. The values that it quotes at their end are left out. */
export function validationFailure(result: unknown): ToolFailure | undefined {
  const { error, message, validationErrors } = asObject(result);
  if (error !== true || validationErrors === undefined || typeof message !== "string") return undefined;
  const [cause = ""] = message.split(/\n\n(?:Provided|Returned) [a-z ]{1,20}:/, 1);
  return {
    class: /^Tool (?:input )?validation failed/.test(cause) ? "InvalidArguments" : "Unknown",
    message: shorten(cause),
  };
}

function readCall(tool: string, [first, second]: unknown[]): ToolCall {
  // Before 1.0, the first parameter holds the arguments and the context, and the second is the AI SDK's.
  const old = "runtimeContext" in asObject(first) && "context" in asObject(first) ? asObject(first) : undefined;
  const context = asObject(second);
  const run = asObject(context.agent ?? context.workflow ?? context);
  let isSuspended = false;
  const { suspend } = run;
  // Changed in place, because Mastra knows a context whose arguments it has checked by its identity.
  if (isFunction(suspend)) {
    Reflect.set(run, "suspend", (...parameters: unknown[]) => {
      isSuspended = true;
      return Reflect.apply(suspend, run, parameters);
    });
  }
  return {
    kind: "framework",
    tool,
    input: old ? old.context : first,
    id: asText(run.toolCallId),
    threadId: asText((old ?? run).threadId),
    signal: context.abortSignal,
    outcomeOfResult(result): Outcome {
      const error = validationFailure(result);
      if (error) return { error };
      return isSuspended ? "paused" : { result };
    },
    outcomeOfThrown: (thrown) => (isSuspended ? "paused" : { error: describeThrown(thrown) }),
  };
}
