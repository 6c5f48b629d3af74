import { entryOf } from "../shared/maps.ts";
import { ceilTo, MINUTE_MS, SECOND_MS } from "../shared/time.ts";

/** A clock that is off by less holds an alert up by less than the wait for late events. */
export const MAX_AHEAD_MS = MINUTE_MS;
const MAX_BEHIND_MS = 2 * MINUTE_MS;
/** Buffers and long calls explain a shorter lag, and late events alert as they are. */
export const MIN_SUSPECT_LAG_MS = 5 * MINUTE_MS;
/** Detection reads this far into the future, so a corrected time may lie there. */
const FUTURE_READ_MS = 5 * SECOND_MS;
/** An offset in use is kept while it is this close, so that a session's events stay in order. */
const SAME_OFFSET_MS = 2 * MINUTE_MS;
/** A slow clock keeps one lag. A backlog's lag shrinks as it drains, and a resent batch's grows with the time. */
const STEADY = { requests: 3, forMs: 15 * SECOND_MS, jitterMs: 10 * SECOND_MS, driftShare: 0.4 };
const LAG_KEPT_MS = 30 * MINUTE_MS;
const MAX_LAGS_A_SENDER = 8;
const MAX_SENDERS = 10_000;

/** How far behind a sender's newest events have been, over several requests. */
interface Lag {
  ms: number;
  firstAt: number;
  lastAt: number;
  requests: number;
  isSteady: boolean;
}

export interface ClockReading {
  /** Tells one sender from another, as far as that can be done. */
  sender: string;
  /** The time of the newest event, by the sender's clock. */
  newest: number;
  /** When the request left, by the same clock, if the sender said. */
  sentAt?: number | undefined;
  now: number;
}

/** Tells a wrong clock from events that are only late. */
export class ClockOffsets {
  readonly #lags = new Map<string, Lag[]>();

  /** How far the sender's clock is ahead, in whole minutes, or 0 unless it is known to be wrong. */
  offsetOf(reading: ClockReading, inUse: readonly number[] = []): number {
    const seen = this.#measure(reading);
    if (seen === 0) return 0;
    const least = seen - FUTURE_READ_MS;
    return inUse.find((offset) => offset >= least && offset < seen + SAME_OFFSET_MS) ?? ceilTo(least, MINUTE_MS);
  }

  #measure({ sender, newest, sentAt, now }: ClockReading): number {
    // No event happens after it is sent, whatever the sender says of its clock.
    const aheadMs = Math.max(newest, sentAt ?? newest) - now;
    if (aheadMs > MAX_AHEAD_MS) return aheadMs;
    if (sentAt !== undefined) return aheadMs < -MAX_BEHIND_MS ? aheadMs : 0;
    return -aheadMs >= MIN_SUSPECT_LAG_MS && this.#isSteady(sender, -aheadMs, now) ? aheadMs : 0;
  }

  #isSteady(sender: string, lagMs: number, now: number): boolean {
    if (this.#lags.size >= MAX_SENDERS) this.#lags.clear();
    const lags = entryOf(this.#lags, sender, () => []).filter(({ lastAt }) => now - lastAt < LAG_KEPT_MS);
    const known = lags.find(
      ({ ms, isSteady }) => Math.abs(lagMs - ms) <= (isSteady ? SAME_OFFSET_MS : STEADY.jitterMs),
    );
    const lag = known ?? { ms: lagMs, firstAt: now, lastAt: now, requests: 0, isSteady: false };
    const forMs = now - lag.firstAt;
    lag.requests += 1;
    lag.lastAt = now;
    lag.isSteady ||=
      lag.requests >= STEADY.requests && forMs >= STEADY.forMs && Math.abs(lagMs - lag.ms) <= STEADY.driftShare * forMs;
    this.#lags.set(sender, [lag, ...lags.filter((one) => one !== lag)].slice(0, MAX_LAGS_A_SENDER));
    return lag.isSteady;
  }
}
