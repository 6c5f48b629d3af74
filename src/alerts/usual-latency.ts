import { addToDays, type Day, earlierDays, levelDays, RECENT_DAYS, startOfCreep } from "../detect/days.ts";
import { sumOf } from "../shared/group-by.ts";
import { DAY_MS } from "../shared/time.ts";
import { bucketStartMs, type LatencyHistogram, latencyQuantileMs, timedCalls } from "../store/latency.ts";

/** A block's weight halves in two days of blocks. */
const KEPT_PER_BLOCK = 0.5 ** (1 / 288);
const MIN_LEARNED = { blocks: 12, votes: 100 };
/** A session's duration in a block is one vote, which is slow past this quantile of the baseline. The share of slow votes may drift up to `tolerated`. */
const SLOW = { quantile: 0.8, tolerated: 0.27, sought: 0.6 };
/** In nats, of a vote on one side of a duration halfway between two others. It is right for a spread of threefold. */
const EVIDENCE_PER_VOTE = 0.25;
/** The evidence that a slowdown which was accepted as normal has been fixed after all. */
const FIXED_EVIDENCE = 10;
/** A creep must be this many times as slow as the worst of the earlier days, which may be the week's busiest. */
const OVER_WORST_DAY = 1.2;

/** How long the calls of a tool take, on one model or on all. */
export interface UsualLatency {
  blocks: number;
  lastAt: number;
  votes: LatencyHistogram;
  /** Votes, and the sum of their buckets. */
  days: Day[];
  /** After a slowdown was accepted: the votes before it, and the evidence that it is back to those. */
  former?: { votes: LatencyHistogram; evidence: number } | undefined;
}

export const newUsualLatency = (): UsualLatency => ({ blocks: 0, lastAt: 0, votes: {}, days: [] });

export const isKnown = ({ blocks, votes }: UsualLatency): boolean =>
  blocks >= MIN_LEARNED.blocks && timedCalls(votes) >= MIN_LEARNED.votes;

export const medianMs = (votes: LatencyHistogram): number => latencyQuantileMs(votes, 0.5) ?? 0;

export function addVotes(total: LatencyHistogram, votes: LatencyHistogram): LatencyHistogram {
  for (const [bucket, count] of Object.entries(votes)) total[bucket] = (total[bucket] ?? 0) + count;
  return total;
}

const bucketSum = (votes: LatencyHistogram): number => sumOf(Object.entries(votes), ([bucket, n]) => +bucket * n);
const meanBucket = (votes: LatencyHistogram): number => bucketSum(votes) / timedCalls(votes);
const middleMs = (bucket: number): number => bucketStartMs(bucket + 0.5);

export function learnVotes(usual: UsualLatency, votes: LatencyHistogram, now: number): void {
  for (const bucket of Object.keys(usual.votes)) usual.votes[bucket] = (usual.votes[bucket] ?? 0) * KEPT_PER_BLOCK;
  addVotes(usual.votes, votes);
  addToDays(usual, now, timedCalls(votes), bucketSum(votes));
  usual.blocks += 1;
}

/** Makes the given votes the baseline. */
export function expectVotes(usual: UsualLatency, votes: LatencyHistogram): void {
  usual.votes = { ...votes };
  levelDays(usual.days, meanBucket(votes));
}

/** The log likelihood ratio of a block's votes, for a slowdown against none. */
export function weigh(usual: UsualLatency, sessions: LatencyHistogram): { slow: number; evidence: number } {
  const limitMs = latencyQuantileMs(usual.votes, SLOW.quantile) ?? 0;
  const slow = sumOf(Object.entries(sessions), ([bucket, n]) => (bucketStartMs(+bucket) > limitMs ? n : 0));
  const others = timedCalls(sessions) - slow;
  const evidence =
    slow * Math.log(SLOW.sought / SLOW.tolerated) + others * Math.log((1 - SLOW.sought) / (1 - SLOW.tolerated));
  return { slow, evidence };
}

/** The evidence that a block is like the fast votes rather than the slow ones. It suits a slowdown too mild for `weigh`. */
export function evidenceOfFast(sessions: LatencyHistogram, fast: LatencyHistogram, slow: LatencyHistogram): number {
  const halfway = (meanBucket(fast) + meanBucket(slow)) / 2;
  return EVIDENCE_PER_VOTE * sumOf(Object.entries(sessions), ([bucket, n]) => Math.sign(halfway - +bucket) * n);
}

/** Whether this block shows an accepted slowdown to be fixed. If so it is forgotten, or it would hide its own return. */
export function undoAcceptance(usual: UsualLatency, sessions: LatencyHistogram): boolean {
  const { former } = usual;
  if (!former) return false;
  former.evidence = Math.max(0, former.evidence + evidenceOfFast(sessions, former.votes, usual.votes));
  if (former.evidence < FIXED_EVIDENCE) return false;
  expectVotes(usual, former.votes);
  usual.former = undefined;
  return true;
}

/** How the recent days compare with the earlier ones. */
export interface Trend {
  factor: number;
  /** Set if it has been rising for days, to beyond any of the earlier ones. */
  creepingSince: number | undefined;
  before: LatencyHistogram;
  recent: LatencyHistogram;
}

export function trendOf({ days, votes }: UsualLatency, now: number): Trend | undefined {
  const earlier = earlierDays(days, now);
  const recent = days.filter(({ start }) => now - start <= RECENT_DAYS * DAY_MS);
  const countOf = (some: readonly Day[]): number => sumOf(some, ({ count }) => count);
  if (Math.min(countOf(earlier), countOf(recent)) < MIN_LEARNED.votes) return undefined;
  const meanOf = (some: readonly Day[]): number => sumOf(some, ({ sum }) => sum) / countOf(some);
  const ratioOf = (some: readonly Day[]): number => middleMs(meanOf(some)) / middleMs(meanOf(earlier));
  const factor = ratioOf(recent);
  const isWorst = earlier.every((day) => factor >= OVER_WORST_DAY * ratioOf([day]));
  const ratios = days.map((day) => ({ start: day.start, ratio: ratioOf([day]) }));
  return {
    factor,
    creepingSince: isWorst ? startOfCreep(ratios, now) : undefined,
    before: movedTo(votes, meanOf(earlier)),
    recent: movedTo(votes, meanOf(recent)),
  };
}

/** The same spread of votes around another mean. */
function movedTo(votes: LatencyHistogram, mean: number): LatencyHistogram {
  const shift = mean - meanBucket(votes);
  const [whole, part] = [Math.floor(shift), shift - Math.floor(shift)];
  const moved: LatencyHistogram = {};
  for (const [bucket, n] of Object.entries(votes)) {
    const lower = Math.max(0, +bucket + whole);
    moved[lower] = (moved[lower] ?? 0) + n * (1 - part);
    moved[lower + 1] = (moved[lower + 1] ?? 0) + n * part;
  }
  return moved;
}
