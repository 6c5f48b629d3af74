import { UNKNOWN } from "../events/error-classes.ts";
import { covers } from "../model/extent.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { floorTo, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import {
  type Baselines,
  type CellHour,
  type Forecast,
  forecast,
  learnHour,
  type PairHour,
  resetRates,
} from "./baseline.ts";
import { type Burst, flatPeaks } from "./burst.ts";
import type { Minute } from "./detector.ts";
import { extentsAround, type KeyedExtent } from "./extent.ts";
import { peekValues } from "./lazy-copy.ts";
import type { CellObservation, Rise, RiseStart } from "./rise.ts";
import { addFailures, NO_COUNTS, newSessionCounts, trimmed } from "./session-counts.ts";

/** A tool is evaluated once its baseline rests on this many calls. */
const MIN_CALLS_LEARNED = 100;
/** A younger baseline is as likely to be wrong as the traffic is to have changed, so what it learns is a correction. */
const SETTLED_HOURS = 36;
/** For each class. A rise that took more failures than this to find is drawn from the latest of them. */
const FAILURES_REMEMBERED = 500;
/** An hour of the day whose baseline is this many times the all-day rate is a habit, and is shown as one. */
const HABITUAL_SEASON = 2;

interface CurrentPair extends PairHour {
  key: string;
  extents: readonly KeyedExtent[];
  isJudged: boolean;
  callsLastHour: number;
}

/** The hour under way, for each tool, model and class. */
export interface Cells {
  hour: number;
  pairs: Map<string, CurrentPair>;
  extents: Map<string, KeyedExtent>;
  /** Those of extents that were forgotten, to be given out again. */
  freeKeys: number[];
  /** By class. Every class seen so far has an entry. */
  latest: Map<string, { start: number; key: string; session: number; count: number }[]>;
}

/** A forecast is worked out once an hour, and can always be worked out again. */
const forecasts = new WeakMap<Cells, Forecast>();
const forecastFor = (baselines: Baselines, cells: Cells): Forecast =>
  entryOf(forecasts, cells, () => forecast(baselines, cells.hour));

export function newCells(): Cells {
  return { hour: 0, pairs: new Map(), extents: new Map(), freeKeys: [], latest: new Map([[UNKNOWN, []]]) };
}

/** By class and extent: the failures expected of the last hour's calls, before and after learning from them. */
export type Shifts = Map<string, Map<number, { before: number; after: number }>>;

/**
 * At the top of an hour, the baselines learn from the one that ended. Shifts are given for the extents that `isWanted`.
 * A provisional turn, which has no such test, learns nothing and so shifts nothing.
 */
export function turnHour(
  baselines: Baselines,
  cells: Cells,
  time: number,
  isWanted: ((errorClass: string, extentKey: number) => boolean) | undefined,
): Shifts {
  const ended = peekValues(cells.pairs).filter(({ calls }) => calls > 0);
  if (ended.length > 0 && isWanted) learnHour(baselines, cells.hour, ended);
  cells.hour = floorTo(time, HOUR_MS);
  forecasts.delete(cells);
  cells.pairs = new Map();

  const shifts: Shifts = new Map();
  for (const old of ended) {
    const pair = newPair(baselines, cells, old, old.calls);
    cells.pairs.set(pair.key, pair);
    if (!isWanted) continue;
    const isSettled = (baselines.pairs.get(pair.key)?.hours ?? 0) >= SETTLED_HOURS;
    for (const [errorClass, { expectation: before }] of old.classes) {
      const after = isSettled ? cellHour(baselines, cells, pair, errorClass).expectation : before;
      const byExtent = entryOf(shifts, errorClass, () => new Map());
      for (const { key } of pair.extents) {
        if (!isWanted(errorClass, key)) continue;
        const shift = entryOf(byExtent, key, () => ({ before: 0, after: 0 }));
        shift.before += (old.calls * before.rate) / before.season;
        shift.after += (old.calls * after.rate) / after.season;
      }
    }
  }
  return shifts;
}

