import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";
import { asObject } from "../exchange/json.ts";
import type { ToolCall, Wrapper } from "./call.ts";

export interface WrappedCall {
  call: ToolCall;
  wrapper: Wrapper;
}

/** Whether a call made inside another is that same call, seen by a second wrapper. */
export function isSameCall(outer: WrappedCall, { call, wrapper }: WrappedCall): boolean {
  if (call.kind === "detail") return true;
  // A tool that calls itself.
  if (wrapper === outer.wrapper) return false;
  const { id, tool, input } = outer.call;
  // A subagent's calls have ids of their own.
  if (id !== undefined && call.id !== undefined && id !== call.id) return false;
  if (tool === call.tool) return true;
  if (call.kind !== "mcp") return false;
  // Adapters put the server's name before the tool's, or rename the tool and pass its arguments on.
  const isPrefixed = `_${inWords(tool)}`.endsWith(`_${inWords(call.tool)}`);
  return isPrefixed || (Object.keys(asObject(input)).length > 0 && isDeepStrictEqual(input, call.input));
}

const inWords = (name: string): string => name.replace(/[^\p{L}\p{N}]/gu, "_");

/** Knows inside which call the code now runs. */
export class CallStack<Call extends WrappedCall> {
  readonly #awaited = new AsyncLocalStorage<Call>();
  #starting: Call | undefined;
  readonly #followed = new WeakSet<Call>();
  #followedCount = 0;
  #followsFunctions = false;

  /** Before Node 24, following a call past an `await` slows every promise in the process, so for plain functions it is off until needed. */
  followFunctions(): void {
    this.#followsFunctions = true;
  }

  /** The call whose code has not yet reached its first `await`. */
  get starting(): Call | undefined {
    return this.#starting;
  }

  get current(): Call | undefined {
    return this.#starting ?? this.#awaited.getStore();
  }

  run<Result>(call: Call, task: () => Result): Result {
    const before = this.#starting;
    this.#starting = call;
    try {
      if (call.call.kind === "function" && !this.#followsFunctions) return task();
      if (!this.#followed.has(call)) this.#followedCount++;
      this.#followed.add(call);
      return this.#awaited.run(call, task);
    } finally {
      this.#starting = before;
    }
  }

  /** The call's code has ended. After the last one, the process's promises run at full speed again. */
  leave(call: Call): void {
    if (!this.#followed.delete(call) || --this.#followedCount > 0) return;
    // A tool that its framework gave up on may still make its MCP call.
    if (!this.#followsFunctions) this.#awaited.disable();
  }
}
