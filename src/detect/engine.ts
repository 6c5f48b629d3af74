import type { Scope } from "../events/common.ts";
import type { Habit } from "../model/habit.ts";
import { stableId } from "../shared/digest.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Minute, MinuteDetector, OpenProblems } from "./detector.ts";
import { noteDowntime } from "./downtime.ts";
import { lazyCopy } from "./lazy-copy.ts";
import type { Problem, ScopedProblem } from "./problem.ts";
import type { CommonSettings } from "./settings.ts";

export interface NamedDetector {
  /** That of its kind of alert. */
  name: string;
  detector: MinuteDetector;
}

const keyOf = ({ name, detector }: NamedDetector): string => detector.checkpointKey ?? name;

/** A service with no calls and no problems is left alone after this, so that a gap of years costs nothing. */
const ASLEEP_AFTER_MS = DAY_MS + HOUR_MS;
const SCOPE_KEPT_MS = 90 * DAY_MS;

interface ScopeState extends Scope {
  lastCallAt: number;
  isBackfill: boolean;
  /** `watched` is the stored name of a detector's `current`. */
  detectors: Map<string, { learned: unknown; watched: OpenProblems }>;
}

/** All that the detectors know, having evaluated every minute before `cursor`. */
export interface EngineState {
  cursor: number;
  scopes: Map<string, ScopeState>;
}

export interface ScopeTraffic extends Scope {
  /** The minutes that had calls, by their start. */
  minutes: Map<number, Minute>;
}

export interface Batch {
  /** The end of the last minute to evaluate. */
  to: number;
  traffic: readonly ScopeTraffic[];
  kinds: readonly NamedDetector[];
  settings: CommonSettings;
  downtime: readonly TimeRange[];
}

/** Work that can be paused after each minute. */
export type Steps<Result> = Generator<undefined, Result, undefined>;

export function newEngineState(cursor: number): EngineState {
  return { cursor, scopes: new Map() };
}

/** Evaluates the minutes from the cursor on for good, and gives the problems that ended in them. */
export function settlingSteps(state: EngineState, batch: Batch): Steps<ScopedProblem[]> {
  return advance(state, batch, false);
}

/** The same, with no pause. */
export const settle = (state: EngineState, batch: Batch): ScopedProblem[] => runToEnd(settlingSteps(state, batch));

