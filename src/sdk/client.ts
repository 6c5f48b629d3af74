import { AsyncLocalStorage } from "node:async_hooks";
import { randomBytes } from "node:crypto";
import { type HarnessFields, mergeFields } from "./events.ts";
import { HistoryShortener } from "./exchange/shorten.ts";
import { flushOnExit } from "./exit.ts";
import { EventQueue, type Stats } from "./queue.ts";
import { ResultChecker } from "./result-checker.ts";
import type { ResultRules } from "./results/rules.ts";
import { Session, type SessionOptions, type SessionParts } from "./session.ts";
import type { BeginCall } from "./tools/call.ts";
import { CallSender } from "./tools/call-sender.ts";
import { CallStack } from "./tools/nesting.ts";
import { wrapFunction } from "./tools/observe.ts";
import type { OpenCall } from "./tools/open-call.ts";
import type { ResultOf, ToolFunction, ToolOptions } from "./tools/options.ts";
import { wrapTools } from "./tools/wrap-tools.ts";
import { httpTransport, NO_TRANSPORT } from "./transport.ts";
import { type Fetch, wrapFetch } from "./wrap-fetch.ts";

export interface ToolninesOptions extends HarnessFields {
  /** By default TOOLNINES_URL, or else http://127.0.0.1:4318. */
  url?: string | undefined;
  /** By default TOOLNINES_TOKEN. */
  token?: string | undefined;
  /** False keeps tools' arguments and attached state inside the harness. */
  sendArguments?: boolean | undefined;
  /** Adds to the service's setting of this name: forms of result that are errors, and tools that are not judged. */
  hiddenFailures?: ResultRules | undefined;
  flushIntervalMs?: number | undefined;
  /** In characters of JSON. Events that do not fit are dropped, and counted in `stats`. */
  maxQueueSize?: number | undefined;
  /** Hears of events that are held up or lost, and of tools that cannot be wrapped. By default each kind of problem is one process warning. */
  onProblem?: ((problem: string) => void) | undefined;
}

const DEFAULT_URL = "http://127.0.0.1:4318";
const DEFAULT_FLUSH_TIMEOUT_MS = 10_000;
const MAX_WRAPPING_PROBLEMS = 20;
/** Problems with wrapping come first, and must leave room for those with sending. */
const MAX_WARNINGS = MAX_WRAPPING_PROBLEMS + 10;

/** A harness's connection to the service. Make one for the process. Reporting never throws into the harness. */
export class Toolnines {
  readonly #parts: SessionParts;
  readonly #fields: HarnessFields;
  readonly #outsideAnySession: Session;
  readonly #forgetExit: () => void;

  constructor({
    url = process.env.TOOLNINES_URL || DEFAULT_URL,
    token = process.env.TOOLNINES_TOKEN,
    sendArguments = true,
    hiddenFailures = {},
    flushIntervalMs = 1000,
    maxQueueSize = 16 * 1024 * 1024,
    onProblem = onceEach((problem) => process.emitWarning(problem, "ToolninesWarning"), MAX_WARNINGS),
    ...fields
  }: ToolninesOptions = {}) {
    function report(problem: string): void {
      try {
        onProblem(problem);
      } catch {
        // There is nobody left to tell.
      }
    }
    const results = new ResultChecker(hiddenFailures);
    const onResultRules = (rules: ResultRules): void => results.learn(rules);
    const queue = new EventQueue({
      transport: process.env.TOOLNINES_REPRODUCING ? NO_TRANSPORT : httpTransport(url, token),
      flushIntervalMs,
      maxQueueSize,
      report,
      onResultRules,
    });
    const idPrefix = randomBytes(8).toString("hex");
    let count = 0;
    // Padded, so that events of one millisecond sort in the order that they were made.
    const nextId = (): string => `${idPrefix}-${(count++).toString(36).padStart(7, "0")}`;
    const stack = new CallStack<OpenCall>();
    this.#parts = {
      queue,
      current: new AsyncLocalStorage(),
      histories: new HistoryShortener(),
      results,
      sendArguments,
      stack,
      sender: new CallSender(queue, nextId),
      // A harness may wrap the same tools for every conversation.
      wrapping: {
        changed: new WeakMap(),
        followFunctions: () => stack.followFunctions(),
        report: onceEach(report, MAX_WRAPPING_PROBLEMS),
      },
      nextId,
      report,
      lose: (cause) =>
        queue.drop(1, `one could not be written (${cause instanceof Error ? cause.message : "no reason"})`),
    };
    this.#fields = fields;
    this.#outsideAnySession = this.session();
    this.#forgetExit = flushOnExit(queue);
  }

  session({ id, ...fields }: SessionOptions = {}): Session {
    return new Session(this.#parts, { ...mergeFields(this.#fields, fields), id });
  }

  /** The session whose `run` this is called in. Outside any, one session that lasts as long as the client. */
  get currentSession(): Session {
    return this.#parts.current.getStore() ?? this.#outsideAnySession;
  }

  /** For a tool that sessions share: each call belongs to the current session. */
  wrapTool<Tool extends ToolFunction>(name: string, tool: Tool, options: ToolOptions<ResultOf<Tool>> = {}): Tool {
    return wrapFunction(name, tool, { begin: this.#beginCall, options });
  }

  /** For tools that sessions share: each call belongs to the current session, or outside any to its framework's thread. */
  wrapTools<Tools extends object>(tools: Tools, options: ToolOptions = {}): Tools {
    return wrapTools(tools, { begin: this.#beginCall, options }, this.#parts.wrapping);
  }

  /** As a session's method of this name, for the current session. */
  readonly reportRefusedCalls = (step: object): void => this.currentSession.reportRefusedCalls(step);

  /** For a model client that sessions share: each call belongs to the current session. */
  wrapFetch(inner?: Fetch): Fetch {
    return wrapFetch(() => this.currentSession.beginExchange(), inner);
  }

  readonly #beginCall: BeginCall = (call, wrapper) =>
    (this.#parts.current.getStore()?.beginCall ?? this.#outsideAnySession.beginCallInThread)(call, wrapper);

  get stats(): Stats {
    return this.#parts.queue.stats;
  }

  /** Sends what is queued, and tells whether the queue emptied in time. */
  flush(timeoutMs = DEFAULT_FLUSH_TIMEOUT_MS): Promise<boolean> {
    return this.#parts.queue.flush(timeoutMs);
  }

  /** Flushes, drops what is left, and lets go of the process's exit events. */
  async close(timeoutMs = DEFAULT_FLUSH_TIMEOUT_MS): Promise<Stats> {
    await this.flush(timeoutMs);
    this.#parts.queue.abandon();
    this.#forgetExit();
    return this.stats;
  }
}

function onceEach(tell: (problem: string) => void, limit: number): (problem: string) => void {
  const seen = new Set<string>();
  return (problem) => {
    if (seen.has(problem) || seen.size >= limit) return;
    seen.add(problem);
    tell(problem);
  };
}