/** Once an hour has been learned, frees the keys of the extents that the baselines have forgotten, and gives them. */
export function freeForgottenKeys({ pairs }: Baselines, { extents, freeKeys }: Cells): number[] {
  const [tools, models] = [new Set<string | null>(), new Set<string | null>()];
  for (const { tool, model } of pairs.values()) {
    tools.add(tool).add(null);
    models.add(model).add(null);
  }
  const forgotten: number[] = [];
  for (const [name, { tool, model, key }] of extents) {
    if (tool !== null && model !== null ? pairs.has(name) : tools.has(tool) && models.has(model)) continue;
    extents.delete(name);
    freeKeys.push(key);
    forgotten.push(key);
  }
  return forgotten;
}

type PairNames = Pick<CurrentPair, "tool" | "model"> & Partial<Pick<CurrentPair, "key" | "extents">>;

function newPair(baselines: Baselines, cells: Cells, names: PairNames, callsLastHour: number): CurrentPair {
  const { tool, model, key = pairKey(tool, model) } = names;
  const isJudged = forecastFor(baselines, cells).callsLearned(tool) >= MIN_CALLS_LEARNED;
  const extents =
    names.extents ??
    extentsAround({ tool, model }).map((extent) =>
      entryOf(cells.extents, pairKey(extent.tool, extent.model), () => ({
        tool: extent.tool,
        model: extent.model,
        key: cells.freeKeys.pop() ?? cells.extents.size,
      })),
    );
  return { tool, model, key, extents, isJudged, calls: 0, callsLastHour, classes: new Map() };
}

function cellHour(baselines: Baselines, cells: Cells, pair: CurrentPair, errorClass: string) {
  return entryOf(pair.classes, errorClass, () => ({
    expectation: forecastFor(baselines, cells).expect(pair.tool, pair.model, errorClass),
    counts: undefined,
    isAlerting: false,
  }));
}

function observation(
  { tool, model, key, extents }: CurrentPair,
  calls: number,
  { rate, variance }: { rate: number; variance: number },
  failures: CellObservation["failures"],
): CellObservation {
  // One fraction in this field makes V8 reshape every later observation, which doubles the time of a replay.
  const wholeCalls = Math.round(calls) | 0;
  return {
    tool,
    model,
    key,
    extents,
    calls: wholeCalls,
    expected: calls * rate,
    doubt: calls * rate * variance,
    failures,
  };
}

/** Counts the minute toward its hour, and gives for each class the cells that can be evaluated. */
export function observe(baselines: Baselines, cells: Cells, { start, pairs }: Minute): Map<string, CellObservation[]> {
  const current = pairs
    .filter(({ isPastLimit }) => !isPastLimit)
    .map((minute) => {
      const pair = entryOf(cells.pairs, pairKey(minute.tool, minute.model), () => newPair(baselines, cells, minute, 0));
      pair.calls += minute.calls;
      for (const { errorClass, session, count } of minute.failures) {
        entryOf(cells.latest, errorClass, () => []).push({ start, key: pair.key, session, count });
      }
      return { pair, minute };
    });

  const byClass = new Map<string, CellObservation[]>();
  for (const [errorClass, latest] of cells.latest) {
    if (latest.length > 2 * FAILURES_REMEMBERED) latest.splice(0, latest.length - FAILURES_REMEMBERED);
    const observations: CellObservation[] = [];
    for (const { pair, minute } of current) {
      const cell = cellHour(baselines, cells, pair, errorClass);
      const all = minute.failures;
      const failures = all.length === 0 ? all : all.filter((one) => one.errorClass === errorClass);
      if (failures.length > 0) {
        cell.counts ??= newSessionCounts();
        addFailures(cell.counts, failures);
      }
      if (pair.isJudged) observations.push(observation(pair, minute.calls, cell.expectation, failures));
    }
    byClass.set(errorClass, observations);
  }
  return byClass;
}

/**
 * Roughly what each cell did since an onset in `extent`. The failures are the real ones, and the calls are shared out
 * as in the last hour or two, which spares keeping every minute of every cell.
 */
