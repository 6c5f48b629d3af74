import { median } from "simple-statistics";
import { UNKNOWN } from "../events/error-classes.ts";
import type { Extent } from "../model/extent.ts";
import type { Habit } from "../model/habit.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import { entryOf } from "../shared/maps.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import { type Burst, highestPeaks, isWithin, type Peaks } from "./burst.ts";
import { contains, joinExtents } from "./extent.ts";

const WEEK_MS = 7 * DAY_MS;
const REMEMBERED_MS = 3 * WEEK_MS + DAY_MS;
/** For each class. */
const MAX_BURSTS_REMEMBERED = 3000;

/**
 * Bursts at any hour. The usual one is the third largest of those that came hours apart and at different times of day.
 * So an incident, however it flaps, counts once, as does a nightly job, and neither raises the bar for the next.
 */
const ANY_TIME = {
  lookBackMs: 2 * WEEK_MS,
  minInAWeek: 5,
  minAgeMs: DAY_MS,
  rank: 3,
  apartMs: 8 * HOUR_MS,
  apartOnClockMs: 90 * MINUTE_MS,
};
/** To be unlike the usual burst takes this many times as much: the more, the further that is above the median one. */
const MARGIN = { min: 1.15, max: 2 };
/** Such a habit is over after a pause of twice its second longest, and of a day at least. Its return is news. */
const LAPSE = { factor: 2, minMs: DAY_MS };

/** Bursts at one time of the day or week: in `times` of the last `periods`, and the latest not over `maxPause` ago. */
const SCHEDULES = [
  { pattern: "daily", periodMs: DAY_MS, periods: 7, times: 3, maxPause: 3 },
  { pattern: "weekly", periodMs: WEEK_MS, periods: 3, times: 2, maxPause: 2 },
] as const;
type Schedule = (typeof SCHEDULES)[number];
/** The largest of them may have been an incident that came at the same time. */
const SCHEDULE_RANK = 2;
/** From one time to the next a job may start this much off, as when clocks change. A long one's start is less sharp. */
const DRIFT = { minMs: 75 * MINUTE_MS, shareOfLength: 0.25 };

/** By class, in the order in which they ended. */
export type BurstHistory = Map<string, Burst[]>;

export function rememberBurst(history: BurstHistory, errorClass: string, burst: Burst): void {
  // An Unknown error is a bug however regularly it comes.
  if (errorClass === UNKNOWN) return;
  const bursts = entryOf(history, errorClass, () => []);
  bursts.push(burst);
  if (bursts.length > MAX_BURSTS_REMEMBERED) bursts.shift();
}

export function forgetOldBursts(history: BurstHistory, now: number): void {
  for (const [errorClass, bursts] of history) {
    const kept = bursts.filter(({ until }) => now - until < REMEMBERED_MS);
    if (kept.length > 0) history.set(errorClass, kept);
    else history.delete(errorClass);
  }
}

/** How large a burst that comes at `time` may be and still be a habit. Undefined where there is no habit. */
export function usualPeaks(
  bursts: readonly Burst[],
  rise: Extent & Pick<Burst, "time" | "trafficShare">,
): Peaks | undefined {
  const own = bursts
    .filter((burst) => contains(burst, rise) || contains(rise, burst))
    .map((burst) => {
      // One tool's burst is a small rise in the rate of all tools.
      const dilution = contains(burst, rise) ? 1 : Math.min(1, burst.trafficShare / rise.trafficShare);
      return dilution === 1 ? burst : { ...burst, peaks: burst.peaks.map((peak) => peak * dilution) };
    });
  const found = [
    usualAtAnyTime(own, rise.time),
    ...SCHEDULES.map((schedule) => usualOnSchedule(onSchedule(own, rise.time, schedule), schedule)),
  ].filter((peaks) => peaks !== undefined);
  return found.length > 0 ? highestPeaks(found) : undefined;
}

function usualAtAnyTime(all: readonly Burst[], now: number): Peaks | undefined {
  const bursts = all.filter(({ since }) => now - since < ANY_TIME.lookBackMs).sort((a, b) => a.since - b.since);
  const [first] = bursts;
  if (!first || now - first.since < ANY_TIME.minAgeMs) return undefined;
  if (bursts.filter(({ since }) => now - since < WEEK_MS).length < ANY_TIME.minInAWeek) return undefined;
  const pauses = bursts.map(({ until }, index) => (bursts[index + 1]?.since ?? now) - until);
  const latestPause = pauses.pop() ?? 0;
  const [, secondLongest = 0] = pauses.sort((a, b) => b - a);
  if (latestPause > Math.max(LAPSE.minMs, LAPSE.factor * secondLongest)) return undefined;
  const peaks = rankedPeaks(bursts, ANY_TIME.rank, areApart);
  return peaks.some((peak) => peak > 0) ? peaks : undefined;
}

