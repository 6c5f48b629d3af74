/** The normal quantile of a two-sided 95% interval. */
const Z_95 = 1.96;

export interface Interval {
  low: number;
  high: number;
}

/** Wilson's score interval for a share, which stays sound with few trials and at 0 or 1. */
export function wilsonInterval(hits: number, trials: number, z = Z_95): Interval {
  if (trials === 0) return { low: 0, high: 1 };
  const centre = (hits + z ** 2 / 2) / (trials + z ** 2);
  const margin = (z * Math.sqrt((hits * (trials - hits)) / trials + z ** 2 / 4)) / (trials + z ** 2);
  return { low: hits === 0 ? 0 : centre - margin, high: hits === trials ? 1 : centre + margin };
}
