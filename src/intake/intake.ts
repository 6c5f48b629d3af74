import { randomUUID } from "node:crypto";
import { DEFAULT_SCOPE, UNKNOWN_MODEL } from "../events/common.ts";
import type { Event } from "../events/event.ts";
import { type NameKind, OTHER, warningText } from "../model/intake-warning.ts";
import { HistoryShortener } from "../sdk/exchange/shorten.ts";
import { messageOf } from "../shared/errors.ts";
import { memo } from "../shared/memo.ts";
import { type Clock, DAY_MS } from "../shared/time.ts";
import { notYetImported, rememberImported } from "../store/import-ledger.ts";
import { namesInUse } from "../store/names.ts";
import type { SetAside } from "../store/refused-events.ts";
import type { CommonColumns, Refusal, Row, RowSink } from "../store/rows.ts";
import { ClockCorrection, type Sender, type Warning } from "./clock-correction.ts";
import { deployRow } from "./deploy-row.ts";
import type { Identifiers } from "./identifiers.ts";
import type { IntakeWarnings } from "./intake-warnings.ts";
import { modelCallRow, modelCallsOf } from "./model-call-row.ts";
import { createNameLimits, type NameLimit } from "./name-limits.ts";
import { outcomeRow } from "./outcome-row.ts";
import { createSecretKeyTest } from "./redact.ts";
import type { RowParts } from "./row-parts.ts";
import { isSecretUnder } from "./secrets/fields.ts";
import { REDACTED } from "./secrets.ts";
import type { ToolCallRows } from "./tool-call-row.ts";

/** An event that a harness stated itself. One that was pieced together from telemetry ranks below it. */
export const STATED_CERTAINTY = 200;

export interface Arrival {
  backfill?: boolean;
  /** 0 to 255. To correct a stored event, send it again with the same session, id and time, and a higher one. */
  certainty?: number;
}

export interface IntakeParts extends RowParts {
  clock: Clock;
  sink: RowSink;
  setAside: SetAside;
  identifiers: Identifiers;
  toolCalls: ToolCallRows;
  warnings: IntakeWarnings;
}

/** What a sender is told of its events. */
export interface Receipt {
  refusals: Refusal[];
  warnings: Warning[];
}

/** A week, so that a tool that rests over the weekend keeps its place. */
const NAME_KEPT_MS = 7 * DAY_MS;

/** In characters. Names recur from event to event, so each is worked out once. */
const REMEMBERED_NAMES = 2_000_000;

const NO_LABELS: Record<string, string> = Object.freeze({});

