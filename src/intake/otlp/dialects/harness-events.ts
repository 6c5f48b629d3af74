import type { ModelCall } from "../../../events/model-call.ts";
import type { ToolCall } from "../../../events/tool-call.ts";
import { stableId } from "../../../shared/digest.ts";
import { iso } from "../../../shared/time.ts";
import { fillIn } from "../fill-in.ts";
import type { LogRecord } from "../records.ts";
import type { Context, Sighting } from "../sighting.ts";

type OwnFields<Event> = Omit<Event, "type" | "time" | "status">;

/** Builds the sightings of one log record, which is written when what it tells of has ended. */
export class LogSightings {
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

  toolCall(call: OwnFields<ToolCall>, more: Partial<Sighting> = {}): Sighting[] {
    const status = call.error ? "error" : "ok";
    return this.#sighting("tool", { type: "tool_call", status, ...call }, more);
  }

  modelCall(call: OwnFields<ModelCall>, more: Partial<Sighting> = {}): Sighting[] {
    return this.#sighting("model", { type: "model_call", ...call }, more);
  }

  /** For a record that names the model behind a tool call, but is no call itself. */
  modelHint(model: string | undefined, callId: string | undefined): Sighting[] {
    if (!model || !callId) return [];
    const place = { thread: sessionThread(this.#context), key: `hint:${callId}`, parent: this.#turn };
    return [{ ...place, role: "model", start: this.#record.time, model, references: [callId], isSideRequest: true }];
  }

  #sighting(role: "tool" | "model", call: ToolCall | ModelCall, more: Partial<Sighting>): Sighting[] {
    const { time } = this.#record;
    const id = call.id ?? this.#digest();
    return [
      {
        thread: sessionThread(this.#context),
        key: `${role}:${id}:${time}`,
        parent: this.#turn,
        role,
        isAnonymous: call.id === undefined,
        start: time - (call.durationMs ?? 0),
        model: call.model,
        event: fillIn(Object.assign(call, { id, time: iso(time) }), this.#context),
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

export const sessionThread = ({ service, sessionId }: Context): string => `session:${service}:${sessionId}`;

export const sumOf = (first: number | undefined, ...others: (number | undefined)[]): number | undefined =>
  first === undefined ? undefined : others.reduce<number>((sum, count) => sum + (count ?? 0), first);
