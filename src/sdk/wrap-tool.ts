import { types } from "node:util";
import type { ToolFailure } from "./events.ts";
import type { StateOf } from "./tool-state.ts";

export type ToolFunction = (...parameters: never[]) => unknown;

/** What a tool ends with: the value of its promise, or the last that its stream gave. */
export type ResultOf<Tool extends ToolFunction> =
  ReturnType<Tool> extends AsyncGenerator<infer Yielded, infer Returned>
    ? Yielded | Exclude<Returned, void>
    : Awaited<ReturnType<Tool>>;

export interface ToolOptions<Result = unknown> {
  /** For a tool that returns its failures in a form of its own. A result with `isError: true` is one in any case. */
  failureOf?(result: Result): ToolFailure | undefined;
  /** Called when a call has failed, for what it takes to make it fail again. The service redacts and bounds it. */
  stateOf?: StateOf | undefined;
}

/** Neither method throws. */
export interface RunningCall {
  returned(result: unknown): void;
  threw(error: unknown): void;
}

export type BeginCall = (tool: string, input: unknown, options: ToolOptions) => RunningCall;

/** The same function to its callers: the same `this`, result and error, and synchronous if it was. */
export function wrapTool<Tool extends ToolFunction>(
  begin: BeginCall,
  name: string,
  tool: Tool,
  options: ToolOptions,
  owner?: object,
): Tool {
  // A proxy keeps the function's name, length and properties, which some frameworks read.
  return new Proxy(tool, {
    apply(target, self, parameters) {
      // Later parameters are a framework's context, which can hold the whole conversation.
      const call = begin(name, parameters[0], options);
      let result: unknown;
      try {
        result = Reflect.apply(target, owner ?? self, parameters);
      } catch (error) {
        call.threw(error);
        throw error;
      }
      return watch(result, call);
    },
  });
}

function watch(result: unknown, call: RunningCall): unknown {
  // Other thenables are left alone: a query builder runs its query each time that `then` is called.
  if (types.isPromise(result)) return watchPromise(result, call);
  if (types.isGeneratorObject(result) && Symbol.asyncIterator in result) {
    return watchGenerator(result as unknown as AsyncGenerator, call);
  }
  call.returned(result);
  return result;
}

function watchPromise(promise: Promise<unknown>, call: RunningCall): Promise<unknown> {
  // One that carries more than its value, such as a child process, must itself reach the caller.
  if (promise.constructor.name !== "Promise" || Object.keys(promise).length > 0) {
    promise.then(call.returned, call.threw);
    return promise;
  }
  // Handing on the derived promise keeps a rejection that nobody handles an unhandled one.
  return promise.then(
    (result) => {
      call.returned(result);
      return result;
    },
    (error: unknown) => {
      call.threw(error);
      throw error;
    },
  );
}

/** A streaming tool's call ends with its stream, and its result is the last thing that it yielded. */
function watchGenerator(generator: AsyncGenerator, call: RunningCall): AsyncGenerator {
  let last: unknown;
  for (const method of ["next", "return", "throw"] as const) {
    const advance = generator[method].bind(generator) as (value: unknown) => Promise<IteratorResult<unknown>>;
    const value = async (input: unknown): Promise<IteratorResult<unknown>> => {
      try {
        const step = await advance(input);
        if (step.done) call.returned(step.value ?? last);
        last = step.value;
        return step;
      } catch (error) {
        call.threw(error);
        throw error;
      }
    };
    Object.defineProperty(generator, method, { value, configurable: true, writable: true });
  }
  return generator;
}

/** Where the AI SDK and Mastra, the Claude Agent SDK, and Anthropic's tool runner keep a tool's function. */
const FUNCTION_FIELDS = ["execute", "handler", "run"] as const;

/** A copy of a map or a list of tools. A tool is a function, or an object that holds one. */
export function wrapTools<Tools extends object>(begin: BeginCall, tools: Tools, options: ToolOptions): Tools {
  function wrap(name: string, tool: unknown): unknown {
    if (typeof tool === "function") return wrapTool(begin, name, tool as ToolFunction, options, tools);
    if (typeof tool !== "object" || tool === null) return tool;
    const fields = tool as Record<string, unknown>;
    const field = FUNCTION_FIELDS.find((candidate) => typeof fields[candidate] === "function");
    if (!field) return tool;
    const value = wrapTool(begin, name, fields[field] as ToolFunction, options, tool);
    return Object.create(Object.getPrototypeOf(tool), {
      ...Object.getOwnPropertyDescriptors(tool),
      [field]: { value, enumerable: true, writable: true, configurable: true },
    });
  }
  if (Array.isArray(tools)) return tools.map((tool, index) => wrap(tool?.name || `tool ${index}`, tool)) as Tools;
  if (tools instanceof Map) return new Map([...tools].map(([name, tool]) => [name, wrap(name, tool)])) as Tools;
  const entries = [...methodsOf(Object.getPrototypeOf(tools)), ...Object.entries(tools)];
  return Object.fromEntries(entries.map(([name, tool]) => [name, wrap(name, tool)])) as Tools;
}

/** For tools that are the methods of a class. Those of a subclass come last, and so win. */
function methodsOf(prototype: object | null): [string, unknown][] {
  // The end of the chain is Object's own prototype.
  if (!prototype || !Object.getPrototypeOf(prototype)) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name, { value }]) => name !== "constructor" && typeof value === "function")
    .map(([name, { value }]): [string, unknown] => [name, value]);
  return [...methodsOf(Object.getPrototypeOf(prototype)), ...own];
}
