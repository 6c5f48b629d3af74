import { performance } from "node:perf_hooks";
import { argumentsJson } from "../arguments.ts";
import { describeThrown } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { isObject } from "../exchange/json.ts";
import type { ResultChecker } from "../result-checker.ts";
import { mcpFailure } from "../results/flagged-failure.ts";
import { sizeOf } from "../size.ts";
import { toolStateJson } from "../tool-state.ts";
import { describeAbort, onAbort } from "./abort.ts";
import type { Outcome, RunningCall, ToolCall, Wrapper } from "./call.ts";
import type { CallSender, CallSession, SendCall } from "./call-sender.ts";
import { type CallStack, isSameCall } from "./nesting.ts";

/** What the calls of one client share. */
export interface CallParts {
  stack: CallStack<OpenCall>;
  sender: CallSender;
  results: ResultChecker;
  sendArguments: boolean;
  report(problem: string): void;
  /** Hears what was thrown while an event was being made. */
  lose(cause: unknown): void;
}

interface Failure {
  error: ToolFailure | undefined;
  hiddenError: ToolFailure | undefined;
  stateJson: string | undefined;
}

/** MCP tools, and those modelled on them, report their failures by a flag. */
function errorResult(result: unknown): ToolFailure | undefined {
  return isObject(result) && result.isError === true ? { message: mcpFailure(result) } : undefined;
}

/** A call from its start to its one event. Where several wrappers see it, the outermost sends that. */
export class OpenCall implements RunningCall {
  readonly call: ToolCall;
  readonly wrapper: Wrapper;
  readonly #parts: CallParts;
  readonly #startedAt = performance.now();
  readonly #outer: OpenCall | undefined;
  readonly #send: SendCall | undefined;
  readonly #argumentsLength: number = 0;
  readonly #stopWaiting: (() => void) | undefined;
  /** What the next wrapper inside saw of the latest attempt. A framework may have turned it into text since. */
  #innerFailure: Failure | undefined;
  #hasEnded = false;

  constructor(parts: CallParts, session: CallSession, call: ToolCall, wrapper: Wrapper) {
    this.call = call;
    this.wrapper = wrapper;
    this.#parts = parts;
    const { current, starting } = parts.stack;
    if (starting?.wrapper.isWrappedTwice) this.#outer = starting;
    else if (current && this.#isPartOf(current)) this.#outer = current;
    else if (call.kind !== "detail") {
      // Read now: the tool may change its arguments, and the session its model, before the call ends.
      const sent = parts.sendArguments ? argumentsJson(call.input) : undefined;
      this.#argumentsLength = sent?.length ?? 0;
      // A tool may hand its own context, and with it its id, to another tool.
      const hasOwnId = call.id === undefined || call.id !== current?.call.id;
      this.#send = parts.sender.prepare(session, hasOwnId ? call : { ...call, id: undefined }, sent);
    }
    const { signal } = call;
    if (!(signal instanceof AbortSignal)) return;
    // A framework stops waiting when the signal aborts, and the tool may never end.
    const abort = (): void => this.#end(() => ({ error: describeAbort(signal) }));
    if (signal.aborted) abort();
    else this.#stopWaiting = onAbort(signal, abort);
  }

  /** A tool may go on after its call was cancelled. Otherwise, what a call left running is no part of it. */
  #isPartOf(outer: OpenCall): boolean {
    const { signal } = outer.call;
    return (!outer.#hasEnded || (signal instanceof AbortSignal && signal.aborted)) && isSameCall(outer, this);
  }

  run<Result>(task: () => Result): Result {
    return this.#parts.stack.run(this, task);
  }

  returned(result: unknown): void {
    this.#end(() => this.call.outcomeOfResult?.(result) ?? { result });
    this.#parts.stack.leave(this);
  }

  threw(thrown: unknown): void {
    this.#end(() => this.call.outcomeOfThrown?.(thrown) ?? { error: describeThrown(thrown) });
    this.#parts.stack.leave(this);
  }

  #end(readOutcome: () => Outcome): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#stopWaiting?.();
    try {
      const outcome = readOutcome();
      if (outcome !== "paused") this.#finish(outcome);
    } catch (cause) {
      this.#parts.lose(cause);
    }
  }

  #finish(outcome: Exclude<Outcome, "paused">): void {
    const durationMs = performance.now() - this.#startedAt;
    const failure = this.#failureIn(outcome);
    if (this.#outer) this.#outer.#innerFailure = failure;
    if (!this.#send) return;
    const resultSize = "result" in outcome ? sizeOf(outcome.result) : undefined;
    const correct = this.#send({ durationMs, resultSize, ...failure });
    if (failure || !this.#parts.results.isHolding) return;
    const returned = { tool: this.call.tool, result: outcome.result, arguments: this.call.input };
    this.#parts.results.hold(returned, (resultSize ?? 0) + this.#argumentsLength, correct);
  }

  #failureIn(outcome: Exclude<Outcome, "paused">): Failure | undefined {
    const { results, sendArguments, report } = this.#parts;
    const [{ tool, input }, { failureOf, stateOf }] = [this.call, this.wrapper.options];
    const [inner, result] = [this.#innerFailure, outcome.result];
    const own = outcome.error ?? ("result" in outcome ? failureOf?.(result) || errorResult(result) : undefined);
    // The error that is nearest to the tool says most, unless one further out states its class.
    const error = own?.class ? own : (inner?.error ?? own);
    const hiddenError = error ? undefined : (inner?.hiddenError ?? results.judge({ tool, result, arguments: input }));
    const failure = error ?? hiddenError;
    if (!failure) return undefined;
    const attachesState = stateOf && sendArguments && !inner?.stateJson;
    const stateJson = attachesState
      ? toolStateJson(stateOf, { tool, input, error: failure }, report)
      : inner?.stateJson;
    return { error, hiddenError, stateJson };
  }
}
