import type { ToolFailure } from "../events.ts";
import type { EventQueue } from "../queue.ts";
import { type Ending, toolCallLine } from "../tool-call-line.ts";
import type { ToolCall } from "./call.ts";
import { Recent } from "./recent.ts";

export interface CallSession {
  id: string;
  /** The session's fields, as the inside of a JSON object. */
  fieldsJson: string;
}

/** Queues the call's event, and returns the way to send it again as a hidden failure. */
export type SendCall = (ending: Ending) => (hiddenError: ToolFailure) => void;

const MAX_NAME_LENGTH = 256;

/** The service refuses an event whose id, session or tool is anything else. */
export const isName = (text: string | undefined): text is string =>
  text !== undefined && text.length <= MAX_NAME_LENGTH && text.trim() !== "";

/** Longer than the first three waits of LangChain's and LangGraph's retries, which are 1, 2 and 4 s at most by default. */
const WAIT_FOR_RETRY_MS = 10_000;
const REMEMBERED_CALLS = 5000;

interface Attempt {
  idJson: string;
  /** True if the attempt's event had not been queued yet, and now never will be. */
  withdraw(): boolean;
}

const IGNORE = (): void => undefined;

/** Gives each call one event, with an id of its own, however many attempts it took. */
export class CallSender {
  readonly #queue: EventQueue;
  readonly #nextId: () => string;
  readonly #usedIds = new Recent<true>(REMEMBERED_CALLS);
  readonly #attempts = new Recent<Attempt>(REMEMBERED_CALLS);

  constructor(queue: EventQueue, nextId: () => string) {
    this.#queue = queue;
    this.#nextId = nextId;
  }

  prepare(session: CallSession, call: ToolCall, argumentsJson: string | undefined): SendCall {
    const { id, attemptKey } = call;
    // A model can write anything in place of a tool's name.
    const tool = call.kind === "function" ? call.tool : call.tool.slice(0, MAX_NAME_LENGTH).trim() || "unknown";
    const started = { tool, time: Date.now(), fieldsJson: session.fieldsJson, argumentsJson };
    const key = attemptKey && `${session.id}\n${tool}\n${attemptKey}`;
    // Looked up at the start: two calls that run at once are no retry, even if the model gave them one id.
    const earlier = key ? this.#attempts.get(key) : undefined;
    return (ending) => {
      if (earlier && !earlier.withdraw()) return IGNORE;
      const idJson = earlier?.idJson ?? this.#idJson(session, id);
      const line = toolCallLine(idJson, started, ending);
      const withdraw = key && ending.error ? this.#queue.hold(line, WAIT_FOR_RETRY_MS) : undefined;
      if (!withdraw) this.#queue.add(line);
      if (key) this.#attempts.set(key, { idJson, withdraw: withdraw ?? (() => false) });
      return (hiddenError) => this.#queue.add(toolCallLine(idJson, started, { ...ending, hiddenError }));
    };
  }

  /** Some models number the calls of each answer from zero, and the service would take the second `call_0` for a resend. */
  #idJson(session: CallSession, id: string | undefined): string {
    const key = isName(id) && !id.startsWith("transcript:") && `${session.id}\n${id}`;
    if (!key || this.#usedIds.get(key)) return `"${this.#nextId()}"`;
    this.#usedIds.set(key, true);
    return JSON.stringify(id);
  }
}
