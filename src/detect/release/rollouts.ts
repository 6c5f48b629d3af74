import { groupBy, sumOf } from "../../shared/group-by.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { compareNumbers } from "../../shared/versions.ts";

/** One version's traffic in one hour. */
export interface VersionHour {
  version: string;
  start: number;
  /** Tool calls and model calls. */
  calls: number;
  toolCalls: number;
  firstAt: number;
  lastAt: number;
  /** Changes whenever the hour's events do. */
  revision: string;
}

/** A version, and the time in which it is judged. */
export interface Rollout {
  version: string;
  firstAt: number;
  lastAt: number;
  /** Those in which it had calls, the oldest first. */
  hours: readonly VersionHour[];
  /** Later calls do not count. Infinite until it has had enough. */
  endsAt: number;
}

/**
 * A rollout begins with its first thousand calls, so that a developer's trial days before does not use it up. It
 * lasts for a day and, in a small fleet, until it has had calls enough for any verdict, or for two weeks.
 */
const ROLLOUT = { beginsAtCalls: 1000, minMs: DAY_MS, enoughCalls: 50_000, maxMs: 14 * DAY_MS };

/** The oldest first. */
export function rolloutsOf(hours: readonly VersionHour[]): Rollout[] {
  const rollouts = groupBy(hours, ({ version }) => version).map((own): Rollout => {
    const timeAt = (calls: number): number => {
      let total = 0;
      const hour = own.find((one) => {
        total += one.calls;
        return total >= calls;
      });
      return hour ? hour.start + HOUR_MS : Number.POSITIVE_INFINITY;
    };
    const began = timeAt(ROLLOUT.beginsAtCalls);
    const endsAt = Math.min(Math.max(began + ROLLOUT.minMs, timeAt(ROLLOUT.enoughCalls)), began + ROLLOUT.maxMs);
    const [{ version, firstAt }] = own;
    return { version, firstAt, lastAt: own.at(-1)?.lastAt ?? firstAt, hours: own, endsAt };
  });
  const olderCounts = new Map(rollouts.map((one) => [one, rollouts.filter((other) => isOlder(other, one)).length]));
  return rollouts.sort((a, b) => (olderCounts.get(a) ?? 0) - (olderCounts.get(b) ?? 0) || a.firstAt - b.firstAt);
}

/** Versions that appear this close together were both running when the calls began to be recorded. */
const TOGETHER_MS = 10 * MINUTE_MS;

/** Only an older version is a baseline. Against a newer one, a version would be blamed for what that one fixed. */
export function isOlder(a: Rollout, b: Rollout): boolean {
  const byNumber = compareNumbers(a.version, b.version);
  if (byNumber !== 0) return byNumber < 0;
  if (Math.abs(a.firstAt - b.firstAt) > TOGETHER_MS) return a.firstAt < b.firstAt;
  const until = Math.max(a.firstAt, b.firstAt) + TOGETHER_MS;
  const earlyCalls = ({ hours }: Rollout): number => sumOf(hours, ({ start, calls }) => (start <= until ? calls : 0));
  return earlyCalls(a) > earlyCalls(b);
}

/** The hours to read, and the versions to take from them. */
export interface Period {
  hours: number[];
  versions: string[];
}

export interface ComparisonPlan {
  concurrent: Period;
  previous: Period | undefined;
}

/** Past this many, a busy hour's samples are thinned. With the next two, it bounds a judgement's time and memory. */
export const MAX_SAMPLES_AN_HOUR = 20_000;
const MAX_SAMPLES = { concurrent: 500_000, previous: 150_000 };
const MAX_HOURS = { concurrent: 14 * 24, previous: 48 };
/** A harmful version is left out of the baseline unless the others have less than this share of it. */
const MIN_SOUND_SHARE = 0.05;

