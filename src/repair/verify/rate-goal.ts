import { type Counts, rateOf } from "../../model/repair-exposure.ts";
import { wilsonInterval } from "../../shared/proportion.ts";

/** Healthy rates wander by about this share of themselves from day to day. */
const RELATIVE_MARGIN = 0.25;
/** No number of calls can show that a rate is zero. This much takes about 900. */
const MIN_MARGIN = 0.01;
/** So that a small rise does not fit inside the margin. */
const MAX_SHARE_OF_RISE = 0.25;
/** What must be left of a rate that never rose, or whose usual level is not known. */
const SHARE_LEFT_WITHOUT_RISE = 0.25;

export interface RateGoal {
  /** Undefined when no lower rate is on record to return to. */
  usual: number | undefined;
  fixedUnder: number;
  /** Higher, so that a rate at the edge does not go back and forth. */
  failingOver: number;
  backOver: number;
}

export function rateGoal(episode: Counts, usualCounts: Counts): RateGoal {
  const [rate, usual] = [rateOf(episode), rateOf(usualCounts)];
  if (wilsonInterval(usualCounts.failures, usualCounts.calls).high >= rate) {
    const fixedUnder = SHARE_LEFT_WITHOUT_RISE * rate;
    return { usual: undefined, fixedUnder, failingOver: 2 * fixedUnder, backOver: 2 * fixedUnder };
  }
  const margin = Math.min(Math.max(RELATIVE_MARGIN * usual, MIN_MARGIN), MAX_SHARE_OF_RISE * (rate - usual));
  return { usual, fixedUnder: usual + margin, failingOver: usual + 2 * margin, backOver: (usual + rate) / 2 };
}
