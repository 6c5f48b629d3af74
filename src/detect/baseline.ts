import { UNKNOWN } from "../events/error-classes.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { HOUR_MS } from "../shared/time.ts";
import { addToDays, type Day, levelDays } from "./days.ts";
import { addTally, emptyTally, fadeTally, type Tally } from "./evidence.ts";
import { centerSeasons, learnDay, newSeason, type Season, seasonalFactor } from "./season.ts";
import { NO_COUNTS, type SessionCounts, trimmed } from "./session-counts.ts";

/** The weight of an hour of traffic halves in three days of traffic. */
const KEPT_PER_HOUR = 0.5 ** (1 / 72);
/** The recent level follows a slow wander: its memory halves in four hours. */
const RECENT_KEPT_PER_HOUR = 0.5 ** (1 / 4);
/** The variance of a tool's log error rate from model to model: rates three times apart are ordinary. */
const VARIANCE_BETWEEN_MODELS = 0.35;
/** Half a failure is imagined before any is seen (Jeffreys' prior), so that no rate is zero. */
const IMAGINED_FAILURES = 0.5;
/** Until the traffic shows how much its rates wander, 20% is assumed, with the weight of 30 hours of one series. */
const ASSUMED_WANDER = { variance: 0.04, weight: 30, min: 0.01 };
/** An hour tells of wander once chance no longer swamps it, and once its baseline is well known. */
const TELLING = { expected: 4, learnedFailures: 40, largestSquare: 1 };
/** The share of the wander that is new in each hour, and that no recent level can have seen. */
const FRESH_WANDER = 0.3;
/** A session with this many times the usual failures of a failing session is stuck, and the rest are not learned. */
const STUCK_FACTOR = 3;
/** Before this, the all-day rate may rest on a burst, and every hour would be learned as a calm one. */
const MIN_HOURS_FOR_SEASONS = 18;
/** A pair whose calls have faded to this is forgotten. */
const FORGOTTEN_CALLS = 0.05;
/** The evidence, in nats, that a rise which was accepted as normal has been fixed after all. */
const FIXED_EVIDENCE = 6;

interface CellHistory {
  failures: number;
  /** Sessions that failed, counted once an hour. */
  sessions: number;
  recent: Tally;
  /** Calls and failures. */
  days: Day[];
  /** After a rise was accepted: the rate before it, and the latest hours that look more like that than like the rise. */
  former?: { rate: number; calls: number; failures: number } | undefined;
}

interface PairHistory {
  tool: string;
  model: string;
  calls: number;
  /** In which it had calls. */
  hours: number;
  classes: Map<string, CellHistory>;
}

/** What one service and environment has been like. It changes once an hour. */
export interface Baselines {
  pairs: Map<string, PairHistory>;
  /** By hour of the day, then by tool and class. The null tool holds what all tools share. */
  seasons: Map<number, Map<string, Season>>;
  wander: { squares: number; weight: number };
}

/** What to expect of one tool, model and class in one hour. */
export interface Expectation {
  rate: number;
  /** Of the rate's logarithm. */
  variance: number;
  allDayRate: number;
  sharedSeason: number;
  season: number;
  learnedFailures: number;
}

export interface CellHour {
  expectation: Expectation;
  /** Absent until it has a failure, as most never do. */
  counts: SessionCounts | undefined;
  /** A rise was going on, as an alert or as a habit, so the hour is not an example of normal. */
  isAlerting: boolean;
}

export interface PairHour {
  tool: string;
  model: string;
  calls: number;
  classes: Map<string, CellHour>;
}

export interface Forecast {
  expect(tool: string, model: string, errorClass: string): Expectation;
  callsLearned(tool: string): number;
}

export function newBaselines(): Baselines {
  return { pairs: new Map(), seasons: new Map(), wander: { squares: 0, weight: 0 } };
}

const hourOfDay = (time: number): number => Math.floor(time / HOUR_MS) % 24;

interface Pool {
  calls: number;
  failures: Map<string, number>;
}
const newPool = (): Pool => ({ calls: 0, failures: new Map() });

/** Kept until the baselines change, since they take a pass over every pair. */
const pools = new WeakMap<Baselines["pairs"], ReturnType<typeof poolsOf>>();

