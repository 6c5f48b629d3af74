import type { ModelCall } from "../../../events/model-call.ts";
import type { ToolCall } from "../../../events/tool-call.ts";
import { stableId } from "../../../shared/digest.ts";
import { iso } from "../../../shared/time.ts";
import { applyDefaults } from "../defaults.ts";
import type { Context, Observation } from "../observation.ts";
import type { LogRecord } from "../records.ts";

type OwnFields<Event> = Omit<Event, "type" | "time" | "status">;

/** Builds the observations of one log record, which is written when what it tells of has ended. */
export class LogObservations {
  readonly #record: LogRecord;
  readonly #context: Context;
  readonly #turn: string;

  constructor(record: LogRecord, context: Context, turn: string | undefined) {
    this.#record = record;
    // Without a session of its own, a call could not be matched to its model.
    const sessionId = context.sessionId ?? turn;
    this.#context = { ...context, sessionId };
    this.#turn = turn === undefined ? "" : `turn:${turn}`;
  }

  toolCall(call: OwnFields<ToolCall>, more: Partial<Observation> = {}): Observation[] {
    const status = call.error ? "error" : "ok";
    return this.#observation("tool", { type: "tool_call", timeIsEnd: true, status, ...call }, more);
  }

  modelCall(call: OwnFields<ModelCall>, more: Partial<Observation> = {}): Observation[] {
    return this.#observation("model", { type: "model_call", ...call }, more);
  }

  /** For a record that names the model behind a tool call, but is no call itself. */
  modelHint(model: string | undefined, callId: string | undefined): Observation[] {
    if (!model || !callId) return [];
    const place = { traceKey: sessionKey(this.#context), key: `hint:${callId}`, parent: this.#turn };
    return [{ ...place, role: "model", start: this.#record.time, model, references: [callId], isSideRequest: true }];
  }

  #observation(role: "tool" | "model", call: ToolCall | ModelCall, more: Partial<Observation>): Observation[] {
    const { time } = this.#record;
    const id = call.id ?? this.#digest();
    return [
      {
        traceKey: sessionKey(this.#context),
        key: `${role}:${id}:${time}`,
        parent: this.#turn,
        role,
        isAnonymous: call.id === undefined,
        start: time - (call.durationMs ?? 0),
        model: call.model,
        event: applyDefaults(Object.assign(call, { id, time: iso(time) }), this.#context),
        ...more,
      },
    ];
  }

  #digest(): string {
    const { attributes, time } = this.#record;
    const keys = [...attributes.keys()].sort();
    return stableId(time, ...keys.map((key) => attributes.text(key) ?? null));
  }
}

export const sessionKey = ({ service, sessionId }: Context): string => `session:${service}:${sessionId}`;

export const sumOf = (first: number | undefined, ...others: (number | undefined)[]): number | undefined =>
  first === undefined ? undefined : others.reduce<number>((sum, count) => sum + (count ?? 0), first);
