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
  const stretch = (shape + failures) / (shape + expected);
  return failures * Math.log(failures / (expected * stretch)) - shape * Math.log(stretch);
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
