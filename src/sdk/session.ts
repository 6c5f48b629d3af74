import type { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { argumentsJson } from "./arguments.ts";
import { describeErrorResult, describeThrown } from "./errors.ts";
import { type EventInput, mergeFields, type SessionFields, type ToolFailure } from "./events.ts";
import type { EventQueue } from "./queue.ts";
import { sizeOf } from "./size.ts";
import { type BeginCall, type ToolFunction, type ToolOptions, wrapTool, wrapTools } from "./wrap-tool.ts";

export interface SessionOptions extends SessionFields {
  /** Made up when absent. Give the same one again to go on with a session after a restart. */
  id?: string | undefined;
}

/** What the sessions of one client share. */
export interface SessionParts {
  queue: EventQueue;
  current: AsyncLocalStorage<Session>;
  sendArguments: boolean;
  nextId(): string;
}

/** One conversation of an agent. Make one with `Toolnines.session`. */
export class Session {
  readonly id: string;
  readonly #parts: SessionParts;
  #fields: SessionFields = {};
  /** The fields as JSON, written once instead of for every tool call. */
  #fieldsJson = "";

  /** @internal */
  constructor(parts: SessionParts, { id = randomUUID(), ...fields }: SessionOptions) {
    this.id = id;
    this.#parts = parts;
    this.update(fields);
  }

  get fields(): Readonly<SessionFields> {
    return this.#fields;
  }

  /** Changes what later events carry, such as the model after a switch. Experiments and labels are added to. */
  update(changes: SessionFields): void {
    this.#guarded(() => {
      const fields = mergeFields(this.#fields, changes);
      this.#fieldsJson = JSON.stringify({ sessionId: this.id, ...fields }).slice(1, -1);
      this.#fields = fields;
    });
  }

  /** A subagent's session, which starts with this one's fields. */
  child({ id, ...fields }: SessionOptions = {}): Session {
    return new Session(this.#parts, { ...mergeFields({ ...this.#fields, parentSessionId: this.id }, fields), id });
  }

  /** Runs the task with this as the session of the tools and the `fetch` that the client itself wrapped. */
  run<Result>(task: () => Result): Result {
    return this.#parts.current.run(this, task);
  }

  /** Queues any event. Its own fields win over the session's. */
  emit(event: EventInput): void {
    this.#guarded(() => {
      const stamp = { id: this.#parts.nextId(), time: new Date().toISOString(), sessionId: this.id };
      this.#parts.queue.add(JSON.stringify(mergeFields({ ...stamp, ...this.#fields }, event as SessionFields)));
    });
  }

  wrapTool<Tool extends ToolFunction>(name: string, tool: Tool, options: ToolOptions = {}): Tool {
    return wrapTool(this.beginCall, name, tool, options);
  }

  /** Takes an object, a Map or a list of tools: functions, or objects with `execute`, `handler` or `run`. */
  wrapTools<Tools extends object>(tools: Tools, options: ToolOptions = {}): Tools {
    return wrapTools(this.beginCall, tools, options);
  }

  /** @internal */
  readonly beginCall: BeginCall = (tool, input, { failureOf = describeErrorResult }) => {
    // Read now: the tool may change its arguments, and the session its model, before the call ends.
    const sentArguments = this.#parts.sendArguments ? argumentsJson(input) : undefined;
    const [fieldsJson, time, startedAt] = [this.#fieldsJson, new Date(), performance.now()];
    let hasEnded = false;
    const end = (error: ToolFailure | undefined, resultSize?: number): void => {
      if (hasEnded) return;
      hasEnded = true;
      const durationMs = Math.round((performance.now() - startedAt) * 1000) / 1000;
      this.#parts.queue.add(
        `{"type":"tool_call","id":"${this.#parts.nextId()}","time":"${time.toISOString()}",${fieldsJson},` +
          `"tool":${JSON.stringify(tool)},"durationMs":${durationMs},` +
          (sentArguments === undefined ? "" : `"arguments":${sentArguments},`) +
          (resultSize === undefined ? "" : `"resultSize":${resultSize},`) +
          (error ? `"status":"error","error":${JSON.stringify(error)}}` : `"status":"ok"}`),
      );
    };
    return {
      returned: (result) => this.#guarded(() => end(failureOf(result), sizeOf(result))),
      threw: (error) => this.#guarded(() => end(describeThrown(error))),
    };
  };

  #guarded(task: () => void): void {
    try {
      task();
    } catch (error) {
      this.#parts.queue.drop(1, `one could not be written (${error instanceof Error ? error.message : "no reason"})`);
    }
  }
}
