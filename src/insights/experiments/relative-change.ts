import { type Moments, squaredResiduals } from "../../shared/estimate.ts";

/** A ratio beyond e^30 either way is as good as unbounded. */
const LOG_RATIO_LIMIT = 30;
const BISECTIONS = 50;

export interface RelativeChange {
  change: number | null;
  low: number;
  high: number | null;
}

/**
 * The variant's ratio relative to the control's, with an interval of `quantile` standard errors (none if infinite).
 * Each side's total is scaled to the Poisson count that would be as noisy, and the interval is where the likelihood
 * of the split between the two counts is high enough. Unlike the delta method, that stays sound with rare events,
 * with none at all on one side, and with uneven splits.
 */
export function relativeChange(control: Moments, variant: Moments, quantile: number): RelativeChange {
  const ratio = variant.y / variant.x / (control.y / control.x);
  const change = Number.isFinite(ratio) ? ratio - 1 : null;
  // A side that has not met a heavy user yet looks steadier than it is, so the noisier side speaks for both.
  const noise = Math.max(dispersion(control), dispersion(variant));
  if (noise === 0 || !Number.isFinite(quantile)) return { change, low: -1, high: null };

  const total = control.y + variant.y;
  const isPlausible = (logRatio: number): boolean => {
    const odds = (Math.exp(logRatio) * variant.x) / control.x;
    const deviance = surprise(variant.y, total / (1 + 1 / odds)) + surprise(control.y, total / (1 + odds));
    return (2 * deviance) / noise <= quantile ** 2;
  };
  const centre = Math.min(LOG_RATIO_LIMIT, Math.max(-LOG_RATIO_LIMIT, Math.log(ratio)));
  const bound = (limit: number): number | null =>
    isPlausible(limit) ? null : Math.expm1(lastTrue(isPlausible, centre, limit));
  return { change, low: bound(-LOG_RATIO_LIMIT) ?? -1, high: bound(LOG_RATIO_LIMIT) };
}

/** The variance of the total for each 1 of it. One unseen unit, off by a whole mean, keeps it above zero. */
function dispersion(moments: Moments): number {
  const { units, y } = moments;
  if (y === 0) return 0;
  return ((squaredResiduals(moments) * units) / Math.max(1, units - 1) + (y / units) ** 2) / y;
}

function surprise(seen: number, expected: number): number {
  return seen === 0 ? 0 : seen * Math.log(seen / expected);
}

/** Going from `inside` to `outside`, the first point at which the test stops holding. */
function lastTrue(holds: (value: number) => boolean, inside: number, outside: number): number {
  let [near, far] = [inside, outside];
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (near + far) / 2;
    if (holds(middle)) near = middle;
    else far = middle;
  }
  return far;
}
