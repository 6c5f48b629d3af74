import { type Baselines, newBaselines } from "../../detect/baseline.ts";
import {
  accept,
  type Cells,
  expectRates,
  freeForgottenKeys,
  markAlerting,
  newCells,
  observe,
  recall,
  type Shifts,
  seasonalBursts,
  turnHour,
} from "../../detect/cells.ts";
import { findCreep } from "../../detect/creep.ts";
import type { Context, MinuteDetector } from "../../detect/detector.ts";
import { oddsOfRise, type Tally } from "../../detect/evidence.ts";
import type { KeyedExtent } from "../../detect/extent.ts";
import { ExtentSums } from "../../detect/extent-sums.ts";
import { type BurstHistory, forgetOldBursts, habitsOf, rememberBurst } from "../../detect/habit.ts";
import { advanceOnsets, type Onset, strongestOnset } from "../../detect/onset.ts";
import { absorb, type CellObservation, followRise, leadingTool, openRise, type Rise } from "../../detect/rise.ts";
import { burstOf, compareWithHabit } from "../../detect/rise-habit.ts";
import { shareSchema, thresholdOffset } from "../../detect/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { covers, overlaps } from "../../model/extent.ts";
import { formatPercent } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { floorTo, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { creepSummary, failureRate, symptomText } from "../wording.ts";

const settings = {
  criticalRise: shareSchema.default(0.2).describe("The added share of failing calls that makes a rise critical"),
};
type Settings = KindSettings<typeof settings>;

/** The sizes of rise whose start is looked for. Each also serves for those within a factor of two of it. */
const FACTORS = [2.5, 6, 15];
/** The evidence, in nats, that opens an alert. */
const THRESHOLD = 10.8;
/** A drift can pass for a long rise more easily than for a short one, so the baseline's variance counts by a rise's age. */
const DRIFT = { fullAtMs: 150 * MINUTE_MS, power: 0.3, minMs: 3 * MINUTE_MS, maxMs: 4 * HOUR_MS };
/** More than against a fixed threshold, since the baseline's variance already allows for some of the bunching. */
const REPEATS_EXPLAINED = 0.8;
/** No session supplies more than its share of the evidence, so even three that are stuck at once raise nothing. */
const MIN_SESSIONS = 3.8;
/** Past this many tool and model pairs the threshold grows, so that a large fleet has no more false alarms. */
const PAIRS_AT_THRESHOLD = 60;
/** An onset of this age keeps the baseline that it began with. An older one gives way to a slow wander. */
const FROZEN = { fromMs: 15 * MINUTE_MS, toMs: 6 * HOUR_MS };
/** A creep takes days, and each test of it reads weeks of every tool and model. */
const CREEP_TESTED_EVERY_MS = 4 * HOUR_MS;
/** The rate of the first few failures overstates a rise, so it wakes nobody. */
const MIN_CRITICAL_FAILURES = 20;

interface Series {
  extent: KeyedExtent;
  onsets: Onset[];
}

interface Current {
  cells: Cells;
  /** By class, then by extent. Only series that are ahead of their baseline are here. */
  series: Map<string, Map<number, Series>>;
  open: Rise[];
}

interface Learned {
  baselines: Baselines;
  bursts: BurstHistory;
}

/** Working room, which no step leaves anything in that the next one needs. */
const sums = new ExtentSums();

const detector: MinuteDetector<Learned, Current> = {
  checkpointKey: "errorRate",
  runsProvisionally: true,
  start: () => ({
    learned: { baselines: newBaselines(), bursts: new Map() },
    current: { cells: newCells(), series: new Map(), open: [] },
  }),
  step(learned, current, minute, context) {
    const { baselines, bursts } = learned;
    if (floorTo(minute.start, HOUR_MS) !== current.cells.hour) beginHour(learned, current, minute.start, context);
    const end = minute.start + MINUTE_MS;
    const byClass = observe(baselines, current.cells, minute);
    for (const [errorClass, observations] of byClass) {
      const free = followRises(baselines, current, { errorClass, observations, end }, context);
      if (free.length > 0) findRises(baselines, current, { errorClass, observations: free, end }, context);
    }
    for (const rise of current.open) {
      if (!rise.end) compareWithHabit(rise, bursts, end);
      const burst = rise.end && !context.isProvisional && !rise.details && burstOf(rise);
      if (burst) rememberBurst(bursts, rise.errorClass, burst);
    }
  },
  habits: ({ bursts }, now) => habitsOf(bursts, now),
};

/** A class of error over its baseline: for a tool on a model, a tool, a model, or everything. */
export const errorRateAnomaly: AlertKind<Settings, { isCreep: true } | undefined> = {
  name: "error_rate_anomaly",
  severity: "warning",
  measure: "failures",
  settings,
  detector,
  selectCalls: ({ tool, model, errorClass, usual }) => ({
    tool,
    model,
    failed: { classes: [errorClass ?? UNKNOWN] },
    usualRate: usual,
  }),
  describe(facts) {
    const { errorClass, usual } = facts.problem;
    const isLarge =
      facts.evidence.failures >= MIN_CRITICAL_FAILURES && failureRate(facts) - usual >= facts.settings.criticalRise;
    return {
      title: `${symptomText(facts)}, usually ${formatPercent(usual)}`,
      ...(facts.problem.details?.isCreep && { summary: creepSummary(facts), deploy: null }),
      isCritical: errorClass === UNKNOWN || isLarge,
    };
  },
};

function beginHour({ baselines, bursts }: Learned, current: Current, now: number, context: Context): void {
  const { cells, series } = current;
  if (context.isProvisional) {
    turnHour(baselines, cells, now, undefined);
    return;
  }
  const seasonal = seasonalBursts(cells);
  const shifts = turnHour(baselines, cells, now, (errorClass, key) => series.get(errorClass)?.has(key) ?? false);
  discountLearning(current, shifts, now);
  for (const { errorClass, burst } of seasonal) rememberBurst(bursts, errorClass, burst);
  forgetOldBursts(bursts, now);
  for (const key of freeForgottenKeys(baselines, cells)) for (const all of series.values()) all.delete(key);
  if (cells.hour % CREEP_TESTED_EVERY_MS !== 0) return;
  for (const errorClass of cells.latest.keys()) openCreep(baselines, current, { errorClass, now }, context);
}

/** The baseline has followed a creep, so it is put back. From then on the creep is a rise like any other. */
function openCreep(
  baselines: Baselines,
  current: Current,
  { errorClass, now }: { errorClass: string; now: number },
  { settings }: Context,
): void {
  const rises = goingOn(current, errorClass);
  const creep = findCreep(baselines, errorClass, now, {
    isFree: (tool, model) => !rises.some((rise) => covers(rise, tool, model)),
    thresholdFor: (tool) => thresholdOf(baselines) + thresholdOffset(settings, tool),
  });
  if (!creep) return;
  expectRates(baselines, current.cells, errorClass, creep.cells);
  const rise = openRise({ errorClass, extent: creep, onset: creep }, [], now + MINUTE_MS);
  current.open.push({ ...rise, isHabit: false, details: { isCreep: true } });
  explain(current.series.get(errorClass), rise);
}

const thresholdOf = ({ pairs }: Baselines): number =>
  THRESHOLD + Math.max(0, Math.log(pairs.size / PAIRS_AT_THRESHOLD));

function strongestOf({ onsets }: Series, now: number, threshold: number) {
  function weigh(tally: Tally, variance: number, since: number): number {
    const ageMs = Math.min(DRIFT.maxMs, Math.max(DRIFT.minMs, now - since));
    return oddsOfRise(tally, variance * (ageMs / DRIFT.fullAtMs) ** DRIFT.power);
  }
  return strongestOnset(onsets, weigh, {
    maxPerSession: threshold / MIN_SESSIONS,
    repeatsExplained: REPEATS_EXPLAINED,
  });
}

interface ClassMinute {
  errorClass: string;
  observations: readonly CellObservation[];
  end: number;
}

/** Gives the cells that no rise holds. Only those can raise another alert, so one problem makes one. */
function followRises(
  baselines: Baselines,
  current: Current,
  { errorClass, observations, end }: ClassMinute,
  { settings, isProvisional }: Context,
): readonly CellObservation[] {
  const { cells, series, open } = current;
  const rises = open.filter((rise) => rise.errorClass === errorClass);
  if (rises.length === 0) return observations;
  const holderOf = ({ tool, model }: CellObservation): Rise | undefined =>
    rises.find((one) => covers(one, tool, model));
  for (const cell of observations) if (holderOf(cell)) markAlerting(cells, cell.key, errorClass);
  for (const rise of rises) {
    const { tool, model } = rise;
    const isReachable = (cell: CellObservation): boolean => (holderOf(cell) ?? rise) === rise;
    followRise(rise, observations.filter(isReachable), end, settings);
    const surge = rise.end
      ? undefined
      : strongestOnset(rise.surges, oddsOfRise, { maxPerSession: THRESHOLD / MIN_SESSIONS });
    if (surge && surge.evidence >= THRESHOLD + thresholdOffset(settings, rise.tool)) {
      rise.end = { time: end, reason: "worsened" };
      const start = { errorClass, extent: rise, onset: surge.onset };
      // The further rise may be part of one that has its alert. If not, it takes this one's place and its cells.
      if (!goingOn(current, errorClass).some((one) => absorb(one, rise, surge.onset.since))) {
        const past = recall(baselines, cells, start).filter(isReachable);
        // What an alert has grown into is no habit, or the alert would end by pointing to nothing.
        open.splice(open.indexOf(rise), 0, { ...openRise(start, past, end), isHabit: rise.isHabit === true });
      }
    }
    if (rise.end?.reason === "accepted" && !isProvisional) accept(baselines, cells, rise);
    if (rise.tool !== tool || rise.model !== model) explain(series.get(errorClass), rise);
  }
  return observations.filter((cell) => !holderOf(cell));
}

/** Advances every series of a class, and opens a rise for the strongest of those that pass their threshold. */
function findRises(
  baselines: Baselines,
  current: Current,
  { errorClass, observations, end }: ClassMinute,
  { settings }: Context,
): void {
  const all = entryOf(current.series, errorClass, () => new Map());
  const threshold = thresholdOf(baselines);
  const passing: { extent: KeyedExtent; onset: Onset; evidence: number }[] = [];
  for (const { failures, extents } of observations) {
    if (failures.length > 0) for (const extent of extents) entryOf(all, extent.key, () => ({ extent, onsets: [] }));
  }
  sums.fill(observations, current.cells.extents.size + current.cells.freeKeys.length);
  // By key, so that a provisional step copies only the series that had calls.
  for (const key of all.keys()) {
    const observation = sums.of(key);
    if (!observation) continue;
    const series = all.get(key) as Series;
    const { extent } = series;
    series.onsets = advanceOnsets(series.onsets, FACTORS, observation, end - MINUTE_MS);
    if (series.onsets.length === 0) all.delete(extent.key);
    const strongest = observation.failures.length > 0 ? strongestOf(series, end, threshold) : undefined;
    if (strongest && strongest.evidence >= threshold + thresholdOffset(settings, extent.tool))
      passing.push({ extent, ...strongest });
  }

  for (const { extent, onset, evidence } of passing.sort((a, b) => b.evidence - a.evidence)) {
    if (!all.has(extent.key)) continue;
    const rises = goingOn(current, errorClass);
    let rise = rises.find((one) => absorb(one, extent, onset.since));
    if (!rise) {
      const start = { errorClass, extent, onset };
      const past = recall(baselines, current.cells, start);
      const free = past.filter(({ tool, model }) => !rises.some((one) => covers(one, tool, model)));
      rise = openRise(start, free, end);
      // A rise of all tools that comes down to one of them is held to that tool's sensitivity.
      if (evidence < threshold + thresholdOffset(settings, extent.tool ?? leadingTool(rise))) continue;
      current.open.push(rise);
    }
    explain(all, rise);
  }
}

const goingOn = ({ open }: Current, errorClass: string): Rise[] =>
  open.filter((rise) => rise.errorClass === errorClass && !rise.end);

/** Keeps a slow rise from teaching itself to the baseline before it has gathered the evidence to alert. */
function discountLearning({ series }: Current, shifts: Shifts, now: number): void {
  for (const [errorClass, all] of series) {
    for (const { extent, onsets } of all.values()) {
      const shift = shifts.get(errorClass)?.get(extent.key);
      if (!shift || shift.after <= shift.before) continue;
      for (const onset of onsets) {
        const age = now - onset.since;
        if (age >= FROZEN.fromMs && age <= FROZEN.toMs) onset.learnedFactor *= shift.after / shift.before;
      }
    }
  }
}

/** A rise accounts for its failures, so no series that shares them may fire on them again. */
function explain(all: Map<number, Series> | undefined, rise: Rise): void {
  for (const [key, { extent }] of all ?? []) if (overlaps(extent, rise)) all?.delete(key);
}
