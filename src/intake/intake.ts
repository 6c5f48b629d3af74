import { setImmediate as nextTurn } from "node:timers/promises";
import type { Event } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import { UnavailableError, UserError } from "../shared/errors.ts";
import { inTurns } from "../shared/in-turns.ts";
import type { Clock } from "../shared/time.ts";
import { headsOf, type RowHead, withTimes } from "../store/blocks.ts";
import type { Database } from "../store/database.ts";
import type { Block, RowSink } from "../store/encode-rows.ts";
import { notYetImported, rememberImported } from "../store/import-ledger.ts";
import type { Refusal } from "../store/rows.ts";
import { BODY_TOO_LARGE, type Body, expectedSize, type Packed } from "./body/body.ts";
import { BodyBudget } from "./body/body-budget.ts";
import { wholeBody } from "./body/pieces.ts";
import type { MessageOrigin, Piece } from "./body/read-piece.ts";
import { joinReadings, type Remarks } from "./body/remarks.ts";
import { ClockCorrection, type Sender, type Warning } from "./clock-correction.ts";
import type { Folded } from "./draft/draft-names.ts";
import { draftPieces } from "./draft/draft-pieces.ts";
import { ARRIVAL_INDEXES, type Draft, type DrafterSetup, STATED_CERTAINTY, type Stamp } from "./draft/drafter.ts";
import { Settler, type SettlerParts } from "./draft/settler.ts";
import type { NameLimits } from "./name-limits.ts";
import type { RunTask, TaskRunner } from "./threads/task-runner.ts";

export interface Arrival {
  backfill?: boolean;
  /** 0 to 255. To correct a stored event, send it again with the same session, id and time, and a higher one. */
  certainty?: number;
}

export interface IntakeParts extends SettlerParts {
  db: Database;
  clock: Clock;
  sink: RowSink;
  names: NameLimits;
  runner: TaskRunner;
  /** Gives the new setup if users have asked for their rule files to be read again. */
  changedSetup(): Promise<DrafterSetup | undefined>;
  /** A body of this size waited too long for its turn. */
  onTurnedAway(size: number): void;
}

/** A body for which memory is set aside. */
export interface Turn {
  packed: Packed;
  /** At most, once inflated. */
  size: number;
  receivedAt: number;
  run: RunTask;
}

/** A request's events as rows, ready to store. */
export interface Encoded extends Pick<Draft, "earliest" | "latest" | "formerSessions" | "refusals"> {
  blocks: Block[];
  receivedAt: number;
  folded: Warning[];
}

export interface StoreOptions {
  /** With no sender, the rows' times are taken as they are. */
  sender?: Sender | undefined;
  /** Drops events that were imported before, whatever their time. */
  isImport?: boolean;
}

/** What a sender is told of its events. */
export interface Receipt {
  refusals: Refusal[];
  warnings: Warning[];
  /** Of an import. */
  duplicates?: number;
}

/** A smaller body is read as one piece. */
const MAX_UNCUT_BYTES = 2 ** 20;

/**
 * Events from every source are stored through here. They are drafted into rows on any thread, by code that knows
 * nothing of earlier events, and settled on this one.
 */
