import { describeThrown } from "../errors.ts";
import { asObject, asText, type Json } from "../exchange/json.ts";
import type { Reporting, ToolCall } from "../tools/call.ts";
import { inheritedMembers, replaceMethod } from "../tools/copy.ts";
import { observe } from "../tools/observe.ts";
import type { ToolFunction } from "../tools/options.ts";
import { type Adapter, hasMethods, isFunction } from "./framework.ts";

/** The user must first open a page, after which the client calls again. */
const URL_ELICITATION_REQUIRED = -32042;

function mcpCall(name: unknown, input: unknown, signal: unknown): ToolCall {
  return {
    kind: "mcp",
    tool: asText(name) ?? "unknown",
    input,
    signal,
    outcomeOfResult(result) {
      // OpenAI Agents gives the content alone, with the flag as a property of that list.
      if (Array.isArray(result)) return { result: { content: result, isError: Reflect.get(result, "isError") } };
      const fields = asObject(result);
      // A task has only been started, and its result is asked for later.
      const isUnfinished = fields.resultType === "input_required" || asObject(fields.task).taskId !== undefined;
      return isUnfinished ? "paused" : { result };
    },
    outcomeOfThrown: (thrown) =>
      asObject(thrown).code === URL_ELICITATION_REQUIRED ? "paused" : { error: describeThrown(thrown) },
  };
}

/** The options are the last parameter, which is the second, third or fourth as the client has it. */
const signalIn = (parameters: unknown[]): unknown => asObject(parameters.slice(1).findLast(Boolean)).signal;

function readCallTool(parameters: unknown[]): ToolCall {
  const [first, second] = parameters;
  if (typeof first === "string") return mcpCall(first, second, signalIn(parameters.slice(1)));
  // The AI SDK's client has `args` and `options` in its one parameter.
  const { name, arguments: input, args, options } = asObject(first);
  return mcpCall(
    name,
    input ?? args,
    asObject(options).abortSignal ?? asObject(options).signal ?? signalIn(parameters),
  );
}

function readRequest(parameters: unknown[]): ToolCall | undefined {
  const { method, params } = asObject(parameters[0]);
  const { name, arguments: input } = asObject(params);
  return method === "tools/call" ? mcpCall(name, input, signalIn(parameters)) : undefined;
}

/** The official `Client`, and the clients of OpenAI Agents and the AI SDK. */
export const mcpClient: Adapter = {
  changesOriginal: true,
  recognises: (value) => hasMethods(value, "callTool", "listTools", "close") && inheritedMembers(value).length > 0,
  wrap(client, _name, wrapping) {
    wrapping.followFunctions();
    wrapping.inPlace(client, (reporting) => {
      // One of these calls the next, and some adapters start further in.
      const readers = { callTool: readCallTool, callToolResult: readCallTool, request: readRequest };
      for (const [name, read] of Object.entries(readers)) {
        if (isFunction(client[name])) replaceMethod(client, name, observe(client[name], reporting, read));
      }
    });
    return client;
  },
};

/** An `McpServer` holds a `Server`. */
function handlersOf(value: Json): Map<string, ToolFunction> | undefined {
  const handlers = (isFunction(value.registerTool) ? asObject(value.server) : value)._requestHandlers;
  return handlers instanceof Map ? handlers : undefined;
}

/** The official `McpServer` or `Server`. Neither has a hook for calls that it refuses, so its table of handlers is used. */
export const mcpServer: Adapter = {
  changesOriginal: true,
  recognises: (value) => handlersOf(value) !== undefined,
  wrap(server, _name, wrapping) {
    const handlers = handlersOf(server) as Map<string, ToolFunction>;
    wrapping.inPlace(handlers, (reporting) => observeHandler(handlers, reporting));
    const { executeToolHandler } = server;
    // `McpServer` keeps only the message of what a tool throws.
    if (isFunction(executeToolHandler)) {
      wrapping.inPlace(server, (reporting) => {
        const thrownOnly = {
          begin: (...start: Parameters<Reporting["begin"]>) => reporting.begin(...start),
          options: {},
        };
        const read = (): ToolCall => ({ kind: "detail", tool: "", input: undefined, outcomeOfResult: () => ({}) });
        replaceMethod(server, "executeToolHandler", observe(executeToolHandler, thrownOnly, read));
      });
    }
    return server;
  },
};

/** The handler is wrapped as it is looked up, so it may be set at any time. */
function observeHandler(handlers: Map<string, ToolFunction>, reporting: Reporting): void {
  const lookUp = handlers.get.bind(handlers);
  function read([request, extra]: unknown[]): ToolCall {
    const [{ name, arguments: input }, { sessionId, signal, mcpReq }] = [
      asObject(asObject(request).params),
      asObject(extra),
    ];
    return { ...mcpCall(name, input, signal ?? asObject(mcpReq).signal), threadId: asText(sessionId) };
  }
  replaceMethod(handlers, "get", (method: string) => {
    const handler = lookUp(method);
    return handler && method === "tools/call" ? observe(handler, reporting, read) : handler;
  });
}
