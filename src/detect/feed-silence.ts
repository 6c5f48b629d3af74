import { HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { type Detector, isNewNormal, newProblem, type Problem } from "./detector.ts";

const HOURS_REMEMBERED = 8 * 24;
/** A silence alerts at this many times the longest that this time of day has had. */
const GAP_FACTOR = 3;
/** The hours of the day that speak for this one: people do not leave work at the same minute every day. */
const NEIGHBOURS = [-1, 0, 1];
/** Only a feed that has been steady can be missed: one person at a keyboard comes and goes. */
const STEADY = { longestGapMinutes: 15, leastHours: 16 };
/** The last hour weighs most in the usual calls a minute. */
const PACE_KEPT = 59 / 60;

interface Watched {
  lastCallAt: number | null;
  quietMinutes: number;
  /** This silence has had its alert. */
  isReported: boolean;
  callsPerMinute: number;
  open: Problem[];
}

/** No calls at all, at a time of day that has always had them. Learned: the longest silence in each recent hour. */
export const feedSilenceDetector: Detector<Map<number, number>, Watched> = {
  name: "feedSilence",
  judgesProvisionally: false,
  start: () => ({
    learned: new Map(),
    watched: { lastCallAt: null, quietMinutes: 0, isReported: false, callsPerMinute: 0, open: [] },
  }),
  step(longestGaps, watched, { start, pairs, isBlind }, { rules }) {
    const end = start + MINUTE_MS;
    const hour = Math.floor(start / HOUR_MS);
    const [problem] = watched.open;
    if (pairs.length > 0) {
      const calls = pairs.reduce((sum, pair) => sum + pair.calls, 0);
      watched.callsPerMinute = PACE_KEPT * watched.callsPerMinute + (1 - PACE_KEPT) * calls;
      watched.lastCallAt = end;
      watched.quietMinutes = 0;
      watched.isReported = false;
      if (problem) problem.end = { time: end, reason: "recovered" };
    } else if (isBlind || watched.lastCallAt === null) {
      return;
    } else {
      watched.quietMinutes += 1;
      const limit = Math.max(rules.silentAfterMinutes, GAP_FACTOR * usualGap(longestGaps, hour));
      if (problem) {
        problem.until = end;
        if (isNewNormal(problem, end, rules)) problem.end = { time: end, reason: "accepted" };
      } else if (watched.quietMinutes >= limit && !watched.isReported) {
        watched.isReported = true;
        watched.open.push(
          newProblem("feed_silent", { since: watched.lastCallAt, firedAt: end, usual: watched.callsPerMinute }),
        );
      }
    }
    if (!longestGaps.has(hour)) {
      for (const old of longestGaps.keys()) if (old < hour - HOURS_REMEMBERED) longestGaps.delete(old);
    }
    longestGaps.set(hour, Math.max(longestGaps.get(hour) ?? 0, watched.quietMinutes));
  },
};

/** Endless unless the feed is steady, and has been so at this time of day on every day seen. */
function usualGap(longestGaps: ReadonlyMap<number, number>, hour: number): number {
  const gaps: number[] = [];
  for (let earlier = hour - 24; earlier > hour - HOURS_REMEMBERED; earlier -= 24) {
    gaps.push(...NEIGHBOURS.flatMap((offset) => longestGaps.get(earlier + offset) ?? []));
  }
  const isSteady = (gap: number): boolean => gap <= STEADY.longestGapMinutes;
  const isSteadyNow = gaps.length >= NEIGHBOURS.length && gaps.every(isSteady);
  const isMissed = isSteadyNow && [...longestGaps.values()].filter(isSteady).length >= STEADY.leastHours;
  return isMissed ? Math.max(...gaps) : Number.POSITIVE_INFINITY;
}