export function runToEnd<Result>(steps: Steps<Result>): Result {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

/** The problems that would be open if the minutes from the cursor on were complete. The state is not changed. */
export function* provisionalSteps(state: EngineState, batch: Batch): Steps<ScopedProblem[]> {
  const copy = newEngineState(state.cursor);
  for (const { service, environment } of batch.traffic) {
    const scope = state.scopes.get(pairKey(service, environment));
    if (!scope) continue;
    const detectors = new Map(scope.detectors);
    for (const kind of batch.kinds) {
      const name = keyOf(kind);
      const own = detectors.get(name);
      if (own && kind.detector.runsProvisionally) detectors.set(name, { ...own, watched: lazyCopy(own.watched) });
      else detectors.delete(name);
    }
    copy.scopes.set(pairKey(service, environment), { ...scope, detectors });
  }
  yield* advance(copy, batch, true);
  return openProblems(copy, batch.kinds).filter(({ firedAt }) => firedAt > state.cursor);
}

export function openProblems({ scopes }: EngineState, kinds: readonly NamedDetector[]): ScopedProblem[] {
  return [...scopes.values()].flatMap((scope) =>
    kinds.flatMap((kind) =>
      (scope.detectors.get(keyOf(kind))?.watched.open ?? [])
        .filter(({ isHabit }) => !isHabit)
        .map((one) => scoped(one, kind.name, scope)),
    ),
  );
}

/** The costliest first. */
export function learnedHabits({ scopes, cursor }: EngineState, kinds: readonly NamedDetector[]): Habit[] {
  return [...scopes.values()]
    .flatMap(({ service, environment, detectors }) =>
      kinds.flatMap((kind) => {
        const own = detectors.get(keyOf(kind));
        const habits = own && kind.detector.habits?.(own.learned, cursor);
        return habits?.map((habit) => ({ service, environment, ...habit })) ?? [];
      }),
    )
    .sort((a, b) => b.extraFailures - a.extraFailures);
}

/** A copy, without what the detector keeps for itself. */
function scoped(problem: Problem, kind: string, { service, environment, isBackfill }: ScopeState): ScopedProblem {
  const { tool, model, errorClass, subject, origin, since, firedAt, until, usual, seen, details, end } = problem;
  const id = stableId(kind, service, environment, errorClass, subject, origin, firedAt);
  const where = { service, environment, tool, model, errorClass, subject, origin };
  return { id, kind, ...where, since, firedAt, until, usual, seen, details, end, isBackfill };
}

function* advance(state: EngineState, batch: Batch, isProvisional: boolean): Steps<ScopedProblem[]> {
  const traffic = new Map<string, ScopeTraffic["minutes"]>();
  for (const { service, environment, minutes } of batch.traffic) {
    const key = pairKey(service, environment);
    traffic.set(key, minutes);
    entryOf(state.scopes, key, () => ({
      service,
      environment,
      lastCallAt: 0,
      isBackfill: false,
      detectors: new Map(),
    }));
  }
  const ended: ScopedProblem[] = [];
  for (const [key, scope] of state.scopes) {
    const minutes = traffic.get(key) ?? new Map<number, Minute>();
    for (const one of yield* advanceScope(scope, minutes, { ...batch, from: state.cursor }, isProvisional))
      ended.push(one);
    if (batch.to - scope.lastCallAt > SCOPE_KEPT_MS) state.scopes.delete(key);
  }
  state.cursor = Math.max(state.cursor, batch.to);
  return ended;
}

function* advanceScope(
  scope: ScopeState,
  minutes: ScopeTraffic["minutes"],
  { from, to, kinds, settings, downtime }: Batch & TimeRange,
  isProvisional: boolean,
): Steps<ScopedProblem[]> {
  const context = { service: scope.service, environment: scope.environment, settings, isProvisional };
  const running = kinds
    .filter(({ detector }) => detector.runsProvisionally || !isProvisional)
    .map((kind) => ({ ...kind, ...entryOf(scope.detectors, keyOf(kind), () => startState(kind.detector)) }));
  const ended: ScopedProblem[] = [];
  for (let start = from; start < to; start += MINUTE_MS) {
    if (start - scope.lastCallAt > ASLEEP_AFTER_MS && running.every(({ watched }) => watched.open.length === 0)) {
      start = [...minutes.keys()].reduce((next, time) => (time >= start ? Math.min(next, time) : next), to);
      if (start === to) break;
    }
    const minute = minutes.get(start) ?? { start, pairs: [], latencies: [], isBackfill: false, isDowntime: false };
    minute.isDowntime = downtime.some((down) => down.from < start + MINUTE_MS && start < down.to);
    if (minute.pairs.length > 0) [scope.lastCallAt, scope.isBackfill] = [start, minute.isBackfill];
    for (const { name, detector, learned, watched } of running) {
      if (minute.isDowntime && minute.pairs.length === 0)
        for (const problem of watched.open) noteDowntime(problem, start);
      detector.step(learned, watched, minute, context);
      if (!watched.open.some(({ end }) => end)) continue;
      for (const problem of watched.open) if (problem.end && !problem.isHabit) ended.push(scoped(problem, name, scope));
      watched.open = watched.open.filter(({ end }) => !end);
    }
    yield;
  }
  return ended;
}

function startState(detector: MinuteDetector): { learned: unknown; watched: OpenProblems } {
  const { learned, current } = detector.start();
  return { learned, watched: current };
}