export function recall(
  baselines: Baselines,
  cells: Cells,
  { errorClass, extent, onset }: RiseStart,
): CellObservation[] {
  const latest = cells.latest.get(errorClass) ?? [];
  const byKey = new Map<string, CellObservation["failures"]>();
  for (const one of latest) if (one.start >= onset.since) entryOf(byKey, one.key, () => []).push(one);

  const pairs = [...cells.pairs.values()].filter(({ isJudged }) => isJudged);
  const own = pairs.filter(({ tool, model }) => covers(extent, tool, model));
  const weightOf = ({ calls, callsLastHour }: CurrentPair): number => calls + callsLastHour;
  const remembered = own.flatMap(({ key }) => byKey.get(key) ?? []).reduce((sum, { count }) => sum + count, 0);
  const callsRemembered = onset.calls * Math.min(1, remembered / onset.spread.failures);
  const callsPerWeight = callsRemembered / own.reduce((sum, pair) => sum + weightOf(pair), 0);
  return pairs.map((pair) => {
    const { expectation } = cellHour(baselines, cells, pair, errorClass);
    return observation(pair, weightOf(pair) * callsPerWeight, expectation, byKey.get(pair.key) ?? []);
  });
}

export function markAlerting(cells: Cells, key: string, errorClass: string): void {
  const hour = cells.pairs.get(key)?.classes.get(errorClass);
  if (hour) hour.isAlerting = true;
}

/** Makes a lasting rise the new normal, from this minute on. */
export function accept(baselines: Baselines, cells: Cells, rise: Rise): void {
  const rates = [...rise.cells.values()]
    .filter(({ tool, model, calls }) => calls > 0 && covers(rise, tool, model))
    .map(({ tool, model, calls, failures }) => ({ tool, model, rate: failures / calls }));
  expectRates(baselines, cells, rise.errorClass, rates);
}

/** Makes the given rates the baselines, from this minute on. */
export function expectRates(
  baselines: Baselines,
  cells: Cells,
  errorClass: string,
  rates: readonly { tool: string; model: string; rate: number }[],
): void {
  resetRates(baselines, errorClass, rates);
  forecasts.delete(cells);
  for (const { tool, model } of rates) {
    const hour = cells.pairs.get(pairKey(tool, model))?.classes.get(errorClass);
    if (hour) hour.expectation = forecastFor(baselines, cells).expect(tool, model, errorClass);
  }
}

/** The bursts of the hour under way that were no rise only because the baseline expects them at this time of day. */
export function seasonalBursts({ hour, pairs }: Cells): { errorClass: string; burst: Burst }[] {
  const raised: (CellHour & { tool: string; errorClass: string; calls: number })[] = [];
  for (const { tool, calls, classes } of pairs.values()) {
    for (const [errorClass, cell] of classes) {
      const isRaised = calls > 0 && !cell.isAlerting && cell.expectation.season >= HABITUAL_SEASON;
      if (isRaised) raised.push({ tool, errorClass, calls, ...cell });
    }
  }
  const allCalls = sumOf([...pairs.values()], ({ calls }) => calls);
  return groupBy(raised, ({ tool, errorClass }) => [tool, errorClass]).flatMap((own) => {
    const [{ tool, errorClass }] = own;
    const calls = sumOf(own, (cell) => cell.calls);
    const failures = sumOf(own, ({ counts }) => trimmed(counts ?? NO_COUNTS, Number.POSITIVE_INFINITY).failures);
    const expected = sumOf(own, (cell) => cell.calls * cell.expectation.allDayRate);
    if (failures <= expected) return [];
    const peaks = flatPeaks((failures - expected) / calls, HOUR_MS / MINUTE_MS);
    const where = { tool, model: null, since: hour, time: hour, until: hour + HOUR_MS, trafficShare: calls / allCalls };
    return { errorClass, burst: { ...where, calls, failures, expected, peaks, hasAlerted: false } };
  });
}
