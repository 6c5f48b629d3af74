/** Failures seen, beside the number that the baseline expected of the same calls. */
export interface Tally {
  failures: number;
  expected: number;
}

/**
 * How much better "the rate has risen" explains a tally than "the baseline holds", in nats: each one makes chance
 * e times less likely. `variance` is that of the baseline's own logarithm. The baseline is moved toward the
 * failures as far as that doubt allows (a gamma prior), so that no count can prove a rise of a few percent.
 */
export function evidenceOfRise({ failures, expected }: Tally, variance = 0): number {
  if (failures <= expected || expected <= 0) return 0;
  if (variance === 0) return failures * Math.log(failures / expected) - (failures - expected);
  const shape = 1 / variance;
  const scale = (shape + failures) / (shape + expected);
  return failures * Math.log(failures / (expected * scale)) - shape * Math.log(scale);
}

/** The sizes of rise that are thought possible, and how likely each is. Most are modest. */
const RISES = [
  { factor: 2, chance: 0.1 },
  { factor: 3, chance: 0.25 },
  { factor: 4.5, chance: 0.25 },
  { factor: 7, chance: 0.2 },
  { factor: 11, chance: 0.13 },
  { factor: 18, chance: 0.06 },
  { factor: 50, chance: 0.009 },
  { factor: 300, chance: 0.001 },
];

/**
 * The same question, averaged over the sizes that a rise may have instead of at the one that fits best: the log of a
 * Bayes factor between negative binomial counts. Three failures in a quiet minute fit a hundredfold rise best, and
 * across a fleet they happen every day.
 */
export function oddsOfRise({ failures, expected }: Tally, variance: number): number {
  if (failures <= expected) return 0;
  const shape = 1 / variance;
  const logs = RISES.map(
    ({ factor, chance }) =>
      Math.log(chance) +
      failures * Math.log(factor) -
      (failures + shape) * Math.log1p(((factor - 1) * expected) / (shape + expected)),
  );
  const largest = Math.max(...logs);
  return largest + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - largest), 0));
}

export function addTally(total: Tally, { failures, expected }: Tally): void {
  total.failures += failures;
  total.expected += expected;
}

export function fadeTally(tally: Tally, kept: number): void {
  tally.failures *= kept;
  tally.expected *= kept;
}

export const emptyTally = (): Tally => ({ failures: 0, expected: 0 });
