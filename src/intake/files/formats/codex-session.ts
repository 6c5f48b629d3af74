import type { ModelCall } from "../../../events/model-call.ts";
import { portableId } from "../../../model/imported-id.ts";
import { stableId } from "../../../shared/digest.ts";
import { iso, SECOND_MS } from "../../../shared/time.ts";
import { asObject, asText, type JsonObject } from "../../json/values.ts";
import type { IdentitySet } from "../identity-set.ts";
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
  /** Whether this Codex saves an item for every call that it ran. */
  savesItems = false;
  readonly #seen: IdentitySet;
  #own: Meta | undefined;
  #forkedFrom: string | undefined;
  #copiedFrom: Meta | undefined;
  #rootId: string | undefined;
  #turnId: string | undefined;
  #time: string | undefined;
  #recordsInTurn = 0;
  #unnamed = { turn: "", inTurn: 0, inFile: 0 };

  constructor(seen: IdentitySet) {
    this.#seen = seen;
  }

  /** The same in a fork's copy as in the original, for ids to be made from. */
  get turn(): string {
    return this.#turnId ?? this.#copiedFrom?.sessionId ?? this.#rootId ?? "";
  }

  get isFork(): boolean {
    return this.#forkedFrom !== undefined;
  }

  get isCopy(): boolean {
    return this.#copiedFrom !== undefined;
  }

  get isSubagent(): boolean {
    const hasCopiedMeta = this.#rootId !== this.#own?.sessionId;
    return ((hasCopiedMeta && this.#copiedFrom) || this.#own)?.parentSessionId !== undefined;
  }

  takeMeta(payload: JsonObject): void {
    const spawn = asObject(asObject(asObject(payload.source).subagent).thread_spawn);
    const meta: Meta = {
      sessionId: asText(payload.id),
      parentSessionId: asText(spawn.parent_thread_id) ?? asText(payload.parent_thread_id),
      harnessVersion: asText(payload.cli_version),
      startedAt: timeOf(payload.timestamp),
    };
    if (!this.#own) this.#takeOwnMeta(meta, payload);
    this.#time ??= meta.startedAt;
    this.folder ??= asText(payload.cwd);
    if (meta.sessionId === this.#own?.sessionId) return;
    this.#copiedFrom = meta;
    this.#rootId = meta.sessionId;
  }

  #takeOwnMeta(meta: Meta, payload: JsonObject): void {
    this.#own = meta;
    this.#rootId = meta.sessionId;
    this.#forkedFrom = asText(payload.forked_from_id);
    this.savesItems = payload.history_mode === "paginated";
    // With `history_base` a fork points into its parent's file. Otherwise a copy follows, with or without a header.
    if (!this.#forkedFrom || payload.history_base) return;
    const start = timeInId(this.#forkedFrom);
    const startedAt = start < Date.parse(meta.startedAt ?? "") ? iso(start) : undefined;
    this.#copiedFrom = { sessionId: this.#forkedFrom, harnessVersion: meta.harnessVersion, startedAt };
  }

  takeTime(timestamp: unknown): void {
    const time = timeOf(timestamp);
    this.#recordsInTurn++;
    // The copy is written in one go, so the first pause ends it.
    const hasPaused = Date.parse(time ?? "") - Date.parse(this.#time ?? "") > SECOND_MS;
    if (hasPaused && !this.#isBeforeStart(time)) this.#copiedFrom = undefined;
    this.#time = time ?? justAfter(this.#time);
  }

  takeTurn(turnId: string | undefined): void {
    if (turnId !== undefined && turnId !== this.#turnId) this.#recordsInTurn = 0;
    this.#turnId = turnId ?? this.#turnId;
    if (timeInId(turnId) >= Date.parse(this.#own?.startedAt ?? "")) this.#copiedFrom = undefined;
  }

  /** Notes an event by its content, and tells whether the file that this one was forked from had it. */
  wasInParent(...content: readonly string[]): boolean {
    this.#seen.add(this.#own?.sessionId ?? "", ...content);
    return this.#forkedFrom !== undefined && this.#seen.has(this.#forkedFrom, ...content);
  }

  /** For an event with no id of its own. Undefined for a copy of one that has been read. */
  nextId(content: string): string | undefined {
    const turn = this.#turnId ?? this.#rootId ?? "";
    if (this.#unnamed.turn !== turn) Object.assign(this.#unnamed, { turn, inTurn: 0 });
    const id = portableId(stableId(this.turn, this.#unnamed.inTurn++, content));
    return this.wasInParent(`${this.#unnamed.inFile++}`, content) && this.isCopy ? undefined : id;
  }

  common(): Common {
    const { startedAt, ...meta } = this.#copiedFrom ?? this.#own ?? { startedAt: undefined };
    const turnStart = timeInId(this.#turnId);
    const copyStart = Number.isNaN(turnStart) ? Date.parse(startedAt ?? "") : turnStart;
    const copiedAt = Number.isNaN(copyStart) ? this.#time : iso(copyStart + this.#recordsInTurn);
    const isRestamped = this.isCopy && !this.#isBeforeStart(this.#time);
    return { ...meta, time: isRestamped ? copiedAt : this.#time, model: this.model, service: "codex" };
  }

  /** Some versions leave a copy its own times. */
  #isBeforeStart(time: string | undefined): boolean {
    return Date.parse(time ?? "") < Date.parse(this.#own?.startedAt ?? "");
  }
}

/** A version 7 UUID starts with its time in milliseconds. NaN for any other id. */
function timeInId(id = ""): number {
  return /^[0-9a-f]{8}-[0-9a-f]{4}-7/.test(id) ? Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16) : Number.NaN;
}
