import type { ToolFailure } from "../events.ts";
import type { StateOf } from "../tool-state.ts";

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
