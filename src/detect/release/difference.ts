import { sequentialQuantile } from "../../shared/estimate.ts";
import type { MatchedStratum } from "./blocks.ts";
import { amountOf, LATENCY, type Measure, rateWeight, sizeOf, weightOf } from "./measures.ts";
import { type Entry, isFirstMet, newMark } from "./samples.ts";

/** One block's weighted sums of a measure, where both sides have calls that it applies to. */
export interface Tally {
  entries: readonly Entry[];
  size: number;
  amount: number;
  baselineSize: number;
  baselineAmount: number;
  /** What the variance of `amount` would be if calls were independent. */
  poissonVariance: number;
}

export function tally({ blocks }: MatchedStratum, measure: Measure): Tally[] {
  const tallies: Tally[] = [];
  for (const { entries, notable, release, baseline } of blocks) {
    const [size, baselineSize] = [sizeOf(measure, release), sizeOf(measure, baseline)];
    if (size === 0 || baselineSize === 0) continue;
    const sums = { entries, size, amount: 0, baselineSize, baselineAmount: 0, poissonVariance: 0 };
    tallies.push(sums);
    if (measure === LATENCY) {
      sums.amount = release.logMs;
      sums.baselineAmount = baseline.logMs;
      continue;
    }
    for (const entry of notable) {
      const weight = rateWeight(entry);
      const amount = weight * amountOf(measure, entry.sample);
      if (entry.isRelease) {
        sums.amount += amount;
        sums.poissonVariance += weight * amount;
      } else sums.baselineAmount += amount;
    }
  }
  return tallies;
}

export interface Means {
  release: number;
  baseline: number;
  /** The sum of the blocks' weights. */
  weight: number;
}

/** Each side's mean over the same blocks, with Mantel and Haenszel's weights. */
export function meansOf(tallies: readonly Tally[]): Means {
  const sums = { release: 0, baseline: 0, weight: 0 };
  for (const { size, amount, baselineSize, baselineAmount } of tallies) {
    const total = size + baselineSize;
    sums.release += (amount * baselineSize) / total;
    sums.baseline += (baselineAmount * size) / total;
    sums.weight += (size * baselineSize) / total;
  }
  const { weight } = sums;
  return weight > 0 ? { release: sums.release / weight, baseline: sums.baseline / weight, weight } : sums;
}

export interface Side {
  mean: number;
  calls: number;
  sessions: number;
  /** The independent observations: users, and sessions whose user is not known. */
  units: number;
  /** Unweighted, with the sessions that had any, and those of them that were not imported. */
  amount: number;
  affected: number;
  liveAffected: number;
  /** How many times as much its count varies as one of independent calls would. */
  dispersion: number;
  /** Its part of the variance of the difference. */
  variance: number;
  /** What that would be if each session's mean had a variance of 1. */
  leverage: number;
}

export interface Difference {
  release: Side;
  baseline: Side;
  change: number;
  variance: number;
  /** What one more session would add to the variance, if it were unlike all that were seen. */
  unseenVariance: number;
}

interface UnitSums {
  calls: number;
  count: number;
  isLive: boolean;
  /** Its weight in the difference, and how far it moves that. */
  weight: number;
  influence: number;
  /** Its weighted count, the same with squared weights, and its distance from what its side would give it. */
  amount: number;
  poissonVariance: number;
  residual: number;
}

const newSums = (): UnitSums => ({
  calls: 0,
  count: 0,
  isLive: false,
  weight: 0,
  influence: 0,
  amount: 0,
  poissonVariance: 0,
  residual: 0,
});

interface Units {
  units: UnitSums[];
  sessions: number;
}

const newUnits = (): Units => ({ units: [], sessions: 0 });

/** How unlike the others an unseen session may be: every call fails, or takes 7 times as long. */
const UNSEEN_SESSION = { share: 1, logMs: 2 };

/** The difference of the means, with a variance that takes each session as one observation (a sandwich estimate). */
export function differenceOf(tallies: readonly Tally[], measure: Measure): Difference | undefined {
  const means = meansOf(tallies);
  if (means.weight === 0) return undefined;
  const change = means.release - means.baseline;
  const [own, others] = [newUnits(), newUnits()];
  const mark = newMark();
  for (const { entries, size, amount, baselineSize, baselineAmount } of tallies) {
    const share = size / (size + baselineSize);
    const blockMean = (amount + baselineAmount) / (size + baselineSize);
    for (const entry of entries) {
      const { sample, isRelease, unit } = entry;
      const calls = sizeOf(measure, sample);
      if (calls === 0) continue;
      const count = amountOf(measure, sample);
      const weight = weightOf(measure, entry);
      const contrast = isRelease ? 1 - share : -share;
      const side = isRelease ? own : others;
      if (isFirstMet(entry.session, mark)) side.sessions++;
      if (isFirstMet(unit, mark)) unit.place = side.units.push(newSums()) - 1;
      const sums = side.units[unit.place] as UnitSums;
      sums.calls += calls;
      sums.count += count;
      sums.isLive ||= !sample.isBackfill && count > 0;
      sums.weight += (contrast * weight * calls) / means.weight;
      sums.influence += (contrast * weight * (count - calls * (blockMean + contrast * change))) / means.weight;
      sums.amount += weight * count;
      sums.poissonVariance += weight * weight * count;
      sums.residual += weight * (count - calls * (isRelease ? means.release : means.baseline));
    }
  }
  const [release, baseline] = [sideOf(own, means.release), sideOf(others, means.baseline)];
  // A few sessions that happen to agree say little of how sessions vary, so the larger side speaks for both.
  const [larger, smaller] = release.units > baseline.units ? [release, baseline] : [baseline, release];
  const borrowed = (larger.variance / larger.leverage) * smaller.leverage;
  const unseen = measure === LATENCY ? UNSEEN_SESSION.logMs : UNSEEN_SESSION.share;
  return {
    release,
    baseline,
    change,
    variance: larger.variance + Math.max(smaller.variance, borrowed),
    unseenVariance: (unseen / release.sessions) ** 2,
  };
}

function sideOf({ units, sessions }: Units, mean: number): Side {
  const side = { mean, sessions, units: units.length, calls: 0, amount: 0, affected: 0, liveAffected: 0 };
  const sums = { variance: 0, leverage: 0, amount: 0, poissonVariance: 0, residuals: 0 };
  for (const session of units) {
    side.calls += session.calls;
    side.amount += session.count;
    side.affected += Number(session.count > 0);
    side.liveAffected += Number(session.isLive);
    sums.variance += session.influence ** 2;
    sums.leverage += session.weight ** 2;
    sums.amount += session.amount;
    sums.poissonVariance += session.poissonVariance;
    sums.residuals += session.residual ** 2;
  }
  const dispersion = sums.amount > 0 ? Math.max(sums.poissonVariance, sums.residuals) / sums.amount : 0;
  return { ...side, dispersion, variance: sums.variance, leverage: sums.leverage };
}

const INTERVAL_ERROR = 0.05;
/** Tightest at about 150 sessions of a small canary, which is far fewer than an experiment is read at. */
const TUNED_FOR_UNITS = 600;

/** Half the width of a 95% interval that holds at every look at once: now, or with `growth` times the traffic. */
export function halfWidthOf({ release, baseline, variance, unseenVariance }: Difference, growth = 1): number {
  const quantile = sequentialQuantile(growth * baseline.units, growth * release.units, INTERVAL_ERROR, TUNED_FOR_UNITS);
  return quantile * Math.sqrt(variance / growth + unseenVariance / growth ** 2);
}
