import type { Extent } from "../model/extent.ts";

/** In minutes. A burst is measured over each, so that both a higher and a longer one stand out. */
const LENGTHS = [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 5120];
const MAX_MINUTES_KEPT = Math.max(...LENGTHS);
/** A window counts as having at least this many calls: one failure in one call is not a total outage. */
const MIN_CALLS = 20;

/** For each of the lengths: the most that the share of failing calls was over its baseline, on average, for that long. */
export type Peaks = number[];

/** A rise that is over, whether or not it alerted. */
export interface Burst extends Extent {
  since: number;
  /** Its place in the day or week. That is later than `since` where a few stray failures came before it. */
  time: number;
  until: number;
  calls: number;
  failures: number;
  expected: number;
  /** Its extent's share of all calls, by which it is compared with a wider rise. */
  trafficShare: number;
  peaks: Peaks;
  hasAlerted: boolean;
}

export interface Totals {
  calls: number;
  failures: number;
}

/** A rise's running totals at the start of each of its minutes, and now. */
export type Course = Totals[];

/** The course of the minutes before a rise was found, of which only the totals are known. */
export function evenCourse({ calls, failures }: Totals, minutes: number): Course {
  const kept = Math.min(minutes, MAX_MINUTES_KEPT);
  return Array.from({ length: kept + 1 }, (_, index) => {
    const share = (minutes - kept + index) / minutes;
    return { calls: calls * share, failures: failures * share };
  });
}

export function extendCourse(course: Course, { calls, failures }: Totals): void {
  course.push({ calls, failures });
  if (course.length > MAX_MINUTES_KEPT + 1) course.shift();
}

/** The same shape with other totals, for a rise that now covers other tools or models. */
export function rescaleCourse(course: Course, before: Totals, after: Totals): Course {
  if (before.calls === 0 || before.failures === 0) return evenCourse(after, course.length - 1);
  return course.map(({ calls, failures }) => ({
    calls: (calls * after.calls) / before.calls,
    failures: (failures * after.failures) / before.failures,
  }));
}

/** The `length` minutes up to `end`. Where the rise is younger than that, `share` is the part of them that it has. */
function windowOf(course: Course, end: number, length: number): Totals & { share: number } {
  const minutes = Math.min(length, end);
  const [first, last] = [course[end - minutes] as Totals, course[end] as Totals];
  const share = minutes / length;
  return {
    calls: Math.max(MIN_CALLS * share, last.calls - first.calls),
    failures: last.failures - first.failures,
    share,
  };
}

export function peaksOf(course: Course, usualRate: number): Peaks {
  return LENGTHS.map((length) => {
    let peak = 0;
    for (let end = 1; end < course.length; end++) {
      const { calls, failures, share } = windowOf(course, end, length);
      peak = Math.max(peak, (failures / calls - usualRate) * share);
    }
    return peak;
  });
}

/** The peaks of a burst that adds one share of failing calls throughout. */
export const flatPeaks = (addedRate: number, minutes: number): Peaks =>
  LENGTHS.map((length) => addedRate * Math.min(1, minutes / length));

/** At each length, the highest of them. */
export const highestPeaks = (all: readonly Peaks[]): Peaks =>
  LENGTHS.map((_, index) => Math.max(0, ...all.map((peaks) => peaks[index] ?? 0)));

export const isWithin = (peaks: Peaks, usual: Peaks): boolean =>
  peaks.every((peak, index) => peak <= (usual[index] ?? 0));

/** The evidence, in nats, that the latest minutes of a rise are over the usual peaks. */
export function evidenceOfExcess(course: Course, usualRate: number, usual: Peaks): number {
  const evidence = LENGTHS.map((length, index) => {
    const window = windowOf(course, course.length - 1, length);
    return binomialEvidence(window, usualRate + (usual[index] ?? 0) / window.share);
  });
  return Math.max(...evidence);
}

/** Binomial, since the rates of bursts are high: all of 30 calls failing is far from 70% of them. */
function binomialEvidence({ calls, failures }: Totals, rate: number): number {
  const seen = Math.min(1, failures / calls);
  if (!(calls > 0 && seen > rate)) return 0;
  const ofSuccesses = seen < 1 ? (1 - seen) * Math.log((1 - seen) / (1 - rate)) : 0;
  return calls * (seen * Math.log(seen / rate) + ofSuccesses);
}
