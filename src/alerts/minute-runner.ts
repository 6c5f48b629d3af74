import type { ScopedProblem } from "../detect/problem.ts";
import type { CommonSettings } from "../detect/settings.ts";
import type { LearnedHabits } from "../model/habit.ts";
import { formatCount } from "../shared/format.ts";
import { ceilTo, floorTo, HOUR_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { listBusyPeriods, readTraffic } from "../store/traffic.ts";
import { seriesIn, type TrafficRows } from "../store/traffic-rows.ts";
import { type Checkpoint, newCheckpoint } from "./checkpoint.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { type Detectors, startDetectorThread } from "./detector-thread.ts";
import { MinuteDetectors } from "./minute-detectors.ts";
import { UnsettledTraffic } from "./unsettled-traffic.ts";

/** Enough for a query's fixed cost not to show, and few enough to keep memory flat. */
const CALLS_PER_READ = 120_000;
/** Each series has rows of its own in the answers, which weigh as much as this many calls. */
const CALLS_PER_SERIES = 5;
/** Reads are cut at these, which are whole blocks of latencies. */
const READ_STEP_MS = 10 * MINUTE_MS;
/** Under these, no step takes much over a tenth of a second, and a thread would cost more to start than it saves. */
const MAX_ON_THIS_THREAD = { series: 2000, failuresLength: 500_000, stateLength: 500_000 };

export interface RunnerOptions {
  settings: CommonSettings;
  /** A replay needs none. */
  keepsCheckpoints: boolean;
  /** Otherwise the detectors get one once they have too much work for this thread. */
  hasOwnThread?: boolean;
}

/**
 * Feeds the stored calls to the minute detectors, a batch at a time. It keeps a checkpoint from between one and two hours
 * back, so that a restart or a late event is met by evaluating the time since then again.
 */
export class MinuteRunner {
  readonly #dependencies: Pick<AlertDependencies, "store" | "log">;
  readonly #options: RunnerOptions;
  readonly #unsettled: UnsettledTraffic;
  #detectors: Detectors;
  #cursor: number;
  #calls: number;
  #series: number;
  #warnedAt = 0;
  #checkpoint: Checkpoint;
  #nextCheckpoint: Checkpoint | undefined;

  /** Goes on from a checkpoint, or starts afresh at a time. It must be closed. */
  constructor(
    dependencies: Pick<AlertDependencies, "store" | "log">,
    options: RunnerOptions,
    start: Checkpoint | number,
  ) {
    this.#dependencies = dependencies;
    this.#options = options;
    this.#unsettled = new UnsettledTraffic(dependencies.store.db);
    this.#checkpoint = typeof start === "number" ? newCheckpoint(floorTo(start, HOUR_MS)) : start;
    const { cursor, calls, series, state } = this.#checkpoint;
    [this.#cursor, this.#calls, this.#series] = [cursor, calls, series];
    this.#detectors =
      options.hasOwnThread || series > MAX_ON_THIS_THREAD.series || state.length > MAX_ON_THIS_THREAD.stateLength
        ? startDetectorThread(options.settings, state || cursor)
        : new MinuteDetectors(options.settings, state || cursor);
  }

  get cursor(): number {
    return this.#cursor;
  }

  get calls(): number {
    return this.#calls;
  }

  get series(): number {
    return this.#series;
  }

  get checkpoint(): Checkpoint {
    return this.#checkpoint;
  }

  listHabits(): Promise<LearnedHabits> {
    return this.#detectors.habits();
  }

  /** Evaluates every minute before `to` for good, and gives the problems that ended, a batch at a time. */
  async *settleUpTo(to: number, downtime: readonly TimeRange[] = []): AsyncGenerator<ScopedProblem[]> {
    const lastHour = floorTo(to, HOUR_MS);
    const stops = await this.#stopsBefore(to);
    const read = async (from: number, stop: number | undefined): Promise<TrafficRows[]> =>
      stop === undefined ? [] : readTraffic(this.#dependencies.store.db, { from, to: stop });
    let reading = read(this.#cursor, stops[0]);
    for (const [index, stop] of stops.entries()) {
      const spans = await reading;
      // The store reads the next batch while this one is evaluated.
      reading = read(stop, stops[index + 1]);
      // A failure is met when its turn comes.
      reading.catch(() => undefined);
      const { ended, calls, series, isPastLimit } = await (await this.#detectorsFor(spans)).settle(
        spans,
        stop,
        downtime,
      );
      [this.#cursor, this.#calls, this.#series] = [stop, this.#calls + calls, series];
      if (isPastLimit) this.#warnOfLimit(to);
      if (this.#options.keepsCheckpoints && (stop === lastHour || stop === lastHour - HOUR_MS)) {
        this.#checkpoint = this.#nextCheckpoint ?? this.#checkpoint;
        this.#nextCheckpoint = newCheckpoint(stop, {
          calls: this.#calls,
          series,
          state: await this.#detectors.encode(),
        });
      }
      yield ended;
    }
  }

  /**
   * The problems that are open, with those that the events up to `now` would open.
   * `changedFrom` is the earliest time of a call that was written since the last time.
   */
  async openAt(now: number, changedFrom = 0): Promise<ScopedProblem[]> {
    const spans = await this.#unsettled.read({ from: this.#cursor, to: now }, changedFrom);
    return (await this.#detectorsFor(spans)).open(spans, ceilTo(now, MINUTE_MS));
  }

  async close(): Promise<void> {
    await this.#detectors.close?.();
  }

  /** Moves the detectors to a thread of their own, before the work that would be too much for this one. */
  async #detectorsFor(spans: readonly TrafficRows[]): Promise<Detectors> {
    const { series, failuresLength, stateLength } = MAX_ON_THIS_THREAD;
    const isLarge =
      this.#series > series ||
      (this.#nextCheckpoint?.state.length ?? 0) > stateLength ||
      spans.some((span) => seriesIn(span) > series || span.failures.length > failuresLength);
    if (isLarge && this.#detectors instanceof MinuteDetectors) {
      this.#detectors = startDetectorThread(this.#options.settings, await this.#detectors.encode());
    }
    return this.#detectors;
  }

  #warnOfLimit(now: number): void {
    if (now - this.#warnedAt < HOUR_MS) return;
    this.#warnedAt = now;
    this.#dependencies.log.warn(
      `Over ${formatCount(this.#options.settings.maxSeries)} combinations of service, environment, tool and model ` +
        "are in use. Rises in errors or latency are not looked for in the newest: raise detection.maxSeries",
    );
  }

  async #stopsBefore(to: number): Promise<number[]> {
    const lastHour = floorTo(to, HOUR_MS);
    const stops = new Set(this.#options.keepsCheckpoints ? [lastHour - HOUR_MS, lastHour, to] : [to]);
    const range = { from: this.#cursor, to };
    const { db } = this.#dependencies.store;
    const periods = to - this.#cursor > READ_STEP_MS ? await listBusyPeriods(db, range, READ_STEP_MS) : [];
    let calls = 0;
    for (const period of periods) {
      const weight = period.calls + CALLS_PER_SERIES * period.series;
      if (calls + weight > CALLS_PER_READ) {
        stops.add(period.start);
        calls = 0;
      }
      calls += weight;
    }
    return [...stops].filter((stop) => stop > this.#cursor).sort((a, b) => a - b);
  }
}
