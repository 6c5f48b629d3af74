import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type EngineState,
  learnedHabits,
  type NamedDetector,
  newEngineState,
  openProblems,
  provisionalSteps,
  type Steps,
  settlingSteps,
} from "../detect/engine.ts";
import type { ScopedProblem } from "../detect/problem.ts";
import { admitSeries, forgetUnusedSeries, type KnownSeries } from "../detect/series-limit.ts";
import type { CommonSettings } from "../detect/settings.ts";
import type { LearnedHabits } from "../model/habit.ts";
import { DAY_MS, floorTo, iso, type TimeRange } from "../shared/time.ts";
import { type TrafficRows, toTraffic } from "../store/traffic-rows.ts";
import { decodeState, encodeState } from "./checkpoint.ts";
import type { AlertKind } from "./kind.ts";
import { KINDS } from "./kinds/index.ts";

export const MINUTE_KINDS = KINDS.filter((kind): kind is AlertKind & NamedDetector => "step" in kind.detector);

/** After this long, other work on the thread gets its turn. */
const SLICE_MS = 10;

interface State {
  engine: EngineState;
  series: KnownSeries;
}

export interface Settled {
  ended: ScopedProblem[];
  calls: number;
  /** How many series have a baseline, and whether any of these minutes' was refused one. */
  series: number;
  isPastLimit: boolean;
}

/** The minute detectors with all that they know. Its methods take and give plain data, so it can be on any thread. */
export class MinuteDetectors {
  readonly #settings: CommonSettings;
  readonly #state: State;

  /** Goes on from what `encode` gave, or starts afresh at a time. */
  constructor(settings: CommonSettings, start: string | number) {
    this.#settings = settings;
    this.#state = typeof start === "number" ? { engine: newEngineState(start), series: new Map() } : decodeState(start);
  }

  /** Evaluates every minute before `to` for good. */
  async settle(spans: readonly TrafficRows[], to: number, downtime: readonly TimeRange[]): Promise<Settled> {
    const { engine, series } = this.#state;
    if (floorTo(to, DAY_MS) > engine.cursor) forgetUnusedSeries(series, engine.cursor);
    const { traffic, isPastLimit } = this.#read(spans, false);
    let calls = 0;
    for (const { minutes } of traffic) {
      for (const { pairs } of minutes.values()) for (const pair of pairs) calls += pair.calls;
    }
    const batch = { to, traffic, kinds: MINUTE_KINDS, settings: this.#settings, downtime };
    return { ended: await inSlices(settlingSteps(engine, batch)), calls, series: series.size, isPastLimit };
  }

  /** The problems that are open, with those that these unsettled minutes would open by `to`. */
  async open(spans: readonly TrafficRows[], to: number): Promise<ScopedProblem[]> {
    const { engine } = this.#state;
    const { traffic } = this.#read(spans, true);
    const batch = { to, traffic, kinds: MINUTE_KINDS, settings: this.#settings, downtime: [] };
    return [...openProblems(engine, MINUTE_KINDS), ...(await inSlices(provisionalSteps(engine, batch)))];
  }

  async habits(): Promise<LearnedHabits> {
    const { engine } = this.#state;
    return { asOf: iso(engine.cursor), habits: learnedHabits(engine, MINUTE_KINDS) };
  }

  async encode(): Promise<string> {
    return encodeState(this.#state);
  }

  #read(spans: readonly TrafficRows[], isProvisional: boolean) {
    const limit = { maxSeries: this.#settings.maxSeries, isProvisional };
    let isPastLimit = false;
    const traffic = toTraffic(spans, (series) => {
      const isAdmitted = admitSeries(this.#state.series, series, limit);
      isPastLimit ||= !isAdmitted;
      return isAdmitted;
    });
    return { traffic, isPastLimit };
  }
}

async function inSlices<Result>(steps: Steps<Result>): Promise<Result> {
  let began = performance.now();
  let step = steps.next();
  while (!step.done) {
    if (performance.now() - began > SLICE_MS) {
      await nextTurn();
      began = performance.now();
    }
    step = steps.next();
  }
  return step.value;
}
