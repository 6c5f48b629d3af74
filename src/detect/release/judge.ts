import { UNKNOWN } from "../../events/error-classes.ts";
import type { Judgement, ReleaseHarm } from "../../model/release.ts";
import { counted, formatDuration } from "../../shared/format.ts";
import { mapInSteps, type Steps } from "../../shared/in-turns.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import { BLOCKS_OF_TIME, inBlocks, ONE_BLOCK, upTo } from "./blocks.ts";
import { countGroups } from "./groups.ts";
import { type Comparing, findSuspicions, provenHarms, type Suspicion, shortfallOf } from "./harms.ts";
import { checkMargins, type Obstacle } from "./margins.ts";
import {
  ofBaseline,
  ofRelease,
  type Series,
  type Stratum,
  stratify,
  timesOf,
  type Volume,
  volumeOf,
} from "./samples.ts";
import type { ReleasePolicy } from "./settings.ts";
import { comparisonOf, slicesOf, tallyReader } from "./slices.ts";
import { type Stages, stagesOf } from "./stages.ts";
import { comparisonText, harmText, listText, ruledOutText } from "./wording.ts";

/** In the later half of a release's calls, older versions with fewer sessions and a smaller share are as good as gone. */
const GONE = { sessions: 30, share: 0.02, afterMs: 15 * MINUTE_MS };
/** With this part of the evidence for a rollback, a release is not promoted, even if its averages are within margins. */
const SUSPECT_STRENGTH = 0.5;
const MAX_OBSTACLES_NAMED = 3;
/** An expected error is new only if the baseline would have had it this often, at the same rate. */
const MIN_MISSED = 3;
const MAX_NEW_GROUPS = 20;

/** A release's calls, stratified with those of some other versions. */
export interface Baseline {
  versions: readonly string[];
  strata: readonly Stratum[];
  stages: Stages;
}

export function* baselineOf(
  versions: readonly string[],
  release: readonly Series[],
  others: readonly Series[],
): Steps<Baseline> {
  const strata = yield* stratify(release, others);
  return { versions, strata, stages: stagesOf(strata) };
}

export interface ReleaseTraffic {
  concurrent: Baseline;
  /** Asked for only when nothing runs beside the release. */
  previous(): Steps<Baseline | undefined>;
}

export interface LookOptions {
  policy: ReleasePolicy;
  /** Only calls from before this are used. */
  now: number;
  /** The subjects of the harms that were reported before. */
  reported?: readonly string[];
}

/** The search for harm, without the work that only a promotion needs. */
export interface Look {
  comparing: Comparing;
  versions: readonly string[];
  suspicions: Suspicion[];
  harms: ReleaseHarm[];
}

function* lookAt(
  { versions, strata: all, stages }: Baseline,
  mode: Comparing["mode"],
  options: LookOptions,
): Steps<Look> {
  const { policy, now, reported = [] } = options;
  const strata = yield* mapInSteps(upTo(all, now), (one) =>
    mode === "concurrent" ? inBlocks(one, { ...BLOCKS_OF_TIME, ...stages }) : inBlocks(one, ONE_BLOCK),
  );
  const comparing = { mode, strata, slices: slicesOf(strata, policy.labels), tallies: tallyReader(), policy, reported };
  const suspicions = yield* findSuspicions(comparing);
  return { comparing, versions, suspicions, harms: provenHarms(suspicions, comparing) };
}

function runsAlone({ strata }: Comparing): boolean {
  const first = Math.min(...strata.map(({ entries }) => entries.find(ofRelease)?.time ?? Number.POSITIVE_INFINITY));
  const last = Math.max(0, ...strata.map(({ entries }) => entries.findLast(ofRelease)?.time ?? 0));
  const hasRun = last - first >= GONE.afterMs;
  // An old version that came back after the release was withdrawn did not run beside it.
  const end = hasRun ? last : Math.max(0, ...strata.map(({ entries }) => entries.at(-1)?.time ?? 0));
  const othersSince = (some: readonly Stratum[], from: number): Volume =>
    volumeOf(some, ({ isRelease, time }) => !isRelease && time >= from && time <= end);
  // Mostly, the latest blocks alone show that it does not.
  const latest = strata.map((one) => ({ ...one, entries: one.entries.slice(-2 * BLOCKS_OF_TIME.maxEntries) }));
  if (othersSince(latest, end - GONE.afterMs).sessions >= GONE.sessions) return false;
  const times = timesOf(strata, ofRelease);
  const middle = times[times.length >> 1] ?? 0;
  const from = hasRun ? Math.min(middle, last - GONE.afterMs) : middle;
  const others = othersSince(strata, from);
  if (others.sessions >= GONE.sessions) return false;
  return others.calls < GONE.share * volumeOf(strata, ({ isRelease, time }) => isRelease && time >= from).calls;
}

/** Compares with the versions beside it. If they have gone and left the question open, with the release before. */
export function* lookForHarm(traffic: ReleaseTraffic, options: LookOptions): Steps<Look> {
  const beside = yield* lookAt(traffic.concurrent, "concurrent", options);
  if (beside.harms.length > 0 || !runsAlone(beside.comparing)) return beside;
  if (beside.versions.length > 0 && (yield* verdictOf(beside)).verdict === "promote") return beside;
  const previous = yield* traffic.previous();
  return previous ? yield* lookAt(previous, "previous", options) : beside;
}