function poolsOf({ pairs }: Baselines): { fleet: Pool; tools: Map<string, Pool> } {
  const [fleet, tools] = [newPool(), new Map<string, Pool>()];
  for (const { tool, calls, classes } of pairs.values()) {
    for (const pool of [fleet, entryOf(tools, tool, newPool)]) {
      pool.calls += calls;
      for (const [name, { failures }] of classes) pool.failures.set(name, (pool.failures.get(name) ?? 0) + failures);
    }
  }
  return { fleet, tools };
}

export function forecast(baselines: Baselines, hour: number): Forecast {
  const { fleet, tools } = entryOf(pools, baselines.pairs, () => poolsOf(baselines));
  const seasons = baselines.seasons.get(hourOfDay(hour));
  const { squares, weight } = baselines.wander;
  const measured = (squares + ASSUMED_WANDER.variance * ASSUMED_WANDER.weight) / (weight + ASSUMED_WANDER.weight);
  const wander = Math.max(measured, ASSUMED_WANDER.min);

  function expect(tool: string, model: string, errorClass: string): Expectation {
    const pair = baselines.pairs.get(pairKey(tool, model));
    const calls = pair?.calls ?? 0;
    const { failures = 0, recent = emptyTally() } = pair?.classes.get(errorClass) ?? {};

    // A model starts from the tool's rate on the other models, and a tool from the rate of all tools.
    const fleetRate = ((fleet.failures.get(errorClass) ?? 0) + IMAGINED_FAILURES) / (fleet.calls + 1);
    const pool = tools.get(tool) ?? newPool();
    const otherFailures = Math.max(0, (pool.failures.get(errorClass) ?? 0) - failures) + IMAGINED_FAILURES;
    const priorRate = otherFailures / (Math.max(0, pool.calls - calls) + IMAGINED_FAILURES / fleetRate);
    const priorFailures = 1 / (VARIANCE_BETWEEN_MODELS + 1 / otherFailures);
    const allDayRate = (failures + priorFailures) / (calls + priorFailures / priorRate);

    const sharedSeason = seasonalFactor(seasons?.get(pairKey(null, errorClass)));
    const season = sharedSeason * seasonalFactor(seasons?.get(pairKey(tool, errorClass)));
    const level = (1 / wander + recent.failures) / (1 / wander + recent.expected);
    const rate = Math.min(1, allDayRate * season * level);
    return {
      rate,
      variance: 1 / (failures + priorFailures) + 1 / (1 / wander + recent.failures) + FRESH_WANDER * wander,
      allDayRate,
      sharedSeason,
      season,
      learnedFailures: failures,
    };
  }
  return { expect, callsLearned: (tool) => tools.get(tool)?.calls ?? 0 };
}

/** Takes in a finished hour. Hours without traffic are not passed in, so a gap forgets nothing. */
export function learnHour(baselines: Baselines, hour: number, pairs: readonly PairHour[]): void {
  pools.delete(baselines.pairs);
  fade(baselines);
  const days = new Map<string, Tally>();
  for (const { tool, model, calls, classes } of pairs) {
    const pair = entryOf(baselines.pairs, pairKey(tool, model), () => ({
      tool,
      model,
      calls: 0,
      hours: 0,
      classes: new Map(),
    }));
    const isNew = pair.hours === 0;
    pair.hours += 1;
    pair.calls += calls;
    for (const [errorClass, { expectation, counts, isAlerting }] of classes) {
      const cell = entryOf(pair.classes, errorClass, newCell);
      const usualPerSession = (cell.failures + 1) / (cell.sessions + 1);
      const { failures, sessions } = trimmed(counts ?? NO_COUNTS, STUCK_FACTOR * usualPerSession);
      const { allDayRate, season, sharedSeason, learnedFailures } = expectation;
      const allDay = calls * allDayRate;
      cell.failures += isAlerting ? allDay : failures;
      cell.sessions += isAlerting ? allDay / usualPerSession : sessions;
      if (isAlerting) continue;
      addToDays(cell, hour, calls, failures);
      if (isNew || undoAcceptance(cell, pair.calls, { calls, failures }, usualPerSession)) continue;
      // An Unknown error is a bug at any hour.
      if (errorClass !== UNKNOWN && pair.hours > MIN_HOURS_FOR_SEASONS) {
        addToDay(days, pairKey(tool, errorClass), failures, allDay * sharedSeason);
        addToDay(days, pairKey(null, errorClass), failures, (allDay * season) / sharedSeason);
      }
      // While the long-run rate is still being found, it and the recent level would both chase the same error.
      if (learnedFailures < TELLING.learnedFailures) continue;
      const tally = { failures, expected: allDay * season };
      addTally(cell.recent, tally);
      if (tally.expected >= TELLING.expected) learnWander(baselines, tally);
    }
  }
  const seasons = entryOf(baselines.seasons, hourOfDay(hour), () => new Map<string, Season>());
  for (const [key, day] of days) learnDay(entryOf(seasons, key, newSeason), day);
}

