import { type Baselines, newBaselines } from "../../detect/baseline.ts";
import {
  accept,
  type Cells,
  freeForgottenKeys,
  markAlerting,
  newCells,
  observe,
  recall,
  type Shifts,
  turnHour,
} from "../../detect/cells.ts";
import type { Context, MinuteDetector } from "../../detect/detector.ts";
import { oddsOfRise } from "../../detect/evidence.ts";
import type { KeyedExtent } from "../../detect/extent.ts";
import { ExtentSums } from "../../detect/extent-sums.ts";
import { advanceOnsets, type Onset, strongestOnset } from "../../detect/onset.ts";
import { absorb, type CellObservation, followRise, leadingTool, openRise, type Rise } from "../../detect/rise.ts";
import { shareSchema, thresholdOffset } from "../../detect/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { covers, overlaps } from "../../model/extent.ts";
import { formatPercent } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { failureRate, symptomText } from "../wording.ts";

const settings = {
  criticalRise: shareSchema.default(0.2).describe("The added share of failing calls that makes a rise critical"),
};
type Settings = KindSettings<typeof settings>;

/** The sizes of rise whose start is looked for. Each also serves for those within a factor of two of it. */
const FACTORS = [2.5, 6, 15];
/** The evidence, in nats, that opens an alert. */
const THRESHOLD = 10.3;
/** No session supplies more than its share of the evidence, so even three that are stuck at once raise nothing. */
const MIN_SESSIONS = 3.8;
/** Past this many tool and model pairs the threshold grows, so that a large fleet has no more false alarms. */
const PAIRS_AT_THRESHOLD = 60;
/** An onset of this age keeps the baseline that it began with. An older one gives way to a slow wander. */
const FROZEN = { fromMs: 15 * MINUTE_MS, toMs: 6 * HOUR_MS };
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

const detector: MinuteDetector<Baselines, Current> = {
  checkpointKey: "errorRate",
  runsProvisionally: true,
  start: () => ({ learned: newBaselines(), current: { cells: newCells(), series: new Map(), open: [] } }),
  step(baselines, current, minute, context) {
    const shifts = turnHour(baselines, current.cells, minute.start, !context.isProvisional);
    if (shifts) discountLearning(current, shifts, minute.start);
    if (shifts && !context.isProvisional) {
      for (const key of freeForgottenKeys(baselines, current.cells))
        for (const all of current.series.values()) all.delete(key);
    }
    const end = minute.start + MINUTE_MS;
    const byClass = observe(baselines, current.cells, minute);
    const sums = new ExtentSums(current.cells.extentKeys.size + current.cells.freeKeys.length);
    for (const [errorClass, observations] of byClass) {
      const free = followRises(baselines, current, { errorClass, observations, end }, context);
      if (free.length > 0) findRises(baselines, current, { errorClass, observations: free, end, sums }, context);
    }
  },
};

/** A class of error over its baseline: for a tool on a model, a tool, a model, or everything. */
export const errorRateAnomaly: AlertKind<Settings> = {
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
      isCritical: errorClass === UNKNOWN || isLarge,
    };
  },
};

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
    const surge = rise.end ? undefined : strongestOnset(rise.surges, oddsOfRise, THRESHOLD / MIN_SESSIONS);
    if (surge && surge.evidence >= THRESHOLD + thresholdOffset(settings, rise.tool)) {
      rise.end = { time: end, reason: "worsened" };
      const start = { errorClass, extent: rise, onset: surge.onset };
      // The further rise may be part of one that has its alert. If not, it takes this one's place and its cells.
      if (!goingOn(current, errorClass).some((one) => absorb(one, rise, surge.onset.since))) {
        const past = recall(baselines, cells, start).filter(isReachable);
        open.splice(open.indexOf(rise), 0, openRise(start, past, end));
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
  { errorClass, observations, end, sums }: ClassMinute & { sums: ExtentSums },
  { settings }: Context,
): void {
  const all = entryOf(current.series, errorClass, () => new Map());
  const threshold = THRESHOLD + Math.max(0, Math.log(baselines.pairs.size / PAIRS_AT_THRESHOLD));
  const passing: { extent: KeyedExtent; onset: Onset; evidence: number }[] = [];
  for (const { failures, extents } of observations) {
    if (failures.length > 0) for (const extent of extents) entryOf(all, extent.key, () => ({ extent, onsets: [] }));
  }
  sums.fill(observations);
  for (const series of all.values()) {
    const { extent } = series;
    const observation = sums.of(extent.key);
    if (!observation) continue;
    series.onsets = advanceOnsets(series.onsets, FACTORS, observation, end - MINUTE_MS);
    if (series.onsets.length === 0) all.delete(extent.key);
    const strongest =
      observation.failures.length > 0 ? strongestOnset(series.onsets, oddsOfRise, threshold / MIN_SESSIONS) : undefined;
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
