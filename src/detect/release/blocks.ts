import { HOUR_MS } from "../../shared/time.ts";
import { rateWeight, timeWeight } from "./measures.ts";
import type { Entry, Sample, Stratum } from "./samples.ts";
import type { Stages } from "./stages.ts";

/** One side's weighted sums. */
export type Totals = Pick<Sample, "calls" | "timed" | "logMs" | "sized">;

/** A run of time in one stratum. Calls are compared only within a block, where an outage hits both sides alike. */
export interface Block {
  entries: Entry[];
  /** Those with a failure or an empty result, which are few. */
  notable: Entry[];
  release: Totals;
  baseline: Totals;
}

export type Coverage = Pick<Sample, "timed" | "sized"> & { successes: number };

export interface MatchedStratum extends Stratum {
  /** Only those that have calls of both sides. */
  blocks: readonly Block[];
  /** The entries with a failure. */
  failed: readonly Entry[];
  /** Unweighted, matched or not. */
  release: Coverage;
  baseline: Coverage;
}

/** Enough to hold some of each side at a share of 2%. In a busy fleet that is a few seconds. */
export const BLOCKS_OF_TIME = { maxEntries: 48, maxMs: HOUR_MS };
/** For versions that never ran together. */
export const ONE_BLOCK = { maxEntries: Number.POSITIVE_INFINITY, maxMs: Number.POSITIVE_INFINITY };

/** The strata as they stood at `time`. It sets each unit's count of calls, so use one result at a time. */
export function upTo(strata: readonly Stratum[], time: number): Stratum[] {
  return strata.flatMap((stratum) => {
    const entries: Entry[] = [];
    for (const entry of stratum.entries) {
      if (entry.time >= time) break;
      entry.use.calls = entry.callsSoFar;
      entries.push(entry);
    }
    return entries.length > 0 ? [{ ...stratum, entries }] : [];
  });
}

const newCoverage = (): Coverage => ({ successes: 0, timed: 0, sized: 0 });
const newTotals = (): Totals => ({ calls: 0, timed: 0, logMs: 0, sized: 0 });

export function inBlocks(
  stratum: Stratum,
  { maxEntries, maxMs, overlap, cuts = [] }: typeof BLOCKS_OF_TIME & Partial<Stages>,
): MatchedStratum {
  const blocks: Block[] = [];
  const failed: Entry[] = [];
  let block: Block | undefined;
  let endsAt = 0;
  const [own, others] = [newCoverage(), newCoverage()];
  for (const entry of stratum.entries) {
    const { sample } = entry;
    if (sample.failures.length > 0) failed.push(entry);
    const coverage = entry.isRelease ? own : others;
    coverage.successes += sample.calls - sample.failures.length;
    coverage.timed += sample.timed;
    coverage.sized += sample.sized;
    if (overlap && (sample.time < overlap.first || sample.time > overlap.last)) continue;
    if (!block || block.entries.length >= maxEntries || sample.time >= endsAt) {
      block = { entries: [], notable: [], release: newTotals(), baseline: newTotals() };
      endsAt = Math.min(sample.time + maxMs, cuts.find((cut) => cut > sample.time) ?? Number.POSITIVE_INFINITY);
      blocks.push(block);
    }
    block.entries.push(entry);
    if (sample.failures.length > 0 || sample.empty > 0) block.notable.push(entry);
    const totals = entry.isRelease ? block.release : block.baseline;
    totals.calls += rateWeight(entry) * sample.calls;
    totals.sized += rateWeight(entry) * sample.sized;
    totals.timed += timeWeight(entry) * sample.timed;
    totals.logMs += timeWeight(entry) * sample.logMs;
  }
  return {
    ...stratum,
    failed,
    release: own,
    baseline: others,
    blocks: blocks.filter(({ release, baseline }) => release.calls * baseline.calls > 0),
  };
}