/** Valid events from every source are redacted, classified and stored here. */
export class Intake {
  readonly #parts: IntakeParts;
  readonly #redactName: (name: string) => string;
  readonly #histories = new HistoryShortener();
  readonly #isSecretKey: (key: string) => boolean;
  readonly #limits: Record<NameKind, NameLimit>;
  readonly #clocks: ClockCorrection;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
    const [names, keys] = [memo<string>(REMEMBERED_NAMES), memo<boolean>(REMEMBERED_NAMES)];
    const isSecretKey = createSecretKeyTest(parts.config);
    this.#redactName = (name) => names(name, parts.redact);
    this.#isSecretKey = (key) => keys(key, isSecretKey);
    this.#limits = createNameLimits(parts.config.distinctNames);
    this.#clocks = new ClockCorrection(parts.store.db, parts.warnings);
  }

  /** Resolves once the events are durable, but for those that it gives. An UnavailableError means: send them again. */
  accept(events: readonly Event[], arrival: Arrival = {}): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    return this.write(this.toRows(events, arrival, refusals)).then((more) => refusals.concat(more));
  }

  /** As `accept`, for live events whose sender's clock may be wrong. */
  acceptFrom(sender: Sender, events: readonly Event[]): Promise<Receipt> {
    const failures: Refusal[] = [];
    return this.writeFrom(sender, this.toRows(events, {}, failures)).then(({ refusals, warnings }) => ({
      refusals: failures.concat(refusals),
      warnings,
    }));
  }

  /** As `accept`, but events that were imported before are dropped, whatever their time. */
  async import(events: readonly Event[], arrival: Arrival, sender?: Sender): Promise<Receipt & { duplicates: number }> {
    const { db } = this.#parts.store;
    const failures: Refusal[] = [];
    const rows = await notYetImported(db, this.toRows(events, arrival, failures), ({ common }) => {
      const former = events[common.eventIndex ?? -1]?.formerSessionId;
      return former && this.#parts.identifiers.session(former);
    });
    const { refusals, warnings } = await this.writeFrom(arrival.backfill ? undefined : sender, rows);
    const refused = new Set<number | undefined>(refusals.map(({ index }) => index));
    await rememberImported(
      db,
      rows.filter(({ common }) => !refused.has(common.eventIndex)),
    );
    const fresh = new Set(rows.map(({ common }) => common.eventIndex));
    return { refusals: failures.concat(refusals), warnings, duplicates: events.length - failures.length - fresh.size };
  }

  write(rows: readonly Row[]): Promise<Refusal[]> {
    return this.#parts.sink.write(rows);
  }

  /** With no sender, the rows' times are taken as they are. */
  writeFrom(sender: Sender | undefined, rows: readonly Row[]): Promise<Receipt> {
    const now = this.#parts.clock();
    const folded = this.#foldedIn(rows);
    // Not awaited, so that the rows can be collected while their bytes wait.
    if (!sender || !this.#clocks.mayBeNeeded(rows, sender, now)) return withWarnings(this.write(rows), folded);
    return this.#clocks.correct(rows, sender, now).then((late) => withWarnings(this.write(rows), [...late, ...folded]));
  }

  #foldedIn(rows: readonly Row[]): Warning[] {
    return this.#parts.warnings.folded().flatMap((warning) => {
      const { field } = warning;
      const first = rows.find((row) => (field === "tool" ? "tool" in row && row.tool : row.common[field]) === OTHER);
      return first ? [{ index: first.common.eventIndex ?? 0, reason: warningText(warning) }] : [];
    });
  }

  /** An event that cannot be made into rows is added to `refusals`. */
  toRows(events: readonly Event[], arrival: Arrival = {}, refusals: Refusal[] = []): Row[] {
    const { backfill = false, certainty = STATED_CERTAINTY } = arrival;
    const { clock, redact, setAside } = this.#parts;
    const stamp = { backfill, certainty, receivedAt: clock() };
    const failures: Refusal[] = [];
    const rows = events.flatMap((event, index) => {
      try {
        if (event.type !== "model_exchange") return this.#toRow(event, this.#commonColumns(event, stamp, index));
        return modelCallsOf(event).map((call) => this.#toRow(call, this.#commonColumns(call, stamp, index)));
      } catch (error) {
        // Nothing here does I/O, so this event would fail the same way for ever.
        failures.push({ index, reason: `toolnines failed on it: ${redact(messageOf(error))}` });
        return [];
      }
    });
    for (const failure of failures) refusals.push(failure);
    // With no rows to keep, this only counts and logs.
    void setAside(failures);
    return rows;
  }

  #toRow(event: Exclude<Event, { type: "model_exchange" }>, common: CommonColumns): Row {
    switch (event.type) {
      case "tool_call": {
        const tool = this.#admit("tool", event.tool, event.status === "error");
        const row = this.#parts.toolCalls.toRow(tool === event.tool ? event : { ...event, tool }, common);
        // The SDK sends a call again when the service's own shapes show that it failed. That copy must win.
        if (row.failure?.hidden && common.certainty === STATED_CERTAINTY) row.common.certainty++;
        return row;
      }
      case "model_call":
        return modelCallRow(event, common, this.#redactName, this.#histories);
      case "deploy":
        return deployRow(event, common, this.#parts.redact);
      default:
        return outcomeRow(event, common, this.#parts);
    }
  }

  /** Reads again what users have said of error groups. */
  refresh(): Promise<void> {
    return this.#parts.toolCalls.refresh();
  }

  exchangeWarnings(): Promise<void> {
    return this.#parts.warnings.exchange();
  }

  /** Gives the room of names that have gone out of use to new ones. */
  async forgetUnusedNames(now: number): Promise<void> {
    const { store, config } = this.#parts;
    for (const kind of Object.keys(this.#limits) as NameKind[]) {
      this.#limits[kind].keepOnly(await namesInUse(store.db, kind, now - NAME_KEPT_MS, config.distinctNames[kind]));
    }
  }

  #commonColumns(
    event: Event,
    arrival: Pick<CommonColumns, "backfill" | "certainty" | "receivedAt">,
    eventIndex: number,
  ): CommonColumns {
    const { identifiers } = this.#parts;
    const id = event.id === undefined ? randomUUID() : identifiers.event(event.id);
    return {
      time: event.time === undefined ? arrival.receivedAt : Date.parse(event.time),
      sessionId: event.sessionId === undefined ? `event:${id}` : identifiers.session(event.sessionId),
      id,
      parentSessionId: event.parentSessionId === undefined ? "" : identifiers.session(event.parentSessionId),
      userHash: event.userId === undefined ? "" : identifiers.user(event.userId),
      service: this.#name("service", event.service, DEFAULT_SCOPE),
      environment: this.#name("environment", event.environment, DEFAULT_SCOPE),
      model: this.#name("model", event.model, UNKNOWN_MODEL),
      harnessVersion: this.#name("harnessVersion", event.harnessVersion, ""),
      experiments: this.#labels(event.experiments),
      labels: this.#labels(event.labels),
      backfill: arrival.backfill,
      certainty: arrival.certainty,
      receivedAt: arrival.receivedAt,
      eventIndex,
    };
  }

  #name(kind: NameKind, name: string | undefined, absent: string): string {
    return name === undefined ? absent : this.#admit(kind, name);
  }

  #admit(kind: NameKind, name: string, onFailure = false): string {
    const admitted = this.#limits[kind].admit(this.#redactName(name), onFailure);
    if (admitted === OTHER && name !== OTHER) this.#parts.warnings.noteFolded(kind);
    return admitted;
  }

  #labels(labels: Record<string, string> | undefined): Record<string, string> {
    if (labels === undefined) return NO_LABELS;
    const redacted: Record<string, string> = {};
    for (const key in labels) {
      const value = labels[key] ?? "";
      const isSecret = this.#isSecretKey(key) || isSecretUnder(key, value);
      redacted[this.#redactName(key)] = isSecret ? REDACTED : this.#redactName(value);
    }
    return redacted;
  }
}

function withWarnings(writing: Promise<Refusal[]>, warnings: Warning[]): Promise<Receipt> {
  return writing.then((refusals) => ({ refusals, warnings }));
}
