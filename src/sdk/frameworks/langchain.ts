import { describeThrown } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asObjects, asText, isObject, type Json, parseJson } from "../exchange/json.ts";
import { contentText } from "../results/flagged-failure.ts";
import type { Outcome, Reporting, ToolCall } from "../tools/call.ts";
import { copyWith, inheritedMembers, readsPrivateField, replaceMethod } from "../tools/copy.ts";
import { observe } from "../tools/observe.ts";
import type { ToolFunction } from "../tools/options.ts";
import { type Adapter, hasMethods, isFunction, type Wrapping } from "./framework.ts";
import { causeBeforeRunning } from "./langchain-refusals.ts";

const isTool = (value: Json): boolean => value.lc_runnable === true && isFunction(value.invoke) && "schema" in value;

export const langChainTool: Adapter = {
  recognises: isTool,
  wrap(tool, key, wrapping) {
    const name = asText(tool.name) ?? key;
    const invoke = tool.invoke as ToolFunction;
    const read = ([input, config]: unknown[]): ToolCall => {
      const { id, args } = isObject(input) && input.type === "tool_call" ? input : { id: undefined, args: input };
      return readCall({ id, name, args }, asObject(config), wrapping);
    };
    // `invoke` checks the arguments, and `stream`, `batch` and `withRetry` all go through it.
    const members: Json = { invoke: observe(invoke, wrapping, read, readsPrivateField(invoke) ? tool : undefined) };
    // The tool's own code runs on the original, which has its state.
    if (isFunction(tool._call)) members._call = tool._call.bind(tool);
    return copyWith(tool, members);
  },
};

export const langChainToolkit: Adapter = {
  recognises: (value) =>
    isFunction(value.getTools) &&
    (asObjects(value.tools).some(isTool) ||
      inheritedMembers(value)
        .map(([name]) => name)
        .join() === "getTools"),
  wrap(toolkit, _name, wrapping) {
    const wrapList = (tools: unknown): unknown => (Array.isArray(tools) ? wrapping.wrapAll(tools) : tools);
    function getTools(...parameters: unknown[]): unknown {
      const tools = Reflect.apply(toolkit.getTools as ToolFunction, toolkit, parameters);
      return tools instanceof Promise ? tools.then(wrapList) : wrapList(tools);
    }
    return copyWith(toolkit, { getTools, ...(Array.isArray(toolkit.tools) && { tools: wrapList(toolkit.tools) }) });
  },
};

const isToolNode = (value: Json): boolean =>
  value.lc_runnable === true && isFunction(value.runTool) && Array.isArray(value.tools);

/** An agent from `createAgent` holds a compiled graph, which holds its builder, which holds the nodes. */
function nodesOf(value: Json): Json[] | undefined {
  const graph = hasMethods(value, "invoke", "streamEvents") && isObject(value.graph) ? value.graph : value;
  const builder = graph.lg_is_pregel ? asObject(graph.builder) : graph;
  if (!hasMethods(builder, "addNode", "compile") || !isObject(builder.nodes)) return undefined;
  return Object.values(builder.nodes).map((node) => asObject(asObject(node).runnable));
}

const toolNodesIn = (value: Json): Json[] =>
  isToolNode(value) ? [value] : (nodesOf(value) ?? []).flatMap(toolNodesIn);

/** A `ToolNode`, or a graph or an agent that has some. A node also sees the calls for which no tool runs. */
export const langGraph: Adapter = {
  changesOriginal: true,
  recognises: (value) => isToolNode(value) || nodesOf(value) !== undefined,
  wrap(graph, _name, wrapping) {
    const nodes = toolNodesIn(graph);
    if (nodes.length === 0) wrapping.cannotWrap("a graph without a ToolNode (wrap the tools that its nodes call)");
    for (const node of nodes) wrapNode(node, wrapping);
    return graph;
  },
};

function wrapNode(node: Json, wrapping: Wrapping): void {
  wrapping.inPlace(node, (reporting) => {
    const read = ([call, config]: unknown[]): ToolCall => readCall(asObject(call), asObject(config), reporting);
    replaceMethod(node, "runTool", observe(node.runTool as ToolFunction, reporting, read));
    // The node keeps only the text of an error, and the tool has its type and its stack.
    node.tools = reporting.wrapAll(node.tools as unknown[]);
  });
}

function readCall({ id, name, args }: Json, config: Json, { options }: Reporting): ToolCall {
  const [tool, { thread_id: thread, checkpoint_ns: task }] = [asText(name) ?? "unknown", asObject(config.configurable)];
  return {
    kind: "framework",
    tool,
    input: args,
    id: asText(id),
    threadId: typeof thread === "number" ? String(thread) : asText(thread),
    signal: config.signal,
    // A graph's task keeps its name when it is retried or resumed. Elsewhere a retry is given the same objects.
    attemptKey:
      asText(id) && (asText(task) || isObject(args)) ? `${id}\n${asText(task) ?? numberOf(args as Json)}` : undefined,
    outcomeOfResult: (output) => outcomeOfOutput(tool, id, output, options.failureOf !== undefined),
    outcomeOfThrown(thrown) {
      const { is_bubble_up: steersRun, name } = asObject(thrown);
      // A command to the parent graph hands the conversation to another agent, which is what the tool was for.
      if (steersRun) return name === "ParentCommand" ? {} : "paused";
      return { error: withCause(tool, describeThrown(thrown)) };
    },
  };
}

const numbers = new WeakMap<object, number>();
let count = 0;

function numberOf(value: object): number | undefined {
  if (!numbers.has(value)) numbers.set(value, count++);
  return numbers.get(value);
}

const withCause = (tool: string, error: ToolFailure): ToolFailure =>
  error.class ? error : { ...error, ...causeBeforeRunning(tool, error.message ?? "") };

function outcomeOfOutput(tool: string, id: unknown, output: unknown, wantsValue: boolean): Outcome {
  const fields = asObject(output);
  const isCommand = fields.lg_name === "Command";
  const messages = isCommand ? asObjects(asObject(fields.update).messages) : [fields];
  const message = messages.find((one) => "tool_call_id" in one && (!isCommand || one.tool_call_id === id));
  if (!message) return isCommand ? {} : { result: output };
  const { status, content } = message;
  if (status === "error") return { error: withCause(tool, { message: contentText(content) }) };
  // LangChain has written the tool's value as JSON, and `failureOf` is owed the value.
  const isJson = wantsValue && typeof content === "string" && /^[[{]/.test(content);
  return { result: (isJson && parseJson(content)) || content };
}
