import type { ToolFailure } from "../events.ts";
import type { ToolOptions } from "./options.ts";

/** A paused call waits for a person. It runs again afterwards, and counts then. */
export type Outcome = { result?: unknown; error?: ToolFailure | undefined } | "paused";

/** One call, as read from the parameters that a framework passed. */
export interface ToolCall {
  tool: string;
  input: unknown;
  /** A plain function's call is `function`. A `detail` only says how the call around it ended. */
  kind: "function" | "framework" | "mcp" | "detail";
  /** The framework's id for the call. */
  id?: string | undefined;
  /** The framework's id for the conversation. */
  threadId?: string | undefined;
  signal?: unknown;
  /** The same for every attempt at this call, where the framework may make several. */
  attemptKey?: string | undefined;
  outcomeOfResult?(result: unknown): Outcome;
  outcomeOfThrown?(thrown: unknown): Outcome;
  /** Starts the tool, for a framework that needs more than a plain call. */
  start?(tool: () => unknown): unknown;
}

export interface Wrapper {
  options: ToolOptions;
  /** What it wraps is a wrapper too. */
  isWrappedTwice?: boolean;
}

/** Only `run` throws, and then what its task threw. */
export interface RunningCall {
  /** A wrapped call that the task makes can tell that it is inside this one. */
  run<Result>(task: () => Result): Result;
  returned(result: unknown): void;
  threw(thrown: unknown): void;
}

export type BeginCall = (call: ToolCall, wrapper: Wrapper) => RunningCall;

/** Where the calls of wrapped tools go. */
export interface Reporting {
  begin: BeginCall;
  options: ToolOptions;
}

/** Reports a call that was refused, so that no tool ran. */
export function reportRefusal({ begin, options }: Reporting, call: Omit<ToolCall, "kind">, error: ToolFailure): void {
  begin({ ...call, kind: "framework", outcomeOfResult: () => ({ error }) }, { options }).returned(undefined);
}
