import { UNKNOWN } from "../../events/error-classes.ts";
import type { ReleaseHarm } from "../../model/release.ts";
import { sumOf } from "../../shared/group-by.ts";
import { mapInSteps, type Steps } from "../../shared/in-turns.ts";
import { entryOf } from "../../shared/maps.ts";
import { inBlocks, type MatchedStratum, ONE_BLOCK } from "./blocks.ts";
import { type Difference, differenceOf, meansOf, type Tally } from "./difference.ts";
import { latencyEvidence, maxRateEvidence, rateEvidence } from "./evidence.ts";
import { countGroups, type GroupCount } from "./groups.ts";
import { EMPTY_RESULTS, failuresOf, isMeasured, LATENCY, type Measure, MODEL_CHECKS, newGroup } from "./measures.ts";
import { ofBaseline, ofRelease, timesOf } from "./samples.ts";
import type { ReleasePolicy } from "./settings.ts";
import { comparisonOf, type Slice, type TallyReader } from "./slices.ts";

/** The most that the chance of blaming a release may be, over all slices and looks, when it is just at the tolerance. */
const FALSE_ALARM_CHANCE = 0.05;
/** Five expected classes, Unknown, latency and empty results. Fewer that have occurred so far do not lower the bar. */
const MIN_MEASURES = 8;
/**
 * The factor by which a release may be worse and not be blamed, since matching is never perfect. Two periods differ
 * more than two versions in one period do: in load, users and tasks.
 */
export const TOLERANCE = { concurrent: { rate: 1.2, latency: 1.15 }, previous: { rate: 2, latency: 1.5 } };
/** A rise in what is not a bug must be this part of its margin to be worth a rollback. */
const MIN_PART_OF_MARGIN = 0.25;
/** When another class falls by this part of a class's rise, the same failures have been given a new name. */
const RENAMED_SHARE = 0.7;
/** A harm that was reported stands down to this part of the evidence, so that a verdict does not flicker. */
export const STANDING_SHARE = 0.5;
/** With less evidence than this part of what a rollback takes, a slice is not worth a look at its sessions. */
const FAINT_SHARE = 0.15;
const MIN_SESSIONS = 3;
/** On each side, for versions that never ran together: a day's few sessions share a task, and so its errors. */
export const MIN_SESSIONS_APART = 20;
/** Any fleet has a few sessions that are stuck. */
const MIN_AFFECTED_SESSIONS = 5;
/** In nats, so that it takes several sessions to condemn a release, however badly each of them went. */
const MAX_EVIDENCE_A_SESSION = 2.5;
const MAX_GROUPS = 5;

export interface Comparing {
  mode: keyof typeof TOLERANCE;
  strata: readonly MatchedStratum[];
  slices: readonly Slice[];
  tallies: TallyReader;
  policy: ReleasePolicy;
  /** The subjects of the harms that were reported before. */
  reported: readonly string[];
}

export interface Suspicion {
  slice: Slice;
  measure: Measure;
  difference: Difference;
  /** Its evidence, as a part of what it takes to roll back. */
  strength: number;
  /** By how much it passes that. Of slices that hold the same harm, the one that fits it best passes by most. */
  lead: number;
  /** The evidence that it takes, in nats. */
  threshold: number;
}

/** What tells one of a release's harms from another. A new group's failures are failures of its class. */
export const subjectOf = ({ measure, errorClass }: Pick<ReleaseHarm, "measure" | "errorClass">): string =>
  errorClass ?? measure;