export function* judgeRelease(traffic: ReleaseTraffic, options: LookOptions): Steps<Judgement> {
  return yield* verdictOf(yield* lookForHarm(traffic, options));
}

function* verdictOf({ comparing, versions, suspicions, harms }: Look): Steps<Judgement> {
  const { mode, strata, policy } = comparing;
  const { sessions } = volumeOf(strata, ofRelease);
  if (sessions === 0) return notJudged("None of its calls is stored, so there is nothing to compare.");
  if (versions.length === 0) return { ...notJudged(NO_BASELINE), sessions };

  const { checks, obstacles, unjudgedTools, caveats } = yield* checkMargins(comparing, harms);
  const times = timesOf(strata, ofRelease);
  const minutes = ((times.at(-1) ?? 0) - (times[0] ?? 0)) / MINUTE_MS;
  // Slow calls and timeouts are reported last, so a release's first minutes flatter it.
  if (minutes < policy.minMinutes) {
    const text = `It has run for ${counted(Math.floor(minutes), "minute")}, and needs ${policy.minMinutes}.`;
    obstacles.push({ text, growth: policy.minMinutes / Math.max(1, minutes) });
  }
  const [suspicion] = suspicions;
  if (suspicion && suspicion.strength >= SUSPECT_STRENGTH) obstacles.unshift(doubtOf(suspicion, comparing));

  const verdict = harms.length > 0 ? "roll_back" : obstacles.length > 0 ? "too_early" : "promote";
  const needs = verdict === "too_early" ? needsOf(obstacles, sessions, minutes) : null;
  const reasons = {
    roll_back: () => harms.map(harmText),
    too_early: () => [needsText(needs), ...namedObstacles(obstacles)],
    promote: () => [
      ruledOutText(policy, checks),
      ...(unjudgedTools.length > 0 ? [`Too rare to judge: ${listText(unjudgedTools)}.`] : []),
      ...caveats,
    ],
  }[verdict]();
  const scale = volumeOf(strata, ofBaseline).calls / volumeOf(strata, ofRelease).calls;
  const newGroups = countGroups(strata).filter(
    ({ errorClass, count, baselineCount }) =>
      baselineCount === 0 && (errorClass === UNKNOWN || scale * count >= MIN_MISSED),
  );
  return {
    ...{ verdict, reasons: [...reasons, baselineText(mode, versions)], needs },
    ...{ comparedWith: mode, baselineVersions: [...versions], sessions, harms, checks, unjudgedTools },
    newGroups: newGroups.slice(0, MAX_NEW_GROUPS).map(({ id, tool, count }) => ({ id, tool, count })),
  };
}

const NO_BASELINE = "No older version ran beside it or before it, so there is nothing to compare it with.";

function notJudged(reason: string): Judgement {
  return {
    ...{ verdict: "too_early", reasons: [reason], needs: null, comparedWith: "nothing", baselineVersions: [] },
    ...{ sessions: 0, harms: [], checks: [], unjudgedTools: [], newGroups: [] },
  };
}

function doubtOf(suspicion: Suspicion, comparing: Comparing): Obstacle {
  const { slice, measure, difference, strength } = suspicion;
  const seen = comparisonText(comparisonOf(slice, measure, difference));
  const growth = Math.max(1 / strength, shortfallOf(suspicion, comparing));
  if (growth > 1) return { text: `${seen}. That may be harm, but is not yet proven.`, growth };
  return { text: `${seen}. It was not so from the release's start until now, so it may be an outage.`, growth: null };
}

function needsOf(obstacles: readonly Obstacle[], sessions: number, minutes: number): Judgement["needs"] {
  if (obstacles.some(({ growth }) => growth === null)) return null;
  const more = obstacles.reduce((largest, { growth }) => Math.max(largest, growth ?? 1), 1) - 1;
  const rounded = (count: number): number => Number(Math.max(1, Math.ceil(count)).toPrecision(2));
  return { sessions: rounded(more * sessions), minutes: minutes >= 1 ? rounded(more * minutes) : null };
}

function needsText(needs: Judgement["needs"]): string {
  if (!needs) return "More traffic alone is unlikely to settle it.";
  const time =
    needs.minutes === null ? "" : `, which is ${formatDuration(needs.minutes * MINUTE_MS)} at its pace so far`;
  return `It needs about ${counted(needs.sessions, "more session")}${time}.`;
}

/** Those that waiting will not remove, and then those that take longest. */
function namedObstacles(obstacles: readonly Obstacle[]): string[] {
  const sorted = obstacles.toSorted((a, b) => (b.growth ?? Number.MAX_VALUE) - (a.growth ?? Number.MAX_VALUE));
  return [...new Set(sorted.map(({ text }) => text))].slice(0, MAX_OBSTACLES_NAMED);
}

export function baselineText(mode: Judgement["comparedWith"], versions: readonly string[]): string {
  return mode === "concurrent"
    ? `Compared with ${listText(versions)} at the same time.`
    : `Nothing runs beside it, so it is compared with the release before, ${listText(versions)}. Anything else that changed at the same time looks like its doing.`;
}