function areApart(a: Burst, b: Burst): boolean {
  const onClock = Math.abs(a.time - b.time) % DAY_MS;
  return (
    Math.max(a.since - b.until, b.since - a.until) >= ANY_TIME.apartMs &&
    Math.min(onClock, DAY_MS - onClock) >= ANY_TIME.apartOnClockMs
  );
}

/** At each length, the peak of the given rank, with its margin. Only bursts that are apart take a rank each. */
function rankedPeaks(bursts: readonly Burst[], rank: number, isApart = (_a: Burst, _b: Burst) => true): Peaks {
  return (bursts[0]?.peaks ?? []).map((_, index) => {
    const peakOf = ({ peaks }: Burst): number => peaks[index] ?? 0;
    const taken: Burst[] = [];
    for (const burst of bursts.toSorted((a, b) => peakOf(b) - peakOf(a))) {
      if (taken.every((larger) => isApart(larger, burst))) taken.push(burst);
      if (taken.length < rank) continue;
      const spread = Math.sqrt(peakOf(burst) / median(bursts.map(peakOf))) || 1;
      return peakOf(burst) * Math.min(MARGIN.max, Math.max(MARGIN.min, spread));
    }
    return 0;
  });
}

/** The bursts that came at about this time in earlier days or weeks, one for each at most, the latest first. */
function onSchedule(bursts: readonly Burst[], now: number, { periodMs, periods, maxPause }: Schedule): Burst[] {
  const found: Burst[] = [];
  let due = now;
  for (let back = 1; back <= (found.length > 0 ? periods : maxPause); back++) {
    due -= periodMs;
    const [largest] = bursts
      .filter(({ time, until }) => Math.abs(time - due) <= Math.max(DRIFT.minMs, DRIFT.shareOfLength * (until - time)))
      .sort((a, b) => extraFailuresOf(b) - extraFailuresOf(a));
    if (!largest || found.includes(largest)) continue;
    found.push(largest);
    due = largest.time;
  }
  return found;
}

const usualOnSchedule = (found: readonly Burst[], { times }: Schedule): Peaks | undefined =>
  found.length >= times ? rankedPeaks(found, SCHEDULE_RANK) : undefined;

const extraFailuresOf = ({ failures, expected }: Burst): number => Math.max(0, failures - expected);

export type UnscopedHabit = Omit<Habit, "service" | "environment">;

/** What has been learned, with the bursts of the week up to `now`. An incident that was unlike them is left out. */
export function habitsOf(history: BurstHistory, now: number): UnscopedHabit[] {
  return [...history].flatMap(([errorClass, all]) =>
    groupBy(all, ({ tool }) => tool).flatMap((bursts) => habitsOfTool(errorClass, bursts, now)),
  );
}

function habitsOfTool(errorClass: string, bursts: readonly Burst[], now: number): UnscopedHabit[] {
  const habits: UnscopedHabit[] = [];
  const unlisted = new Set(bursts.filter(({ until }) => now - until < WEEK_MS));
  function list(pattern: Habit["pattern"], candidates: readonly Burst[], usual: Peaks | undefined): void {
    const own = candidates.filter(
      (burst) => usual && unlisted.has(burst) && (!burst.hasAlerted || isWithin(burst.peaks, usual)),
    );
    for (const burst of own) unlisted.delete(burst);
    if (own.length > 0) habits.push(summarize(errorClass, pattern, own));
  }
  // As it stood at its last burst: one that has since stopped still cost its failures.
  list("any_time", bursts, usualAtAnyTime(bursts, bursts.at(-1)?.until ?? now));
  for (const schedule of SCHEDULES) {
    for (const latest of [...unlisted].reverse()) {
      if (!unlisted.has(latest)) continue;
      const found = onSchedule(bursts, latest.time + schedule.periodMs, schedule);
      list(schedule.pattern, found, usualOnSchedule(found, schedule));
    }
  }
  return habits;
}

function summarize(errorClass: string, pattern: Habit["pattern"], bursts: readonly Burst[]): UnscopedHabit {
  const { tool, model } = bursts.reduce<Extent>(joinExtents, bursts[0] as Burst);
  const calls = sumOf(bursts, (burst) => burst.calls);
  return {
    tool,
    model,
    errorClass,
    pattern,
    bursts: bursts
      .toSorted((a, b) => a.since - b.since)
      .map(({ since, until }) => ({ from: iso(since), to: iso(until) })),
    calls: Math.round(calls),
    extraFailures: Math.round(sumOf(bursts, extraFailuresOf)),
    burstMs: Math.round(median(bursts.map(({ since, until }) => until - since)) / MINUTE_MS) * MINUTE_MS,
    burstRate: Math.min(1, sumOf(bursts, ({ failures }) => failures) / calls),
    usualRate: sumOf(bursts, ({ expected }) => expected) / calls,
  };
}
