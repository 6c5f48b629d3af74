import { describeThrown } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asObjects, asText, type Json, parseJson } from "../exchange/json.ts";
import { commandFailure, contentText } from "../results/flagged-failure.ts";
import type { Outcome, Reporting, ToolCall } from "../tools/call.ts";
import { copyWith, replaceMethod } from "../tools/copy.ts";
import { observe } from "../tools/observe.ts";
import type { ToolFunction } from "../tools/options.ts";
import { type CaughtError, hearCaughtError } from "./caught-error.ts";
import { type Adapter, hasMethods, isFunction } from "./framework.ts";

const DEFAULT_ERROR_TEXT = "An error occurred while running the tool. Please try again.";
/** Where every copy of the framework keeps the current trace. */
const TRACE_STORAGE = Symbol.for("openai.agents.core.asyncLocalStorage");

/** The framework's own id for a conversation is its trace's `groupId`. */
function currentGroupId(): string | undefined {
  const storage: { getStore?(): unknown } | undefined = Reflect.get(globalThis, TRACE_STORAGE);
  return asText(asObject(asObject(storage?.getStore?.()).trace).groupId);
}

export const openAiFunctionTool: Adapter = {
  recognises: (tool) => tool.type === "function" && hasMethods(tool, "invoke", "needsApproval"),
  wrap(tool, key, wrapping) {
    const [name, invoke, isAgent] = [asText(tool.name) ?? key, tool.invoke as ToolFunction, isFunction(tool.on)];
    const wrapInvoke = (reporting: Reporting): ToolFunction =>
      observe(invoke, reporting, (parameters) => readCall(name, parameters, isAgent), tool);
    if (!isAgent) return withInvoke(copyWith(tool, {}), wrapInvoke(wrapping));
    // To restore a saved run, the framework finds an agent by the very object that `asTool` gave.
    wrapping.inPlace(tool, (reporting) => withInvoke(tool, wrapInvoke(reporting)));
    return tool;
  },
};

/**
 * The runner finds a tool's parser by the identity of `invoke`, straight after it has read `parameters`. Without the
 * parser, an approval policy would be given the model's raw arguments, without defaults and transforms. So for a tool
 * with a policy, that one read gives the original.
 */
function withInvoke(tool: Json, wrapped: ToolFunction): Json {
  const policy = tool.needsApproval as ToolFunction;
  const isFixedAnswer = policy.length === 0 && String(policy).includes(".needsApproval");
  if (isFixedAnswer) {
    replaceMethod(tool, "invoke", wrapped);
    return tool;
  }
  // Read in the runner's order, which gives the original also when the tool is wrapped already.
  const { parameters, invoke: original } = tool;
  const now = { parameters, invoke: wrapped as unknown, isParsing: false };
  const accessor = (field: "parameters" | "invoke", get: () => unknown): PropertyDescriptor => ({
    get,
    set: (value) => Reflect.set(now, field, value),
    enumerable: true,
    configurable: true,
  });
  // To be listed after `invoke`, so that a spread copies the wrapper.
  delete tool.parameters;
  return Object.defineProperties(tool, {
    invoke: accessor("invoke", () => {
      const value = now.isParsing && now.invoke === wrapped ? original : now.invoke;
      now.isParsing = false;
      return value;
    }),
    parameters: accessor("parameters", () => {
      now.isParsing = true;
      queueMicrotask(() => {
        now.isParsing = false;
      });
      return now.parameters;
    }),
  });
}

function readCall(tool: string, [, text, details]: unknown[], isAgent: boolean): ToolCall {
  const { toolCall, signal } = asObject(details);
  let caught: CaughtError | undefined;
  return {
    kind: "framework",
    tool,
    input: (typeof text === "string" && parseJson(text)) || text,
    id: asText(asObject(toolCall).callId),
    threadId: currentGroupId(),
    signal,
    // `invoke` turns an error into a text for the model, which by default says nothing of the cause.
    start: (invoke) =>
      hearCaughtError(invoke, (error) => {
        caught = error;
      }),
    outcomeOfResult(result): Outcome {
      if (caught && caught.replacement === result) return { error: describeError(caught.thrown) };
      if (typeof result === "string" && result.startsWith(DEFAULT_ERROR_TEXT)) return { error: { message: result } };
      // An agent that waits for an approval has no answer yet.
      return isAgent && result === "" ? "paused" : { result };
    },
    outcomeOfThrown: (thrown) => ({ error: describeError(thrown) }),
  };
}

function describeError(thrown: unknown): ToolFailure {
  const error = describeThrown(thrown);
  if (error.type !== "InvalidToolInputError") return error;
  // The framework leaves the cause out, unless it is told to log tools' data.
  const { message } = describeThrown({ message: error.message, cause: asObject(thrown).originalError });
  return { class: "InvalidArguments", type: error.type, message };
}

function outcomeOfShell(result: unknown): Outcome {
  for (const { outcome, stdout, stderr } of asObjects(asObject(result).output)) {
    const [{ type, exitCode }, output] = [asObject(outcome), contentText([{ text: stdout }, { text: stderr }])];
    if (type === "timeout")
      return { error: { class: "Timeout", message: `The command timed out\n${output}`.trimEnd() } };
    const message = typeof exitCode === "number" ? commandFailure(exitCode, output) : undefined;
    if (message) return { error: { message } };
  }
  return { result };
}

function outcomeOfPatch(result: unknown): Outcome {
  const { status, output } = asObject(result);
  return status === "failed" ? { error: { message: contentText(output) } } : { result };
}

/** The built-in tools that run in the harness, through an object of the user's. */
const LOCAL_TOOLS = [
  { type: "shell", field: "shell", methods: ["run"], outcomeOfResult: outcomeOfShell },
  {
    type: "apply_patch",
    field: "editor",
    methods: ["createFile", "updateFile", "deleteFile"],
    outcomeOfResult: outcomeOfPatch,
  },
];

const localToolOf = (tool: Json) =>
  LOCAL_TOOLS.find(({ type, field, methods }) => tool.type === type && hasMethods(asObject(tool[field]), ...methods));

export const openAiLocalTool: Adapter = {
  recognises: (tool) => localToolOf(tool) !== undefined,
  wrap(tool, key, wrapping) {
    const { field, methods, outcomeOfResult } = localToolOf(tool) as (typeof LOCAL_TOOLS)[number];
    const [name, runner] = [asText(tool.name) ?? key, asObject(tool[field])];
    const read = ([input]: unknown[]): ToolCall => ({
      kind: "framework",
      tool: name,
      input,
      threadId: currentGroupId(),
      outcomeOfResult,
    });
    const wrapped = methods.map((method) => [method, observe(runner[method] as ToolFunction, wrapping, read, runner)]);
    return copyWith(tool, { [field]: copyWith(runner, Object.fromEntries(wrapped)) });
  },
};

export const openAiAgent: Adapter = {
  changesOriginal: true,
  recognises: (agent) => hasMethods(agent, "getAllTools", "asTool") && Array.isArray(agent.tools),
  wrap(agent, _name, wrapping) {
    wrapping.inPlace(agent, ({ wrapAll }) => {
      agent.tools = wrapAll(agent.tools as unknown[]);
      wrapAll(asObjects(agent.mcpServers));
    });
    return agent;
  },
};