function addToDay(days: Map<string, Tally>, key: string, failures: number, expected: number): void {
  addTally(entryOf(days, key, emptyTally), { failures, expected });
}

/** Starts the baselines of some tools and models again from the given rates. */
export function resetRates(
  { pairs, seasons }: Baselines,
  errorClass: string,
  rates: readonly { tool: string; model: string; rate: number }[],
): void {
  pools.delete(pairs);
  for (const { tool, model, rate } of rates) {
    const pair = pairs.get(pairKey(tool, model));
    if (!pair) continue;
    const cell = entryOf(pair.classes, errorClass, newCell);
    const formerRate = Math.min(cell.former?.rate ?? 1, (cell.failures + IMAGINED_FAILURES) / pair.calls);
    cell.former = rate > formerRate ? { rate: formerRate, calls: 0, failures: 0 } : undefined;
    setRate(cell, pair.calls, rate);
  }
  // The hours of the day took in some of the change as it came, and would now count it twice.
  for (const tool of new Set([null, ...rates.map((one) => one.tool)])) {
    centerSeasons([...seasons.values()].flatMap((hour) => hour.get(pairKey(tool, errorClass)) ?? []));
  }
}

function setRate(cell: CellHistory, learnedCalls: number, rate: number): void {
  cell.sessions = (rate * learnedCalls * (cell.sessions + 1)) / (cell.failures + 1);
  cell.failures = rate * learnedCalls;
  cell.recent = emptyTally();
  levelDays(cell.days, rate);
}

/** An accepted rise would take a week to fade, and hide its own return till then. So its fix is learned at once. */
function undoAcceptance(
  cell: CellHistory,
  learnedCalls: number,
  hour: { calls: number; failures: number },
  failuresPerSession: number,
): boolean {
  const { former } = cell;
  const rate = cell.failures / learnedCalls;
  if (!former) return false;
  const [calls, failures] = [former.calls + hour.calls, former.failures + hour.failures];
  const evidence = (rate - former.rate) * calls - failures * Math.log(rate / former.rate);
  Object.assign(former, evidence > 0 ? { calls, failures } : { calls: 0, failures: 0 });
  if (rate <= former.rate) cell.former = undefined;
  if (!cell.former || evidence < FIXED_EVIDENCE * failuresPerSession) return false;
  setRate(cell, learnedCalls, Math.max(former.rate, failures / calls));
  // The fix may have come late in the hour, so it may take another step to get all the way down.
  cell.former = { rate: former.rate, calls: 0, failures: 0 };
  return true;
}

const newCell = (): CellHistory => ({ failures: 0, sessions: 0, recent: emptyTally(), days: [] });

function fade({ pairs, wander, seasons }: Baselines): void {
  wander.squares *= KEPT_PER_HOUR;
  wander.weight *= KEPT_PER_HOUR;
  const forgotten: PairHistory[] = [];
  for (const [key, pair] of pairs) {
    pair.calls *= KEPT_PER_HOUR;
    for (const cell of pair.classes.values()) {
      cell.failures *= KEPT_PER_HOUR;
      cell.sessions *= KEPT_PER_HOUR;
      fadeTally(cell.recent, RECENT_KEPT_PER_HOUR);
    }
    if (pair.calls >= FORGOTTEN_CALLS) continue;
    pairs.delete(key);
    forgotten.push(pair);
  }
  const tools = new Set([...pairs.values()].map(({ tool }) => tool));
  for (const { tool, classes } of forgotten.filter((pair) => !tools.has(pair.tool))) {
    for (const hour of seasons.values()) for (const name of classes.keys()) hour.delete(pairKey(tool, name));
  }
}

/** The part of an hour's squared miss that chance does not explain. */
function learnWander({ wander }: Baselines, { failures, expected }: Tally): void {
  const weight = (expected / (expected + 1 / ASSUMED_WANDER.variance)) ** 2;
  wander.squares += weight * Math.min(TELLING.largestSquare, ((failures - expected) ** 2 - failures) / expected ** 2);
  wander.weight += weight;
}
