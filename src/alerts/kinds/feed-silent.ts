import type { MinuteDetector } from "../../detect/detector.ts";
import { isNewNormal, newProblem, type Problem } from "../../detect/problem.ts";
import { formatDuration } from "../../shared/format.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, KindSettings } from "../kind.ts";
import { noCallsText, summaryText } from "../wording.ts";
import { silenceSettings } from "./tool-silent.ts";

type Settings = KindSettings<typeof silenceSettings>;

const HOURS_REMEMBERED = 8 * 24;
/** A silence alerts at this many times the longest that this time of day has had. */
const GAP_FACTOR = 3;
/** The hours of the day that speak for this one: people do not leave work at the same minute every day. */
const NEIGHBOURS = [-1, 0, 1];
/** Only a feed that has been steady can be missed: one person at a keyboard comes and goes. */
const STEADY = { longestGapMinutes: 15, minHours: 16 };
/** The last hour weighs most in the usual calls a minute. */
const RATE_KEPT = 59 / 60;

interface Current {
  lastCallAt: number | null;
  quietMinutes: number;
  /** This silence has had its alert. */
  isReported: boolean;
  callsPerMinute: number;
  open: Problem[];
}

const detector: MinuteDetector<Map<number, number>, Current, Settings> = {
  checkpointKey: "feedSilence",
  runsProvisionally: false,
  start: () => ({
    learned: new Map(),
    current: { lastCallAt: null, quietMinutes: 0, isReported: false, callsPerMinute: 0, open: [] },
  }),
  step(longestGaps, current, { start, pairs, isDowntime }, { settings }) {
    const end = start + MINUTE_MS;
    const hour = Math.floor(start / HOUR_MS);
    const [problem] = current.open;
    if (pairs.length > 0) {
      const calls = pairs.reduce((sum, pair) => sum + pair.calls, 0);
      current.callsPerMinute = RATE_KEPT * current.callsPerMinute + (1 - RATE_KEPT) * calls;
      current.lastCallAt = end;
      current.quietMinutes = 0;
      current.isReported = false;
      if (problem) problem.end = { time: end, reason: "recovered" };
    } else if (isDowntime || current.lastCallAt === null) {
      return;
    } else {
      current.quietMinutes += 1;
      const limit = Math.max(settings.silentAfterMinutes, GAP_FACTOR * usualGap(longestGaps, hour));
      if (problem) {
        problem.until = end;
        if (isNewNormal(problem, end, settings)) problem.end = { time: end, reason: "accepted" };
      } else if (current.quietMinutes >= limit && !current.isReported) {
        current.isReported = true;
        current.open.push(newProblem({ since: current.lastCallAt, firedAt: end, usual: current.callsPerMinute }));
      }
    }
    if (!longestGaps.has(hour)) {
      for (const old of longestGaps.keys()) if (old < hour - HOURS_REMEMBERED) longestGaps.delete(old);
    }
    longestGaps.set(hour, Math.max(longestGaps.get(hour) ?? 0, current.quietMinutes));
  },
};

/** No calls at all, at a time of day that has always had them. Learned: the longest silence in each recent hour. */
export const feedSilent: AlertKind<Settings> = {
  name: "feed_silent",
  severity: "warning",
  measure: "calls",
  settings: silenceSettings,
  detector,
  describe: (facts) => ({
    title: `No tool calls for ${formatDuration(facts.to - facts.from)}`,
    summary: summaryText(facts, noCallsText(facts)),
  }),
  recoveredText: "Calls are arriving again.",
};

/** Endless unless the feed is steady, and has been so at this time of day on every day seen. */
function usualGap(longestGaps: ReadonlyMap<number, number>, hour: number): number {
  const gaps: number[] = [];
  for (let earlier = hour - 24; earlier > hour - HOURS_REMEMBERED; earlier -= 24) {
    gaps.push(...NEIGHBOURS.flatMap((offset) => longestGaps.get(earlier + offset) ?? []));
  }
  const isSteady = (gap: number): boolean => gap <= STEADY.longestGapMinutes;
  const isSteadyNow = gaps.length >= NEIGHBOURS.length && gaps.every(isSteady);
  const isMissed = isSteadyNow && [...longestGaps.values()].filter(isSteady).length >= STEADY.minHours;
  return isMissed ? Math.max(...gaps) : Number.POSITIVE_INFINITY;
}
