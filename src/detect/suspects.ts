import type { Scope } from "../events/common.ts";
import { type Finding, type Suspect, VERSION_DIMENSION } from "../model/alert.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import type { ScopedProblem } from "./problem.ts";

export interface SliceCounts {
  calls: number;
  /** With no session counted for more than a few. */
  failures: number;
}

/** The calls that have one value of one dimension, during the problem and in the hours before it. */
export interface Slice extends Suspect, SliceCounts {
  /** Those that had a failure. */
  sessions: number;
  /** Sums over its sessions of failures², failures × calls and calls². */
  moments: [number, number, number];
  before: SliceCounts;
  firstCallAt: number;
}

export interface Comparison {
  whole: Slice;
  slices: readonly Slice[];
  /** How many slices there were to choose from, if not all are given. */
  sliceCount: number;
  usualRate: number;
  since: number;
}

/** In nats, for one slice alone: about one wrong suspect in 150 looks. It grows with the number of slices. */
const EVIDENCE = 3;
const MIN_SESSIONS = 3;
const MIN_SHARE_OF_EXCESS = 0.7;
/** Imagined failures on each side, so that a thin past cannot excuse a slice. */
const PRIOR_FAILURES = 5;
/** A second suspect is named when the evidence cannot tell it from the first, as when two labels go together. */
const RUNNER_UP_SHARE = 0.7;
/** A version that took over this much of the traffic, this soon before, is suspect with nothing left to compare. */
const TAKEOVER = { share: 0.8, withinMs: HOUR_MS };
const MAX_SUSPECTS = 3;
/** The start of a problem is only an estimate, so a deploy a little after it still counts. */
const DEPLOY = { beforeMs: HOUR_MS, afterMs: 10 * MINUTE_MS };
/** A suspect version may have been rolling out for this long. */
export const MAX_ROLLOUT_MS = DAY_MS;

/** Where the excess sits, the likeliest first. Empty unless the evidence singles something out. */
export function findSuspects(comparison: Comparison): Suspect[] {
  const threshold = EVIDENCE + Math.log(Math.max(1, comparison.sliceCount));
  const ranked = comparison.slices
    .filter((slice) => slice.sessions >= MIN_SESSIONS && holdsTheExcess(slice, comparison))
    .map((slice) => ({ slice, evidence: evidenceAgainst(slice, comparison.whole) }))
    .filter(({ evidence }) => evidence >= threshold)
    .sort((a, b) => b.evidence - a.evidence);
  const standingOut = ranked.filter(({ evidence }) => evidence >= RUNNER_UP_SHARE * (ranked[0]?.evidence ?? 0));
  const suspects = new Set([
    ...standingOut.map(({ slice }) => slice),
    ...comparison.slices.filter((slice) => tookOver(slice, comparison)),
  ]);
  return [...suspects].slice(0, MAX_SUSPECTS).map(({ dimension, value }) => ({ dimension, value }));
}

function holdsTheExcess(slice: Slice, { whole, usualRate }: Comparison): boolean {
  const excess = ({ failures, calls }: SliceCounts): number => failures - usualRate * calls;
  return excess(slice) > 0 && excess(slice) >= MIN_SHARE_OF_EXCESS * excess(whole);
}

/** A likelihood ratio test of the slice's share of the failures, against the share that its past would give it. */
function evidenceAgainst(slice: Slice, whole: Slice): number {
  const weight = slice.calls * usualOdds(slice, whole);
  const fairShare = weight / (weight + whole.calls - slice.calls);
  const share = slice.failures / whole.failures;
  if (!(share > fairShare)) return 0;
  const rest = share < 1 ? (1 - share) * Math.log((1 - share) / (1 - fairShare)) : 0;
  return independentFailures(whole) * (share * Math.log(share / fairShare) + rest);
}

/** Failures count for less as far as they bunch in sessions, beyond what the sessions' lengths explain. */
function independentFailures({ failures, calls, moments: [squares, products, callSquares] }: Slice): number {
  const rate = failures / calls;
  const residuals = squares - 2 * rate * products + rate ** 2 * callSquares;
  return failures ** 2 / Math.max(failures, Math.min(squares, residuals));
}

/** How many times as often as the rest the slice failed before. What always fails more is no news. */
function usualOdds({ before }: Slice, { before: all }: Slice): number {
  if (all.calls === 0) return 1;
  const expected = (all.failures * before.calls) / all.calls;
  const own = (before.failures + PRIOR_FAILURES) / (expected + PRIOR_FAILURES);
  const rest = (all.failures - before.failures + PRIOR_FAILURES) / (all.failures - expected + PRIOR_FAILURES);
  return Math.max(1, own / rest);
}

function tookOver(slice: Slice, { whole, slices, since }: Comparison): boolean {
  return (
    slice.dimension === VERSION_DIMENSION &&
    slice.calls >= TAKEOVER.share * whole.calls &&
    slice.failures >= TAKEOVER.share * whole.failures &&
    slice.firstCallAt >= since - TAKEOVER.withinMs &&
    slices.some(({ dimension, before }) => dimension === VERSION_DIMENSION && before.calls > slice.before.calls)
  );
}

/** The deploy that shipped the suspect version, or else one at the problem's start. `all` has the latest first. */
export function findDeploy(
  { service, environment, since, firedAt }: ScopedProblem,
  suspects: readonly Suspect[],
  all: readonly (Scope & { at: number; harnessVersion: string })[],
): Finding["deploy"] {
  const version = suspects.find(({ dimension }) => dimension === VERSION_DIMENSION)?.value;
  const deploys = all.filter((one) => one.service === service && one.environment === environment && one.at <= firedAt);
  const deploy =
    deploys.find(({ at, harnessVersion }) => harnessVersion === version && at >= since - MAX_ROLLOUT_MS) ??
    deploys.find(({ at }) => at >= since - DEPLOY.beforeMs && at <= since + DEPLOY.afterMs);
  return deploy ? { time: iso(deploy.at), harnessVersion: deploy.harnessVersion || null } : null;
}