export class Intake {
  readonly #parts: IntakeParts;
  readonly #settler: Settler;
  readonly #clocks: ClockCorrection;
  readonly #budget: BodyBudget;
  #arrivals = 0;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
    this.#settler = new Settler(parts);
    this.#clocks = new ClockCorrection(parts.db, parts.warnings);
    this.#budget = new BodyBudget(parts.onTurnedAway);
  }

  /** Whether workers are making rows that will soon be written. */
  get isDrafting(): boolean {
    return this.#parts.runner.pool.isBusy;
  }

  /** Resolves once the events are durable, but for those that it gives. An UnavailableError means: send them again. */
  async accept(events: readonly Event[], arrival: Arrival = {}): Promise<Refusal[]> {
    return (await this.store(this.encode(events, arrival))).refusals;
  }

  /** Makes rows of valid events at once, on this thread. What strangers send goes through `inTurn`. */
  encode(events: readonly Event[], { backfill = false, certainty = STATED_CERTAINTY }: Arrival = {}): Encoded {
    const { runner, names, clock } = this.#parts;
    const stamp = this.#stamp(clock(), backfill, events.length);
    const draftWith = (folded?: Folded): Draft =>
      runner.drafter(stamp, folded, (add) => {
        for (const [index, event] of events.entries()) add(event, index, certainty);
      });
    const first = draftWith();
    const folded = names.admit(first.names, stamp.receivedAt);
    const draft = folded.size > 0 ? draftWith(folded) : first;
    return this.#encoded([draft], this.#settler.settle(draft, stamp.receivedAt), stamp);
  }

  /** Runs `work` once there is memory for the body, before which it is not inflated. */
  async inTurn<Result>(body: Body, work: (turn: Turn) => Promise<Result>): Promise<Result> {
    const { bytes, compression, connection } = body;
    if (bytes.length > LIMITS.bodyBytes) throw new UserError(BODY_TOO_LARGE, 413);
    const receivedAt = this.#parts.clock();
    const attempt = (size: number): Promise<Result> =>
      this.#budget.within(size, () => {
        if (connection?.destroyed) throw new UnavailableError("The sender has gone", 429);
        const packed = { bytes, maxInflatedBytes: compression ? size : undefined };
        return work({ packed, size, receivedAt, run: this.#parts.runner.forRequest(size, connection) });
      });
    const size = expectedSize(body);
    if (!compression || size === LIMITS.bodyBytes) return attempt(size);
    // Several gzip streams in a row state the size of the last alone.
    return attempt(size).catch((error: unknown) => {
      if (error instanceof UserError && error.message === BODY_TOO_LARGE) return attempt(LIMITS.bodyBytes);
      throw error;
    });
  }

  /** Reads JSON Lines, a JSON array or one object. A bad entry is rejected alone. */
  async encodeBody(turn: Turn, options: PieceOptions = {}): Promise<Encoded & Remarks> {
    const { packed, size, run } = turn;
    const isWhole = packed.maxInflatedBytes === undefined && size <= MAX_UNCUT_BYTES;
    const pieces = isWhole ? [wholeBody(packed.bytes)] : await run("cut", packed, size);
    return this.encodePieces(turn, pieces, Math.min(size, LIMITS.eventsPerRequest), options);
  }

  async encodePieces(
    { run, receivedAt }: Turn,
    pieces: readonly Piece[],
    maxRecords: number,
    { backfill = false, origin }: PieceOptions = {},
  ): Promise<Encoded & Remarks> {
    const stamp = this.#stamp(receivedAt, backfill, maxRecords);
    const slices = await draftPieces(run, this.#parts.names, pieces, { stamp, origin });
    const drafts = slices.map(({ draft }) => draft);
    const blocks: Block[] = [];
    for (const draft of drafts) {
      // Settling a slice takes a fraction of the time that drafting it did.
      if (blocks.length > 0) await nextTurn();
      blocks.push(...this.#settler.settle(draft, receivedAt));
      draft.blocks = [];
    }
    return Object.assign(this.#encoded(drafts, blocks, stamp), joinReadings(slices.map(({ reading }) => reading)));
  }

  /** Resolves once the rows are durable, but for those that it names. An UnavailableError means: send them again. */
  async store(encoded: Encoded, { sender, isImport }: StoreOptions = {}): Promise<Receipt> {
    const { receivedAt, refusals, folded } = encoded;
    const isSuspect = sender !== undefined && this.#clocks.mayBeNeeded(encoded, sender, receivedAt);
    if (!isImport && !isSuspect) {
      return { refusals: refusals.concat(await this.write(encoded.blocks)), warnings: folded };
    }

    const { db } = this.#parts;
    const blocks: { block: Block; heads: RowHead[] }[] = [];
    for await (const block of inTurns(encoded.blocks)) blocks.push({ block, heads: headsOf(block) });
    const all = blocks.flatMap(({ heads }) => heads);
    const formerSessions = new Map(encoded.formerSessions);
    const rows = isImport ? await notYetImported(db, all, ({ eventIndex }) => formerSessions.get(eventIndex)) : all;
    const late = isSuspect ? await this.#clocks.correct(rows, sender, receivedAt) : [];

    const times = new Map(rows.map((row) => [row, row.time]));
    const kept: Block[] = [];
    for await (const { block, heads } of inTurns(blocks)) {
      kept.push(withTimes(block, (place) => times.get(heads[place] as RowHead)));
    }
    const refused = await this.write(kept);
    const receipt = { refusals: refusals.concat(refused), warnings: [...late, ...folded] };
    if (!isImport) return receipt;

    const refusedEvents = new Set(refused.map(({ index }) => index));
    const stored = rows.filter(({ eventIndex }) => !refusedEvents.has(eventIndex));
    await rememberImported(db, stored, receivedAt);
    return { ...receipt, duplicates: countEvents(all) - countEvents(rows) };
  }

  write(blocks: readonly Block[]): Promise<Refusal[]> {
    return this.#parts.sink.write(blocks);
  }

  /** Reads again what users have said of error groups, and the rule files if they asked for that. */
  async refresh(): Promise<void> {
    const { groups, runner, changedSetup } = this.#parts;
    await groups.refresh();
    const setup = await changedSetup();
    if (setup) runner.replaceSetup(setup);
  }

  exchangeWarnings(): Promise<void> {
    return this.#parts.warnings.exchange();
  }

  forgetUnusedNames(now: number): Promise<void> {
    return this.#parts.names.forgetUnused(this.#parts.db, now);
  }

  close(): Promise<void> {
    return this.#parts.runner.pool.close();
  }

  /** Arrival indexes are set aside before any work, so that they do not depend on which thread is quicker. */
  #stamp(receivedAt: number, backfill: boolean, maxRecords: number): Stamp {
    const firstArrivalIndex = this.#arrivals + maxRecords < ARRIVAL_INDEXES ? this.#arrivals : 0;
    this.#arrivals = firstArrivalIndex + maxRecords;
    return { receivedAt, backfill, firstArrivalIndex };
  }

  #encoded(drafts: readonly Draft[], blocks: Block[], { receivedAt }: Stamp): Encoded {
    return {
      blocks,
      receivedAt,
      earliest: drafts.reduce((time, { earliest }) => Math.min(time, earliest), Number.POSITIVE_INFINITY),
      latest: drafts.reduce((time, { latest }) => Math.max(time, latest), 0),
      formerSessions: drafts.flatMap(({ formerSessions }) => formerSessions),
      refusals: drafts.flatMap(({ refusals }) => refusals),
      folded: this.#settler.report(drafts),
    };
  }
}

interface PieceOptions {
  backfill?: boolean;
  origin?: MessageOrigin;
}

/** An event may have made several rows. */
const countEvents = (rows: readonly RowHead[]): number => new Set(rows.map(({ eventIndex }) => eventIndex)).size;
