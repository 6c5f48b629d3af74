import { types } from "node:util";
import type { Reporting, RunningCall, ToolCall } from "./call.ts";
import type { ToolFunction } from "./options.ts";

/** Undefined for parameters that are no tool call. */
export type ReadCall = (parameters: unknown[]) => ToolCall | undefined;

const wrappers = new WeakSet<object>();

/** The same function to its callers: the same `this`, result and error, and synchronous if it was. */
export function observe<Tool extends ToolFunction>(
  tool: Tool,
  reporting: Reporting,
  read: ReadCall,
  owner?: object,
): Tool {
  const wrapper = {
    isWrappedTwice: wrappers.has(tool),
    get options() {
      return reporting.options;
    },
  };
  // A proxy keeps the function's name, length and properties, which some frameworks read.
  const wrapped = new Proxy(tool, {
    apply(target, self, parameters) {
      const apply = (): unknown => Reflect.apply(target, owner ?? self, parameters);
      const call = readSafely(read, parameters);
      if (!call) return apply();
      const running = reporting.begin(call, wrapper);
      let result: unknown;
      try {
        result = running.run(call.start ? () => call.start?.(apply) : apply);
      } catch (error) {
        running.threw(error);
        throw error;
      }
      return watch(result, running);
    },
  });
  wrappers.add(wrapped);
  return wrapped;
}

export function wrapFunction<Tool extends ToolFunction>(
  name: string,
  tool: Tool,
  reporting: Reporting,
  owner?: object,
): Tool {
  // Later parameters are a framework's context, which can hold the whole conversation.
  return observe(tool, reporting, (parameters) => ({ kind: "function", tool: name, input: parameters[0] }), owner);
}

function readSafely(read: ReadCall, parameters: unknown[]): ToolCall | undefined {
  try {
    return read(parameters);
  } catch {
    // Parameters that cannot be read are for the tool itself to refuse.
    return undefined;
  }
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
  const isPlain = promise.constructor === Promise || promise.constructor.name === "Promise";
  // One that carries more than its value, such as a child process, must itself reach the caller.
  if (!isPlain || Object.keys(promise).length > 0) {
    promise.then(
      (result) => call.returned(result),
      (error) => call.threw(error),
    );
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
        const step = await call.run(() => advance(input));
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
