import type { Scope } from "../events/common.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Detector, Minute, Problem } from "./detector.ts";
import { errorRateDetector } from "./error-rate.ts";
import { feedSilenceDetector } from "./feed-silence.ts";
import { latencyDetector } from "./latency.ts";
import { newGroupDetector } from "./new-group.ts";
import { objectiveDetector } from "./objective.ts";
import type { AlertRules } from "./settings.ts";
import { toolSilenceDetector } from "./tool-silence.ts";
import { unknownRateDetector } from "./unknown-rate.ts";

const DETECTORS: readonly Detector[] = [
  unknownRateDetector,
  errorRateDetector,
  newGroupDetector,
  latencyDetector,
  toolSilenceDetector,
  feedSilenceDetector,
  objectiveDetector,
];

/** A service with no calls and no problems is left alone after this, so that a gap of years costs nothing. */
const ASLEEP_AFTER_MS = DAY_MS + HOUR_MS;
const SCOPE_KEPT_MS = 90 * DAY_MS;

interface ScopeState extends Scope {
  lastCallAt: number;
  isBackfill: boolean;
  detectors: Map<string, ReturnType<Detector["start"]>>;
}

/** All that the detectors know, having judged every minute before `cursor`. */
export interface EngineState {
  cursor: number;
  scopes: Map<string, ScopeState>;
}

export interface ScopeTraffic extends Scope {
  /** The minutes that had calls, by their start. */
  minutes: Map<number, Minute>;
}

export interface Stretch {
  /** The end of the last minute to judge. */
  to: number;
  traffic: readonly ScopeTraffic[];
  rules: AlertRules;
  downtime: readonly TimeRange[];
}

/** `isBackfill` tells whether the last calls before it ended, or before now, were imported. */
export type ScopedProblem = Problem & Scope & { isBackfill: boolean };

export function newEngineState(cursor: number): EngineState {
  return { cursor, scopes: new Map() };
}

/** Judges the minutes from the cursor on for good, and gives the problems that ended in them. */
export function settle(state: EngineState, stretch: Stretch): ScopedProblem[] {
  return advance(state, stretch, false);
}

/** The problems that would be open if the minutes from the cursor on were complete. The state is not changed. */
export function openProvisionally(state: EngineState, stretch: Stretch): ScopedProblem[] {
  const copy = newEngineState(state.cursor);
  for (const { service, environment } of stretch.traffic) {
    const scope = state.scopes.get(pairKey(service, environment));
    if (!scope) continue;
    const detectors = new Map(scope.detectors);
    for (const { name, judgesProvisionally } of DETECTORS) {
      const own = detectors.get(name);
      if (own && judgesProvisionally) detectors.set(name, { ...own, watched: structuredClone(own.watched) });
      else detectors.delete(name);
    }
    copy.scopes.set(pairKey(service, environment), { ...scope, detectors });
  }
  advance(copy, stretch, true);
  return openProblems(copy).filter(({ firedAt }) => firedAt > state.cursor);
}

export function openProblems({ scopes }: EngineState): ScopedProblem[] {
  return [...scopes.values()].flatMap((scope) =>
    [...scope.detectors.values()].flatMap(({ watched }) => watched.open.map((problem) => scoped(problem, scope))),
  );
}

function scoped(problem: Problem, { service, environment, isBackfill }: ScopeState): ScopedProblem {
  const { kind, tool, model, errorClass, subject, origin, since, firedAt, until, usual, seen, end } = problem;
  const where = { service, environment, tool, model, errorClass, subject, origin };
  return { kind, ...where, since, firedAt, until, usual, seen, end, isBackfill };
}

function advance(state: EngineState, stretch: Stretch, isProvisional: boolean): ScopedProblem[] {
  const traffic = new Map<string, ScopeTraffic["minutes"]>();
  for (const { service, environment, minutes } of stretch.traffic) {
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
    ended.push(...advanceScope(scope, minutes, { ...stretch, from: state.cursor }, isProvisional));
    if (stretch.to - scope.lastCallAt > SCOPE_KEPT_MS) state.scopes.delete(key);
  }
  state.cursor = Math.max(state.cursor, stretch.to);
  return ended;
}

function advanceScope(
  scope: ScopeState,
  minutes: ScopeTraffic["minutes"],
  { from, to, rules, downtime }: Stretch & TimeRange,
  isProvisional: boolean,
): ScopedProblem[] {
  const context = { service: scope.service, environment: scope.environment, rules, isProvisional };
  const running = DETECTORS.filter(({ judgesProvisionally }) => judgesProvisionally || !isProvisional).map(
    (detector) => ({ detector, ...entryOf(scope.detectors, detector.name, detector.start) }),
  );
  const ended: ScopedProblem[] = [];
  for (let start = from; start < to; start += MINUTE_MS) {
    if (start - scope.lastCallAt > ASLEEP_AFTER_MS && running.every(({ watched }) => watched.open.length === 0)) {
      start = [...minutes.keys()].reduce((next, time) => (time >= start ? Math.min(next, time) : next), to);
      if (start === to) break;
    }
    const minute = minutes.get(start) ?? { start, pairs: [], paces: [], isBackfill: false, isBlind: false };
    minute.isBlind = downtime.some((down) => down.from < start + MINUTE_MS && start < down.to);
    if (minute.pairs.length > 0) [scope.lastCallAt, scope.isBackfill] = [start, minute.isBackfill];
    for (const { detector, learned, watched } of running) {
      detector.step(learned, watched, minute, context);
      if (!watched.open.some(({ end }) => end)) continue;
      ended.push(...watched.open.filter(({ end }) => end).map((problem) => scoped(problem, scope)));
      watched.open = watched.open.filter(({ end }) => !end);
    }
  }
  return ended;
}
