import { gammaln } from "simple-statistics";
import { type Moments, squaredResiduals } from "../../shared/estimate.ts";

/** Independent trials on one side. */
export interface Counts {
  failed: number;
  total: number;
}

/** A term this far below the sum so far ends the summing of a tail. */
const NEGLIGIBLE = 1e-9;

const logChoose = (n: number, k: number): number => gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1);

/**
 * The chance that `side` would get this many of the failures or more, were both sides alike: Fisher's exact test,
 * one-sided, as a mid-p value. It is 1 for a side that does not fail more often.
 */
export function chanceOfExcess(side: Counts, other: Counts): number {
  if (side.failed * other.total <= other.failed * side.total) return 1;
  const failed = side.failed + other.failed;
  const ways = logChoose(side.total + other.total, failed);
  let chance = 0;
  for (let own = side.failed; own <= Math.min(failed, side.total); own++) {
    const term = Math.exp(logChoose(side.total, own) + logChoose(other.total, failed - own) - ways);
    chance += own === side.failed ? term / 2 : term;
    if (term <= chance * NEGLIGIBLE) break;
  }
  return chance;
}

/** The smallest chance that any division of the same failures between the sides could give. */
export function smallestChance(first: Counts, second: Counts): number {
  const failed = first.failed + second.failed;
  const allOn = (side: Counts, other: Counts): number => {
    const own = Math.min(failed, side.total);
    return chanceOfExcess({ ...side, failed: own }, { ...other, failed: failed - own });
  };
  return Math.min(allOn(first, second), allOn(second, first));
}

/** Calls fail together within a unit, so they count as the fewer independent ones that would vary as much (Rao and Scott). */
export function effectiveCounts(first: Moments, second: Moments): [Counts, Counts] {
  const both = (sum: keyof Moments): number => first[sum] + second[sum];
  const pooled = { units: both("units"), x: both("x"), y: both("y"), xx: both("xx"), yy: both("yy"), xy: both("xy") };
  const independent = pooled.y * (1 - pooled.y / pooled.x);
  const designEffect = independent > 0 ? Math.max(1, squaredResiduals(pooled) / independent) : 1;
  const scaled = ({ x, y }: Moments): Counts => ({
    failed: Math.round(y / designEffect),
    total: Math.round(x / designEffect),
  });
  return [scaled(first), scaled(second)];
}
