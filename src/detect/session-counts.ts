/** Failures by session. Failures in one session share their cause, so they are less evidence than as many apart. */
export interface SessionCounts {
  bySession: Map<number, number>;
  /** Sessions that were let go of to bound the map. */
  folded: Spread;
}

export interface Spread {
  sessions: number;
  failures: number;
  squares: number;
}

const MAX_SESSIONS_KEPT = 200;
/** Of the harmonic mean of the sessions' counts, which a few huge counts barely move. */
const OUTLYING_FACTOR = 2;

export function newSessionCounts(): SessionCounts {
  return { bySession: new Map(), folded: { sessions: 0, failures: 0, squares: 0 } };
}

export const NO_COUNTS: Readonly<SessionCounts> = newSessionCounts();

export function addFailures(counts: SessionCounts, failures: readonly { session: number; count: number }[]): void {
  const { bySession, folded } = counts;
  for (const { session, count } of failures) bySession.set(session, (bySession.get(session) ?? 0) + count);
  if (bySession.size <= MAX_SESSIONS_KEPT) return;
  const smallestFirst = [...bySession].sort(([, a], [, b]) => a - b);
  for (const [session, count] of smallestFirst.slice(0, -MAX_SESSIONS_KEPT / 2)) {
    bySession.delete(session);
    addSession(folded, count);
  }
}

/**
 * The counts with those of sessions that may be stuck cut down: to the third largest, or to a little over the typical
 * one, but not to below `minLimit`.
 */
export function trimmed({ bySession, folded }: SessionCounts, minLimit: number): Spread {
  // The three largest counts. This runs for every failure, and a sort would cost several times as much.
  let [first, second, third, reciprocals] = [0, 0, 0, 0];
  for (const count of bySession.values()) {
    third = Math.max(third, Math.min(second, count));
    second = Math.max(second, Math.min(first, count));
    first = Math.max(first, count);
    reciprocals += 1 / count;
  }
  const limit = Math.max(minLimit, Math.min(third, (OUTLYING_FACTOR * bySession.size) / reciprocals));
  const spread = { sessions: folded.sessions, failures: folded.failures, squares: folded.squares };
  for (const count of bySession.values()) addSession(spread, Math.min(count, limit));
  return spread;
}

function addSession(spread: Spread, failures: number): void {
  spread.sessions += 1;
  spread.failures += failures;
  spread.squares += failures ** 2;
}