/** Every sign of harm, the strongest first. */
export function* findSuspicions(comparing: Comparing): Steps<Suspicion[]> {
  const { slices, strata, mode } = comparing;
  const groups = countGroups(strata);
  const classes = [...new Set(groups.map(({ errorClass }) => errorClass))];
  // With nothing beside it, a provider's outage cannot be told from the release.
  const blamable = classes.filter((name) => mode === "concurrent" || name !== "ProviderError");
  const ofTools = [...blamable.map(failuresOf), LATENCY, EMPTY_RESULTS];
  const newBugs = groups.filter(
    ({ errorClass, baselineCount, sessions }) =>
      errorClass === UNKNOWN && baselineCount === 0 && sessions >= MIN_SESSIONS,
  );
  const measureCount = Math.max(MIN_MEASURES, ofTools.length) + newBugs.length;
  const suspicions = yield* mapInSteps(slices, (slice) => {
    const bugs = newBugs.filter(({ tool }) => tool === slice.tool).map(({ id }) => newGroup([UNKNOWN, id]));
    const threshold = Math.log((slice.rivals * measureCount) / FALSE_ALARM_CHANCE);
    return (slice.source === "tools" ? [...ofTools, ...bugs] : [MODEL_CHECKS[slice.source]]).flatMap((measure) => {
      const found = weigh(comparing.tallies(slice, measure), measure, comparing, FAINT_SHARE * threshold);
      if (!found) return [];
      const { difference, evidence } = found;
      const strength = Math.min(evidence, MAX_EVIDENCE_A_SESSION * difference.release.affected) / threshold;
      const suspicion = { slice, measure, difference, strength, threshold, lead: evidence - threshold };
      return isMaterial(suspicion, comparing) && !isRenamed(suspicion, classes, comparing) ? [suspicion] : [];
    });
  });
  return suspicions.flat().sort((a, b) => b.strength - a.strength);
}

/** Undefined with less evidence than `minEvidence`, which the blocks' sums mostly show at little cost. */
function weigh(
  tallies: readonly Tally[],
  measure: Measure,
  { mode, policy }: Comparing,
  minEvidence: number,
): { difference: Difference; evidence: number } | undefined {
  const { rate, latency } = TOLERANCE[mode];
  const slowdown = mode === "concurrent" ? Math.min(latency, 1 + policy.margins.latency) : latency;
  const { release, baseline } = meansOf(tallies);
  const isHigher =
    measure === LATENCY
      ? release - baseline > Math.log(slowdown)
      : release > baseline && maxRateEvidence(tallies, rate) >= minEvidence;
  const difference = isHigher ? differenceOf(tallies, measure) : undefined;
  if (!difference || difference.baseline.units < MIN_SESSIONS) return undefined;
  const evidence =
    measure === LATENCY ? latencyEvidence(difference, slowdown) : rateEvidence(tallies, difference, rate);
  return evidence >= minEvidence ? { difference, evidence } : undefined;
}

function isMaterial({ measure, difference }: Suspicion, { policy }: Comparing): boolean {
  if (measure === LATENCY || measure.errorClass === UNKNOWN || measure.name === "reasoning") return true;
  const { emptyResults, cache, failures } = policy.margins;
  const margin = measure === EMPTY_RESULTS ? emptyResults : measure.name === "cache" ? cache : failures;
  return difference.change >= MIN_PART_OF_MARGIN * margin;
}

/** A release that gives an Unknown error its class, or rewords a known bug, has made no call fail. */
function isRenamed({ slice, measure, difference }: Suspicion, classes: string[], { tallies }: Comparing): boolean {
  const changeOf = (errorClass: string): number => {
    const { release, baseline } = meansOf(tallies(slice, failuresOf(errorClass)));
    return release - baseline;
  };
  if (measure.name === "new_group") return changeOf(UNKNOWN) < (1 - RENAMED_SHARE) * difference.change;
  if (measure.errorClass === null || measure.errorClass === UNKNOWN) return false;
  return classes.some((errorClass) => -changeOf(errorClass) >= RENAMED_SHARE * difference.change);
}

/** How many times as many sessions it must rest on to condemn a release. At most 1 if it has enough. */
export function shortfallOf({ difference: { release, baseline } }: Suspicion, { mode }: Comparing): number {
  const apart = mode === "previous" ? MIN_SESSIONS_APART / Math.min(release.units, baseline.units) : 0;
  return Math.max(apart, MIN_AFFECTED_SESSIONS / release.affected);
}

/** The suspicions that are proven. Of those about the same calls, only the one that fits best. */
export function provenHarms(suspicions: readonly Suspicion[], comparing: Comparing): ReleaseHarm[] {
  const explained = new Map<string, Set<MatchedStratum>>();
  const harms: ReleaseHarm[] = [];
  for (const suspicion of suspicions.toSorted((a, b) => b.lead - a.lead)) {
    if (shortfallOf(suspicion, comparing) > 1) continue;
    const { slice, measure, strength } = suspicion;
    const subject = subjectOf({ measure: measure.name, errorClass: measure.errorClass });
    const wasReported = comparing.reported.includes(subject);
    const taken = entryOf(explained, subject, () => new Set());
    if (strength < (wasReported && taken.size === 0 ? STANDING_SHARE : 1)) continue;
    if (slice.strata.some((stratum) => taken.has(stratum))) continue;
    if (comparing.mode === "previous" && !cameWithRelease(suspicion, comparing)) continue;
    for (const stratum of slice.strata) taken.add(stratum);
    harms.push(harmOf(narrowest(suspicion, suspicions), comparing));
  }
  return harms;
}

