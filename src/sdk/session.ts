import type { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import { assignVariant, type Variants } from "./assign-variant.ts";
import { type CodeEdit, digestChange } from "./code-change.ts";
import {
  type EvalResult,
  type EventInput,
  mergeFields,
  type SessionFields,
  type ToolFailure,
  type UserMessage,
} from "./events.ts";
import { extraCallFields } from "./exchange/extra-calls.ts";
import { asObject, asObjects, asText } from "./exchange/json.ts";
import { type Exchange, type ReducedExchange, reduceExchange } from "./exchange/reduce.ts";
import type { HistoryShortener } from "./exchange/shorten.ts";
import { refusedCallsIn } from "./frameworks/refused-calls.ts";
import type { EventQueue } from "./queue.ts";
import { sizeOf } from "./size.ts";
import { type BeginCall, reportRefusal } from "./tools/call.ts";
import { type CallSession, isName } from "./tools/call-sender.ts";
import { wrapFunction } from "./tools/observe.ts";
import { type CallParts, OpenCall } from "./tools/open-call.ts";
import type { ResultOf, ToolFunction, ToolOptions } from "./tools/options.ts";
import { type WrappingParts, wrapTools } from "./tools/wrap-tools.ts";
import { type BeginExchange, type Fetch, wrapFetch } from "./wrap-fetch.ts";

export interface SessionOptions extends SessionFields {
  /** Made up when absent. Give the same one again to go on with a session after a restart. */
  id?: string | undefined;
}

/** @internal What the sessions of one client share. */
export interface SessionParts extends CallParts {
  queue: EventQueue;
  current: AsyncLocalStorage<Session>;
  histories: HistoryShortener;
  wrapping: WrappingParts;
  nextId(): string;
}

function forCalls(id: string, fields: SessionFields): CallSession {
  return { id, fieldsJson: JSON.stringify({ sessionId: id, ...fields }).slice(1, -1) };
}

/** One conversation of an agent. Make one with `Toolnines.session`. */
export class Session {
  readonly id: string;
  readonly #parts: SessionParts;
  #fields: SessionFields = {};
  /** The fields as JSON, written once instead of for every tool call. */
  #forCalls: CallSession;
  /** Until the harness names the model, it is taken from the model calls. */
  #followsModel = true;

  /** @internal */
  constructor(parts: SessionParts, { id = randomUUID(), ...fields }: SessionOptions) {
    this.id = id;
    this.#parts = parts;
    this.#forCalls = forCalls(id, {});
    this.update(fields);
  }

  /** Changes what later events carry, such as the model after a switch. Experiments and labels are added to. */
  update(changes: SessionFields): void {
    this.#guarded(() => {
      this.#setFields(changes);
      if (changes.model !== undefined) this.#followsModel = false;
    });
  }

  /** A subagent's session, which starts with this one's fields. */
  child({ id, ...fields }: SessionOptions = {}): Session {
    const model = this.#followsModel ? undefined : this.#fields.model;
    // The service follows one link only, so a subagent's own subagents name the conversation too.
    const inherited = { ...this.#fields, model, parentSessionId: this.#fields.parentSessionId ?? this.id };
    return new Session(this.#parts, { ...mergeFields(inherited, fields), id });
  }

  /** Runs the task with this as the session of the tools and the `fetch` that the client itself wrapped. */
  run<Result>(task: () => Result): Result {
    return this.#parts.current.run(this, task);
  }

  /** Queues any event. Its own fields win over the session's. A call's `result` is judged here, as a wrapped tool's is. */
  emit(event: EventInput): void {
    this.#guarded(() => {
      const stamp = { id: this.#parts.nextId(), time: new Date().toISOString(), sessionId: this.id };
      const { queue, results, sendArguments } = this.#parts;
      const { result, ...own } = event;
      const withheld = sendArguments ? undefined : { arguments: undefined, toolState: undefined };
      const fields = { ...mergeFields({ ...stamp, ...this.#fields }, own as SessionFields), ...withheld };
      // The result of a call that failed is its error, which may leave the process.
      if (result === undefined || own.type !== "tool_call" || own.status === "error") {
        return queue.add(JSON.stringify({ ...fields, result }));
      }
      const [returned, resultSize] = [{ tool: `${own.tool}`, result, arguments: own.arguments }, sizeOf(result)];
      const send = (hiddenError: ToolFailure | undefined): void =>
        queue.add(JSON.stringify({ resultSize, hiddenError, ...fields }));
      const hiddenError = results.judge(returned);
      send(hiddenError);
      if (!hiddenError) results.hold(returned, resultSize + sizeOf(own.arguments), send);
    });
  }

  /** The variant that this session's user gets, or else the session. Later events carry it. */
  variant<Name extends string = "control" | "treatment">(experiment: string, variants?: Variants<Name>): Name {
    const variant = assignVariant(experiment, this.#fields.userId || this.#fields.parentSessionId || this.id, variants);
    this.update({ experiments: { [experiment]: variant } });
    return variant;
  }

  userMessage(message: UserMessage): void {
    this.emit({ type: "user_message", ...message });
  }

  /** Reports the lines that an edit added, as digests, for Keep Rate. */
  codeChange(edit: CodeEdit): void {
    this.#guarded(() => {
      const change = digestChange(edit);
      if (change.files.length > 0) this.emit({ ...change });
    });
  }

  evalResult(result: EvalResult): void {
    this.emit({ type: "eval_result", ...result });
  }

  /** Reports a model call that did not go through `wrapFetch`. Only sizes and digests leave the process. */
  modelExchange({ durationMs, ...exchange }: Exchange & { durationMs?: number | undefined }): void {
    this.#guarded(() => {
      this.#follow(exchange);
      this.emitReduced(reduceExchange(exchange), new Date(Date.now() - (durationMs ?? 0)), durationMs);
    });
  }

  /** A `fetch` for a model's client. It reports each model call, and passes everything on unchanged. */
  wrapFetch(inner?: Fetch): Fetch {
    return wrapFetch(this.beginExchange, inner);
  }

  wrapTool<Tool extends ToolFunction>(name: string, tool: Tool, options: ToolOptions<ResultOf<Tool>> = {}): Tool {
    return wrapFunction(name, tool, { begin: this.beginCall, options });
  }

  /** Takes an object, a Map or a list of tools, or a toolkit, a ToolNode, an agent, or an MCP client or server. */
  wrapTools<Tools extends object>(tools: Tools, options: ToolOptions = {}): Tools {
    return wrapTools(tools, { begin: this.beginCall, options }, this.#parts.wrapping);
  }

  /** Reports the calls that reached no tool. Takes a step of the AI SDK or Mastra, or a run's result in OpenAI Agents. */
  readonly reportRefusedCalls = (step: object): void => {
    this.#guarded(() => {
      const refused = refusedCallsIn(asObject(step));
      if (!refused) this.#parts.wrapping.report("reportRefusedCalls was given neither a step nor the result of a run");
      for (const [call, error] of refused ?? []) reportRefusal({ begin: this.beginCall, options: {} }, call, error);
    });
  };

  /** @internal */
  readonly beginCall: BeginCall = (call, wrapper) => new OpenCall(this.#parts, this.#forCalls, call, wrapper);

  /** @internal As `beginCall`, but a call that names a thread has that as its session. */
  readonly beginCallInThread: BeginCall = (call, wrapper) => {
    const id = call.threadId;
    if (!isName(id)) return this.beginCall(call, wrapper);
    return new OpenCall(this.#parts, forCalls(id, this.#fields), call, wrapper);
  };

  /** @internal */
  readonly beginExchange: BeginExchange = () => {
    const [time, startedAt] = [new Date(), performance.now()];
    let asked: Exchange | undefined;
    return {
      asked: (exchange) => {
        asked = exchange;
        // Now, because a streaming harness starts a tool before the response has ended.
        this.#guarded(() => this.#follow(exchange));
      },
      ended: (readResponse) => {
        const durationMs = Math.round(performance.now() - startedAt);
        this.#parts.queue.later(() =>
          this.#guarded(() => {
            if (asked) this.emitReduced(reduceExchange({ ...asked, response: readResponse() }), time, durationMs);
          }),
        );
      },
    };
  };

  /** The tools that run next are called by this model, unless it was offered none, as for a title or a summary. */
  #follow({ request, model }: Exchange): void {
    const body = asObject(request);
    if (this.#followsModel && asObjects(body.tools).length > 0) this.#setFields({ model: asText(body.model) ?? model });
  }

  /** @internal */
  emitReduced({ extraCalls, ...call }: ReducedExchange, time: Date, durationMs: number | undefined): void {
    const id = this.#parts.nextId();
    const digests = this.#parts.histories.shorten(this.id, id, call.digests);
    this.emit({ type: "model_call", id, time: time.toISOString(), durationMs, ...call, digests });
    for (const extra of extraCallFields({ id, model: call.model }, extraCalls)) {
      this.emit({ type: "model_call", time: time.toISOString(), ...extra });
    }
  }

  #setFields(changes: SessionFields): void {
    const fields = mergeFields(this.#fields, changes);
    this.#forCalls = forCalls(this.id, fields);
    this.#fields = fields;
  }

  #guarded(task: () => void): void {
    try {
      task();
    } catch (error) {
      this.#parts.lose(error);
    }
  }
}
