import type { Tally } from "./evidence.ts";
import { addFailures, newSessionCounts, type SessionCounts, type Spread, trimmed } from "./session-counts.ts";

/** One minute of one series, or the sum of several. */
export interface Exposure {
  calls: number;
  expected: number;
  /** Expected failures times the variance of their logarithm. */
  doubt: number;
}

export interface Observation extends Exposure {
  failures: { session: number; count: number }[];
}

/** Everything since the moment at which a rise by `factor` would most likely have begun: a CUSUM, with its sums. */
export interface Onset extends Exposure {
  factor: number;
  since: number;
  /** How much of the rise the baseline has learned since. An onset is held against the baseline from before it. */
  learnedFactor: number;
  counts: SessionCounts;
  spread: Spread;
}

/** A session's second failure counts as half, and more only if other sessions have as many. */
export const SESSION_LIMIT = 1.5;
/** Below this many sessions' worth of failures, nothing alerts. */
const MIN_SESSIONS = 3;
/** Repeats within a session grow with the rate itself, so a part of them is put down to the rise. */
const REPEATS_EXPLAINED = 0.5;

export const newObservation = (): Observation => ({ calls: 0, expected: 0, doubt: 0, failures: [] });

export function addExposure(total: Exposure, { calls, expected, doubt }: Exposure): void {
  total.calls += calls;
  total.expected += expected;
  total.doubt += doubt;
}

/** The onsets after one more minute. One is dropped as soon as the usual rate explains it better than its factor. */
export function advanceOnsets(
  onsets: readonly Onset[],
  factors: readonly number[],
  observation: Observation,
  minuteStart: number,
): Onset[] {
  const { calls, expected, doubt, failures } = observation;
  const hasFailures = failures.length > 0;
  const kept: Onset[] = [];
  let next = 0;
  for (const factor of factors) {
    const onset = onsets[next]?.factor === factor ? onsets[next++] : hasFailures && newOnset(factor, minuteStart);
    if (!onset) continue;
    onset.calls += calls;
    onset.expected += expected / onset.learnedFactor;
    onset.doubt += doubt / onset.learnedFactor;
    if (hasFailures) {
      addFailures(onset.counts, failures);
      onset.spread = trimmed(onset.counts, SESSION_LIMIT);
    }
    if (onset.spread.failures * Math.log(factor) > (factor - 1) * onset.expected) kept.push(onset);
  }
  return kept;
}

function newOnset(factor: number, since: number): Onset {
  const counts = newSessionCounts();
  return {
    factor,
    since,
    learnedFactor: 1,
    calls: 0,
    expected: 0,
    doubt: 0,
    counts,
    spread: { sessions: 0, failures: 0, squares: 0 },
  };
}

/** How many failures count as one, given how they bunch in sessions. */
export function bunchingOf(
  { spread, expected }: Pick<Onset, "spread" | "expected">,
  repeatsExplained = REPEATS_EXPLAINED,
): number {
  const ratio = Math.max(1, spread.failures / expected);
  return 1 + (spread.squares / spread.failures - 1) / ratio ** repeatsExplained;
}

/** The onset with the most evidence, as `weigh` counts it from independent failures and the baseline's variance. */
export function strongestOnset(
  onsets: readonly Onset[],
  weigh: (tally: Tally, variance: number, since: number) => number,
  { maxPerSession = Number.POSITIVE_INFINITY, repeatsExplained = REPEATS_EXPLAINED } = {},
): { onset: Onset; evidence: number } | undefined {
  let strongest: { onset: Onset; evidence: number } | undefined;
  for (const onset of onsets) {
    const { spread, expected, doubt } = onset;
    if (spread.sessions < MIN_SESSIONS) continue;
    const bunching = bunchingOf(onset, repeatsExplained);
    const independent = { failures: spread.failures / bunching, expected: expected / bunching };
    const weight = weigh(independent, doubt / expected, onset.since);
    // Kish's effective count: sessions with very unequal shares count as fewer.
    const evidence = Math.min(weight, (maxPerSession * spread.failures ** 2) / spread.squares);
    if (evidence > (strongest?.evidence ?? 0)) strongest = { onset, evidence };
  }
  return strongest;
}