/** What a release is compared with. `harmful` names the versions that were found to be so. */
export function planComparison(
  release: Rollout,
  rollouts: readonly Rollout[],
  harmful: ReadonlySet<string>,
  now: number,
): ComparisonPlan {
  const own = latest(
    release.hours.filter(({ start }) => start < Math.min(now, release.endsAt)),
    "concurrent",
    rollouts,
  );
  const older = rollouts.filter((other) => other !== release && isOlder(other, release)).flatMap(({ hours }) => hours);
  const starts = new Set(own);
  const beside = withoutHarmful(
    older.filter(({ start }) => starts.has(start)),
    harmful,
  );
  return {
    concurrent: { hours: own, versions: [...new Set(beside.map(({ version }) => version))] },
    previous: releaseBefore(own[0] ?? 0, older, rollouts, harmful),
  };
}

function withoutHarmful(hours: readonly VersionHour[], harmful: ReadonlySet<string>): readonly VersionHour[] {
  const sound = hours.filter(({ version }) => !harmful.has(version));
  const callsOf = (some: readonly VersionHour[]): number => sumOf(some, ({ calls }) => calls);
  return callsOf(sound) >= MIN_SOUND_SHARE * callsOf(hours) ? sound : hours;
}

/** The older version that had most of the calls when the release came, or the one before it if that was harmful. */
function releaseBefore(
  start: number,
  older: readonly VersionHour[],
  rollouts: readonly Rollout[],
  harmful: ReadonlySet<string>,
): Period | undefined {
  const before = older.filter((hour) => hour.start <= start).sort((a, b) => a.start - b.start || a.calls - b.calls);
  const lastStart = before.at(-1)?.start ?? 0;
  const recent = before.filter((hour) => hour.start >= lastStart - DAY_MS);
  const leaders = groupBy(withoutHarmful(recent, harmful), (hour) => hour.start).flatMap((hours) => hours.slice(-1));
  // A straggler may have had an hour to itself, so the last to lead must also have led for a fair part of the calls.
  const mostCalls = Math.max(...leaders.map(({ calls }) => calls));
  const version = leaders.findLast(({ calls }) => calls >= MIN_SOUND_SHARE * mostCalls)?.version;
  if (version === undefined) return undefined;
  const hours = before.filter((hour) => hour.version === version);
  return { hours: latest(hours, "previous", rollouts), versions: [version] };
}

/** The starts of as many of the latest hours as may be read. */
function latest(hours: readonly VersionHour[], mode: keyof typeof MAX_SAMPLES, rollouts: readonly Rollout[]): number[] {
  const totals = callsByHour(rollouts);
  const starts: number[] = [];
  let samples = 0;
  for (const { start } of hours.slice(-MAX_HOURS[mode]).reverse()) {
    samples += Math.min(MAX_SAMPLES_AN_HOUR, totals.get(start) ?? 0);
    if (samples > MAX_SAMPLES[mode]) break;
    starts.unshift(start);
  }
  return starts;
}

export function callsByHour(rollouts: readonly Rollout[]): Map<number, number> {
  const totals = new Map<number, number>();
  for (const { hours } of rollouts) {
    for (const { start, calls } of hours) totals.set(start, (totals.get(start) ?? 0) + calls);
  }
  return totals;
}

/** It is withdrawn when it has this small a part of the calls that its share would give it, and those are this many. */
const WITHDRAWN = { part: 0.05, expectedCalls: 100 };

/** Whether others have taken its traffic, in the whole hours before `now`. A quiet night withdraws nothing. */
export function isWithdrawn(release: Rollout, totals: ReadonlyMap<number, number>, now: number): boolean {
  const own = new Map(release.hours.flatMap(({ start, calls }) => (start + HOUR_MS <= now ? [[start, calls]] : [])));
  const starts = [...totals.keys()].filter((start) => start + HOUR_MS <= now && start + HOUR_MS > release.firstAt);
  const share = sumOf([...own], ([, calls]) => calls) / sumOf([...own], ([start]) => totals.get(start) ?? 0);
  let [expected, seen] = [0, 0];
  for (const start of starts.sort((a, b) => b - a)) {
    expected += share * (totals.get(start) ?? 0);
    seen += own.get(start) ?? 0;
    if (expected >= WITHDRAWN.expectedCalls) return seen < WITHDRAWN.part * expected;
  }
  return false;
}