/** A slice with this much of a harm's excess, in no more than this much of its calls, is where the harm is. */
const NARROWER = { excess: 0.9, calls: 0.7 };

/** When the baseline has none of a failure, all calls show it as surely as the one tool that has it, at a lower bar. */
function narrowest(wide: Suspicion, suspicions: readonly Suspicion[]): Suspicion {
  const callsOf = ({ difference }: Suspicion): number => difference.release.calls;
  const excessOf = (one: Suspicion): number => one.difference.change * callsOf(one);
  const strata = new Set(wide.slice.strata);
  const narrower = suspicions.filter(
    (one) =>
      one.measure === wide.measure &&
      one.strength >= STANDING_SHARE &&
      one.slice.strata.every((stratum) => strata.has(stratum)) &&
      callsOf(one) <= NARROWER.calls * callsOf(wide) &&
      excessOf(one) >= NARROWER.excess * excessOf(wide),
  );
  return narrower.sort((a, b) => callsOf(a) - callsOf(b))[0] ?? wide;
}

/** In nats: the lesser evidence that each part of the time must show. */
const CONFIRMING_EVIDENCE = 1;

/**
 * An outage that began before the release, or after it, or has passed, is not the release's doing. So the harm must
 * show in its first quarter against as much of the baseline's last traffic, and also in its last quarter.
 */
function cameWithRelease({ slice, measure }: Suspicion, comparing: Comparing): boolean {
  const [own, before] = [timesOf(slice.strata, ofRelease), timesOf(slice.strata, ofBaseline)];
  const quarter = Math.ceil(own.length / 4);
  const [earlyEnd = 0, lateStart = 0, lastBefore = 0] = [own[quarter - 1], own.at(-quarter), before.at(-quarter)];
  const parts = [
    (time: number, isRelease: boolean) => (isRelease ? time <= earlyEnd : time >= lastBefore),
    (time: number, isRelease: boolean) => !isRelease || time >= lateStart,
  ];
  return parts.every((isIn) => {
    const strata = slice.strata.map((stratum) =>
      inBlocks(
        { ...stratum, entries: stratum.entries.filter((one) => isIn(one.sample.time, one.isRelease)) },
        ONE_BLOCK,
      ),
    );
    return weigh(comparing.tallies({ strata }, measure), measure, comparing, CONFIRMING_EVIDENCE) !== undefined;
  });
}

/** Among the same calls as the harm's failures: those that were matched. */
function countHidden(tallies: readonly Tally[], measure: Measure): number {
  if (measure.of !== "calls") return 0;
  const own = tallies.flatMap(({ entries }) => entries.filter(ofRelease));
  return sumOf(own, ({ sample }) => sample.failures.filter((one) => one[2] === 1 && isMeasured(measure, one)).length);
}

function harmOf({ slice, measure, difference }: Suspicion, { tallies }: Comparing): ReleaseHarm {
  const { amount, affected, liveAffected } = difference.release;
  const scale = difference.release.calls / difference.baseline.calls;
  const excessOf = ({ count, baselineCount }: GroupCount): number => count - scale * baselineCount;
  const grown = countGroups(slice.strata)
    .filter(({ id, errorClass }) => errorClass === measure.errorClass && (measure.groupId ?? id) === id)
    .sort((a, b) => excessOf(b) - excessOf(a));
  // A bug that the baseline has too must not be charged to the release because it happened a little more.
  const groups = grown.filter((group, index) => index === 0 || excessOf(group) > group.count / 2);
  return {
    ...comparisonOf(slice, measure, difference),
    failures: measure === LATENCY ? 0 : amount,
    hiddenFailures: countHidden(tallies(slice, measure), measure),
    affectedSessions: affected,
    groups: groups.slice(0, MAX_GROUPS).map(({ id, tool, count }) => ({ id, tool, count })),
    backfill: liveAffected < Math.min(MIN_SESSIONS, affected),
  };
}
