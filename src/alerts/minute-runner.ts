import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type EngineState,
  learnedHabits,
  type NamedDetector,
  newEngineState,
  openProblems,
  openProvisionally,
  settle,
} from "../detect/engine.ts";
import type { ScopedProblem } from "../detect/problem.ts";
import type { CommonSettings } from "../detect/settings.ts";
import type { LearnedHabits } from "../model/habit.ts";
import { ceilTo, floorTo, HOUR_MS, iso, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { listBusyHours, readTraffic } from "../store/traffic.ts";
import { type Checkpoint, fromCheckpoint, toCheckpoint } from "./checkpoint.ts";
import type { AlertKind } from "./kind.ts";
import { KINDS } from "./kinds/index.ts";

export const MINUTE_KINDS = KINDS.filter((kind): kind is AlertKind & NamedDetector => "step" in kind.detector);

/** Enough for a query's fixed cost not to show, and few enough to keep memory flat. */
const CALLS_PER_READ = 200_000;

/**
 * Feeds the stored calls to the minute detectors, a batch at a time. It keeps a checkpoint from between one and two hours
 * back, so that a restart or a late event is met by evaluating the time since then again.
 */
export class MinuteRunner {
  readonly #db: Database;
  readonly #settings: CommonSettings;
  readonly #state: EngineState;
  #calls: number;
  #checkpoint: Checkpoint;
  #nextCheckpoint: Checkpoint | undefined;

  /** Goes on from a checkpoint, or starts afresh at a time. */
  constructor(db: Database, settings: CommonSettings, start: Checkpoint | number) {
    this.#db = db;
    this.#settings = settings;
    this.#checkpoint = typeof start === "number" ? toCheckpoint(newEngineState(floorTo(start, HOUR_MS)), 0) : start;
    this.#state = fromCheckpoint(this.#checkpoint);
    this.#calls = this.#checkpoint.calls;
  }

  get cursor(): number {
    return this.#state.cursor;
  }

  get calls(): number {
    return this.#calls;
  }

  get checkpoint(): Checkpoint {
    return this.#checkpoint;
  }

  listHabits(): LearnedHabits {
    return { asOf: iso(this.cursor), habits: learnedHabits(this.#state, MINUTE_KINDS) };
  }

  /** Evaluates every minute before `to` for good, and gives the problems that ended. */
  async settleUpTo(to: number, downtime: readonly TimeRange[] = []): Promise<ScopedProblem[]> {
    const ended: ScopedProblem[] = [];
    const lastHour = floorTo(to, HOUR_MS);
    const stops = await this.#stopsBefore(to);
    const read = (from: number, stop: number | undefined) =>
      stop === undefined ? undefined : readTraffic(this.#db, { from, to: stop });
    let reading = read(this.cursor, stops[0]);
    for (const [index, stop] of stops.entries()) {
      const traffic = (await reading) ?? [];
      // The store reads the next batch while this one is evaluated.
      reading = read(stop, stops[index + 1]);
      // A failure is met when its turn comes.
      reading?.catch(() => undefined);
      await nextTurn();
      ended.push(
        ...settle(this.#state, { to: stop, traffic, kinds: MINUTE_KINDS, settings: this.#settings, downtime }),
      );
      for (const { minutes } of traffic) {
        for (const { pairs } of minutes.values()) for (const { calls } of pairs) this.#calls += calls;
      }
      if (stop !== lastHour && stop !== lastHour - HOUR_MS) continue;
      this.#checkpoint = this.#nextCheckpoint ?? this.#checkpoint;
      this.#nextCheckpoint = toCheckpoint(this.#state, this.#calls);
    }
    return ended;
  }

  /** The problems that are open, with those that the events up to `now` would open. */
  async openAt(now: number): Promise<ScopedProblem[]> {
    const settled = openProblems(this.#state, MINUTE_KINDS);
    if (now <= this.cursor) return settled;
    const traffic = await readTraffic(this.#db, { from: this.cursor, to: now }, { withLatencies: false });
    const batch = { to: ceilTo(now, MINUTE_MS), traffic, kinds: MINUTE_KINDS, settings: this.#settings, downtime: [] };
    return [...settled, ...openProvisionally(this.#state, batch)];
  }

  async #stopsBefore(to: number): Promise<number[]> {
    const lastHour = floorTo(to, HOUR_MS);
    const stops = new Set([lastHour - HOUR_MS, lastHour, to]);
    const hours = to - this.cursor > HOUR_MS ? await listBusyHours(this.#db, { from: this.cursor, to }) : [];
    let calls = 0;
    for (const hour of hours) {
      if (calls + hour.calls > CALLS_PER_READ) {
        stops.add(hour.start);
        calls = 0;
      }
      calls += hour.calls;
    }
    return [...stops].filter((stop) => stop > this.cursor).sort((a, b) => a - b);
  }
}
