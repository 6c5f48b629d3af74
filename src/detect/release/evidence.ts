import { sumOf } from "../../shared/group-by.ts";
import type { Difference, Tally } from "./difference.ts";

// Evidence is the logarithm of a likelihood ratio, averaged over the sizes that a harm may have. Without harm, the
// chance that it ever reaches x is about exp(-x) at most, however often it is looked at (Ville's inequality).

/** Rates as multiples of the tolerated one, and slowdowns as factors. */
const RATE_RATIOS = [1.4, 2, 3, 5, 10, 30, 200];
const SLOWDOWNS = [1.05, 1.15, 1.4, 2, 3, 5, 10].map(Math.log);
/** Durations that never vary would make any difference certain. */
const MIN_SESSION_DEVIATION = 0.05;

function logMeanExp(values: readonly number[]): number {
  const largest = Math.max(...values);
  return largest + Math.log(values.reduce((sum, value) => sum + Math.exp(value - largest), 0) / values.length);
}

/**
 * How much better a harm explains on which side of each block the failures fell than a rate of
 * `tolerance` times the baseline's does. How many there were plays no part, so an outage is no evidence.
 */
function evidenceAt(tallies: readonly Tally[], tolerance: number, dispersion: number): number {
  const failed = tallies.filter(({ amount, baselineAmount }) => amount + baselineAmount > 0);
  const ratios = RATE_RATIOS.map((ratio) => {
    let sum = 0;
    for (const { size, amount, baselineSize, baselineAmount } of failed) {
      const share = (tolerance * size) / (tolerance * size + baselineSize);
      sum += amount * Math.log(ratio) - (amount + baselineAmount) * Math.log(1 + share * (ratio - 1));
    }
    return sum / dispersion;
  });
  return logMeanExp(ratios);
}

/** The most that `rateEvidence` can be, from the blocks' sums alone: as if no session's calls were alike. */
export function maxRateEvidence(tallies: readonly Tally[], tolerance: number): number {
  const amount = sumOf(tallies, (one) => one.amount);
  return amount > 0 ? evidenceAt(tallies, tolerance, sumOf(tallies, (one) => one.poissonVariance) / amount) : 0;
}

/** That the release's rate is more than `tolerance` times the baseline's. */
export function rateEvidence(tallies: readonly Tally[], { release, baseline }: Difference, tolerance: number): number {
  if (release.affected === 0) return 0;
  const dispersion = Math.max(release.dispersion, baseline.dispersion);
  return evidenceAt(tallies, tolerance, dispersion);
}

/** That the release's calls take more than `tolerance` times as long as the baseline's. */
export function latencyEvidence({ release, baseline, change, variance }: Difference, tolerance: number): number {
  const excess = change - Math.log(tolerance);
  const spread = Math.max(variance, MIN_SESSION_DEVIATION ** 2 * (release.leverage + baseline.leverage));
  const sessions = Math.min(release.units, baseline.units);
  const evidence = logMeanExp(SLOWDOWNS.map((size) => (size * (excess - size / 2)) / spread));
  // The variance is itself estimated, which Student's distribution allows for.
  return evidence > 0 ? sessions * Math.log1p(evidence / sessions) : evidence;
}
