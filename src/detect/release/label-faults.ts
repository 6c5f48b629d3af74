import type { Suspect } from "../../model/alert.ts";
import type { ReleaseHarm } from "../../model/release.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { mapInSteps, type Steps } from "../../shared/in-turns.ts";
import { BLOCKS_OF_TIME, inBlocks, type MatchedStratum, ONE_BLOCK, upTo } from "./blocks.ts";
import { type Difference, differenceOf, type Tally } from "./difference.ts";
import { latencyEvidence, rateEvidence } from "./evidence.ts";
import {
  type Comparing,
  findSuspicions,
  MIN_SESSIONS_APART,
  provenHarms,
  STANDING_SHARE,
  type Suspicion,
  TOLERANCE,
} from "./harms.ts";
import { LATENCY, type Measure } from "./measures.ts";
import { type Series, type StratumKey, stratify } from "./samples.ts";
import type { ReleasePolicy } from "./settings.ts";
import { slicesOf, tallyReader } from "./slices.ts";
import { stagesOf } from "./stages.ts";

// One value of a label takes the place of a release, and the label's other values that of the baseline.

/** Of each label. Every value costs a pass over all the calls. */
const MAX_VALUES = 20;
/** In standard errors. The usual gap is estimated, and too low an estimate would make it look new. */
const USUAL_GAP_ERRORS = 2;

export interface LabelTraffic {
  /** The calls in which a fault is looked for. */
  recent: readonly Series[];
  /** Those from before, which show what is usual for each value. */
  earlier: readonly Series[];
}

export interface LabelLookOptions {
  policy: ReleasePolicy;
  /** Only calls from before this are used. */
  now: number;
  /** How many values and periods share the chance of a false alarm. */
  rivals: number;
  /** The subjects of the value's harms that were reported before. */
  reported?: readonly string[];
}

/** The values that are looked at: each named label's commonest. A call without the label has no value to blame. */
export function labelValuesOf(series: readonly Series[], labels: readonly string[]): Suspect[] {
  return labels.flatMap((dimension, place) => {
    const values = groupBy(series, (one) => one.labels[place] ?? "").map((own) => ({
      value: own[0].labels[place] ?? "",
      size: sumOf(own, ({ samples }) => samples.length),
    }));
    if (values.length < 2) return [];
    const named = values.filter(({ value }) => value !== "").sort((a, b) => b.size - a.size);
    return named.slice(0, MAX_VALUES).map(({ value }) => ({ dimension, value }));
  });
}

/** What has begun to go worse for one value than for the others at the same time. */
export function* findLabelHarms(
  traffic: LabelTraffic,
  label: Suspect,
  options: LabelLookOptions,
): Steps<ReleaseHarm[]> {
  const { policy, now, rivals, reported = [] } = options;
  const place = policy.labels.indexOf(label.dimension);
  // A reported fault is followed into later versions, which have no calls from before it to be matched with.
  const split = { place, value: label.value, byVersion: reported.length === 0 };
  const [own, others] = sidesOf(traffic.recent, split);
  const strata = yield* matchedInTime(own, others, now);
  const slices = slicesOf(strata, []).map((slice) => ({ ...slice, label, rivals: rivals * slice.rivals }));
  const comparing: Comparing = { mode: "concurrent", strata, slices, tallies: tallyReader(), policy, reported };
  const gaps = (yield* findSuspicions(comparing)).filter(({ strength }) => strength >= STANDING_SHARE);
  if (gaps.length === 0) return [];

  const [ownBefore, othersBefore] = sidesOf(traffic.earlier, split);
  const history = {
    usualGap: yield* matchedInTime(ownBefore, othersBefore, now),
    ownChange: upTo(yield* stratify(own, ownBefore), now).map((one) => inBlocks(one, ONE_BLOCK)),
  };
  const suspicions = yield* mapInSteps(gaps, (gap) => {
    const evidence = evidenceThatItBegan(gap, history, comparing);
    const strength = Math.min(gap.strength, evidence / gap.threshold);
    return { ...gap, strength, lead: Math.min(gap.lead, evidence - gap.threshold) };
  });
  return provenHarms(suspicions, comparing);
}

interface Split {
  /** Of the label among those that the settings name. */
  place: number;
  value: string;
  byVersion: boolean;
}

/** Calls are matched on their version and their other labels, so that a value is not blamed for what those do. */
function sidesOf(series: readonly Series[], { place, value, byVersion }: Split): [own: Series[], others: Series[]] {
  const sides: [Series[], Series[]] = [[], []];
  for (const one of series) {
    sides[one.labels[place] === value ? 0 : 1].push({
      ...one,
      labels: one.labels.with(place, byVersion ? one.version : ""),
    });
  }
  return sides;
}

function* matchedInTime(own: readonly Series[], others: readonly Series[], now: number): Steps<MatchedStratum[]> {
  const strata = upTo(yield* stratify(own, others), now);
  const blocks = { ...BLOCKS_OF_TIME, ...stagesOf(strata) };
  return yield* mapInSteps(strata, (one) => inBlocks(one, blocks));
}

const keyOf = ({ source, tool, model, labels }: StratumKey): string => JSON.stringify([source, tool, model, labels]);

/**
 * The lesser evidence of two: that the gap to the other values is wider than usual, which an outage does not make it,
 * and that the value is worse than it was, which the others' recovery does not make it.
 */
function evidenceThatItBegan(
  { slice, measure, difference }: Suspicion,
  history: Record<"usualGap" | "ownChange", readonly MatchedStratum[]>,
  { tallies }: Comparing,
): number {
  const keys = new Set(slice.strata.map(keyOf));
  const talliesIn = (strata: readonly MatchedStratum[]): Tally[] =>
    tallies({ strata: strata.filter((one) => keys.has(keyOf(one))) }, measure);
  const ownTallies = talliesIn(history.ownChange);
  const [usual, change] = [differenceOf(talliesIn(history.usualGap), measure), differenceOf(ownTallies, measure)];
  if (!usual || !change || change.baseline.units < MIN_SESSIONS_APART) return 0;
  const factor = Math.max(1, usualFactorOf(usual, measure));
  const { concurrent, previous } = TOLERANCE;
  if (measure === LATENCY) {
    return Math.min(
      latencyEvidence(difference, factor * concurrent.latency),
      latencyEvidence(change, previous.latency),
    );
  }
  return Math.min(
    rateEvidence(tallies(slice, measure), difference, factor * concurrent.rate),
    rateEvidence(ownTallies, change, previous.rate),
  );
}

/** How many times the others' rate or duration the value may have had. */
function usualFactorOf({ release, baseline, change, variance }: Difference, measure: Measure): number {
  const error = USUAL_GAP_ERRORS * Math.sqrt(variance);
  if (measure === LATENCY) return Math.exp(change + error);
  // One failure is added to each side, so that an error which neither has had gives 1.
  const oneFailure = 1 / release.calls;
  return (release.mean + error + oneFailure) / (baseline.mean + oneFailure);
}
