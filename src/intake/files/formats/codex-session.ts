import type { ModelCall } from "../../../events/model-call.ts";
import { iso, SECOND_MS } from "../../../shared/time.ts";
import { asObject, asText, type JsonObject } from "../../json/values.ts";
import { justAfter, timeOf } from "./content.ts";

type Common = Pick<ModelCall, "time" | "sessionId" | "parentSessionId" | "model" | "harnessVersion" | "service">;

interface Meta extends Pick<Common, "sessionId" | "parentSessionId" | "harnessVersion"> {
  startedAt: string | undefined;
}

/**
 * Whose records are being read, and when they happened. A fork starts with a copy of its parent's history, stamped
 * with the moment of the fork. That is given back to the parent and to the start of its turn, or it would look like a burst.
 */
export class CodexSession {
  model: string | undefined;
  folder: string | undefined;
  #own: Meta | undefined;
  #copiedFrom: Meta | undefined;
  #rootId: string | undefined;
  #turnId: string | undefined;
  #time: string | undefined;
  #recordsInTurn = 0;

  /** The same in a fork's copy as in the original, for ids to be made from. */
  get turn(): string {
    return this.#turnId ?? this.#rootId ?? "";
  }

  get isCopy(): boolean {
    return this.#copiedFrom !== undefined;
  }

  get isSubagent(): boolean {
    return (this.#copiedFrom ?? this.#own)?.parentSessionId !== undefined;
  }

  takeMeta(payload: JsonObject): void {
    const spawn = asObject(asObject(asObject(payload.source).subagent).thread_spawn);
    const meta: Meta = {
      sessionId: asText(payload.id),
      parentSessionId: asText(spawn.parent_thread_id) ?? asText(payload.parent_thread_id),
      harnessVersion: asText(payload.cli_version),
      startedAt: timeOf(payload.timestamp),
    };
    this.#own ??= meta;
    this.#time ??= meta.startedAt;
    this.folder ??= asText(payload.cwd);
    if (meta.sessionId !== this.#own.sessionId) this.#copiedFrom = meta;
    if (this.isCopy || this.#rootId === undefined) this.#rootId = meta.sessionId;
  }

  takeTime(timestamp: unknown): void {
    const time = timeOf(timestamp);
    this.#recordsInTurn++;
    // The copy is written in one go, so the first pause ends it.
    if (this.isCopy && Date.parse(time ?? "") - Date.parse(this.#time ?? "") > SECOND_MS) this.#copiedFrom = undefined;
    this.#time = time ?? justAfter(this.#time);
  }

  takeTurn(turnId: string | undefined): void {
    if (turnId !== undefined && turnId !== this.#turnId) this.#recordsInTurn = 0;
    this.#turnId = turnId ?? this.#turnId;
    if (timeInId(turnId) >= Date.parse(this.#own?.startedAt ?? "")) this.#copiedFrom = undefined;
  }

  common(): Common {
    const { startedAt, ...meta } = this.#copiedFrom ?? this.#own ?? { startedAt: undefined };
    const turnStart = timeInId(this.#turnId);
    const copyStart = Number.isNaN(turnStart) ? Date.parse(startedAt ?? "") : turnStart;
    const copiedAt = Number.isNaN(copyStart) ? this.#time : iso(copyStart + this.#recordsInTurn);
    return { ...meta, time: this.isCopy ? copiedAt : this.#time, model: this.model, service: "codex" };
  }
}

/** A version 7 UUID starts with its time in milliseconds. NaN for any other id. */
function timeInId(id = ""): number {
  return /^[0-9a-f]{8}-[0-9a-f]{4}-7/.test(id) ? Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16) : Number.NaN;
}
