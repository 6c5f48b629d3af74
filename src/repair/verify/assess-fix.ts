import type { FixAssessment } from "../../model/repair.ts";
import { type Counts, type Exposure, rateOf } from "../../model/repair-exposure.ts";
import { type Slice, sliceText } from "../../model/repair-slice.ts";
import { counted, formatCount, formatPercent } from "../../shared/format.ts";
import { type Interval, wilsonInterval } from "../../shared/proportion.ts";
import type { SliceCell } from "../../store/repair-slices.ts";
import { countsOf, sum } from "../counts.ts";
import { couldHide, type FaultRate, findReplacement, type Replacement, symptomText } from "./other-failures.ts";
import { rateGoal } from "./rate-goal.ts";
import { onVersions } from "./versions.ts";

/** The chance, at most, that an unfixed bug would have stayed as quiet. */
const FALSE_VERIFY_CHANCE = 0.01;
/** Wider than a 99% interval, because a rate is looked at again and again until it decides. */
const RATE_Z = 3;
export const AWAITING_RELEASE = "Waiting for traffic from a version that may hold the fix.";

export interface Criteria {
  mustVanish: boolean;
  isVerified: boolean;
  /** The shortest wait is over. */
  mayVerify: boolean;
  /** Failures among these calls disprove the fix. */
  canFail: boolean;
  /** Versions that were out before the close, and so may hold an earlier attempt. */
  earlierVersions: ReadonlySet<string>;
}

/**
 * Failures come in clusters, so the evidence is the sessions that were hit. If `sessions` of them took `calls`, the
 * chance of none in `later` calls is (1 + later / calls) ^ -sessions, which also allows for a rate known only roughly.
 */
export function cleanCallsNeeded(sessions: number, calls: number): number {
  return Math.ceil(calls * (FALSE_VERIFY_CHANCE ** (-1 / sessions) - 1));
}

/** One long session is one trial of a fault that depends on the session. The cap is for sources that have few. */
export function cleanSessionsNeeded({ sessions, allSessions }: Exposure["episode"]): number {
  return Math.min(allSessions, cleanCallsNeeded(sessions, allSessions));
}

export const withSlice = (slice: Slice): string => (slice.length > 0 ? ` with ${sliceText(slice)}` : "");

function faultRateOf({ episode, usual }: Exposure, mustVanish: boolean): FaultRate {
  const clusterSize = episode.failures / episode.sessions;
  const base = mustVanish ? 0 : (rateGoal(episode, usual).usual ?? 0);
  const rate = rateOf(episode) - base;
  const { low } = wilsonInterval(episode.sessions, episode.calls / clusterSize);
  return { rate, low: (rate * low) / rateOf(episode), clusterSize };
}

function intervalOf(cells: readonly SliceCell[], { episode }: Exposure): Interval {
  const { calls, failures } = countsOf(cells);
  const clusterSize = Math.max(episode.failures / episode.sessions, failures / Math.max(1, sum(cells, "sessions")));
  return wilsonInterval(failures / clusterSize, calls / clusterSize, RATE_Z);
}

function failureText(cells: readonly SliceCell[], where: string, isVerified: boolean): string {
  const { calls, failures } = countsOf(cells);
  return (
    `${isVerified ? "It is back" : "It goes on"}: ${counted(failures, "failure")} in ${counted(calls, "call")}${where} ` +
    `and ${counted(sum(cells, "sessions"), "session")}${onVersions(cells.filter((cell) => cell.failures > 0))}.`
  );
}

/** The words for why the fault itself still shows, if it does. */
function stillFailing(
  cells: readonly SliceCell[],
  exposure: Exposure,
  { mustVanish, isVerified }: Criteria,
): string | undefined {
  // A bug that shows on another model, or outside its slice, is still the bug.
  if (mustVanish) return sum(cells, "failures") > 0 ? failureText(cells, "", isVerified) : undefined;
  function check(inSlice: boolean, where: string, past: { episode: Counts; usual: Counts }): string | undefined {
    const own = cells.filter((cell) => cell.inSlice === inSlice && exposure.models.includes(cell.model));
    const { usual, failingOver, backOver, fixedUnder } = rateGoal(past.episode, past.usual);
    if (!inSlice && usual === undefined) return undefined;
    if (intervalOf(own, exposure).low <= (isVerified ? backOver : failingOver)) return undefined;
    const rates = `That is ${formatPercent(rateOf(countsOf(own)))}, and fixed means under ${formatPercent(fixedUnder)}.`;
    return `${failureText(own, where, isVerified)} ${rates}`;
  }
  const outside = ` other than those${withSlice(exposure.slice)}`;
  return check(true, withSlice(exposure.slice), exposure) ?? check(false, outside, exposure.outsideSlice);
}

/** The words for what the calls have yet to show of the fault itself, if anything. */
function stillAwaited(cells: readonly SliceCell[], exposure: Exposure, mustVanish: boolean): string | undefined {
  const { episode, usual } = exposure;
  if (!mustVanish) {
    const { fixedUnder } = rateGoal(episode, usual);
    const isUnder = intervalOf(cells, exposure).high < fixedUnder;
    return isUnder ? undefined : `The rate must be shown to be under ${formatPercent(fixedUnder)}.`;
  }
  const [calls, sessions] = [cleanCallsNeeded(episode.sessions, episode.calls), cleanSessionsNeeded(episode)];
  if (sum(cells, "calls") < calls) return `It takes ${counted(calls, "call")} to tell.`;
  const seen = sum(cells, "allSessions");
  return seen < sessions
    ? `They are from ${counted(seen, "session")}, and it takes ${formatCount(sessions)}.`
    : undefined;
}

function noExposureText(cells: readonly SliceCell[], { slice, models }: Exposure): string {
  if (cells.length === 0) return AWAITING_RELEASE;
  const lacksModel =
    !cells.some(({ model }) => models.includes(model)) && !slice.some(({ field }) => field === "model");
  const ofModels = { field: "model", anyOf: models.map((value) => ({ dimension: "model", value })) } as const;
  const others = counted(sum(cells, "calls"), "other call");
  const awaited = withSlice(lacksModel ? [...slice, ofModels] : slice);
  return `Waiting: no calls yet${awaited}${onVersions(cells)}. Its ${others} would not have met the fault.`;
}

function replacementText({ calls, usualCalls, example, versions }: Replacement, of: number, slice: Slice): string {
  const where = withSlice(slice) + onVersions(versions.map((version) => ({ version })));
  const usual = usualCalls < 0.5 ? "None" : `About ${formatCount(usualCalls)}`;
  return `${formatCount(calls)} of ${counted(of, "call")}${where} ${symptomText(example)}. ${usual} would be usual.`;
}

/** What a verified fix rests on, and what could not be ruled out. */
function remarks(exposure: Exposure, counts: Counts, mustVanish: boolean): string {
  const { usual, fixedUnder } = rateGoal(exposure.episode, exposure.usual);
  const usually = usual === undefined ? "" : `, usually ${formatPercent(usual)}`;
  return [
    !mustVanish &&
      ` That is ${formatPercent(rateOf(counts))}${usually}, and clearly under ${formatPercent(fixedUnder)}.`,
    !exposure.background && " The failing calls had expired, so it is not known whether these calls are like them.",
    exposure.background &&
      couldHide(exposure.background, faultRateOf(exposure, mustVanish).rate) &&
      " Other failures or empty results are too common here to show whether it has become one of them.",
  ]
    .filter(Boolean)
    .join("");
}

/** What the calls that may hold the fix say of it. */
export function assessFix(candidates: readonly SliceCell[], exposure: Exposure, criteria: Criteria): FixAssessment {
  const { slice, models, episode, background } = exposure;
  const { mustVanish, isVerified, canFail, earlierVersions } = criteria;
  function assessment(outcome: FixAssessment["outcome"], cells: readonly SliceCell[], summary: string): FixAssessment {
    const counts = countsOf(cells);
    return { outcome, ...counts, expected: Math.round(rateOf(episode) * counts.calls * 10) / 10, summary };
  }
  const allExposed = candidates.filter(({ inSlice, model }) => inSlice && models.includes(model));

  const failing = (mustVanish || episode.failures > 0) && stillFailing(candidates, exposure, criteria);
  if (failing)
    return assessment(
      canFail ? "failing" : "waiting",
      mustVanish ? candidates : allExposed,
      canFail ? failing : AWAITING_RELEASE,
    );
  if (episode.failures === 0)
    return assessment("waiting", [], "No failure from before the close is stored to compare with.");
  if (allExposed.length === 0) return assessment("waiting", [], noExposureText(candidates, exposure));

  // Once a fix has held, a new error in the same calls is a new problem, with a repair of its own.
  const replacementIn = (cells: readonly SliceCell[]): Replacement | undefined =>
    background && !isVerified ? findReplacement(cells, background, faultRateOf(exposure, mustVanish)) : undefined;
  const fresh = allExposed.filter(({ version }) => !earlierVersions.has(version));
  // Trouble on an earlier version says nothing against a later one.
  const hasEarlierTrouble = replacementIn(allExposed.filter(({ version }) => earlierVersions.has(version)));
  const exposed = hasEarlierTrouble && fresh.length > 0 ? fresh : allExposed;
  const counts = countsOf(exposed);
  // Versions are tested singly too, or a sound one would dilute one that hides the fault.
  const singly = [...new Set(exposed.map(({ version }) => version))].map((version) =>
    exposed.filter((cell) => cell.version === version),
  );
  for (const cells of [exposed, ...singly]) {
    const replacement = replacementIn(cells);
    if (replacement?.certainty !== "certain") continue;
    const text = replacementText(replacement, sum(cells, "calls"), slice);
    if (!canFail || fresh.length === 0) return assessment("waiting", exposed, `${text} ${AWAITING_RELEASE}`);
    const summary = `Not fixed: the same calls fail in another way. ${text}`;
    const otherForm = { versions: replacement.versions, groupId: replacement.example.groupId };
    return { ...assessment("failing", exposed, summary), otherForm };
  }

  const tally = `${formatCount(counts.failures)} in ${counted(counts.calls, "call")}${withSlice(slice)}${onVersions(exposed)}`;
  const possible = replacementIn(exposed);
  const awaited =
    stillAwaited(exposed, exposure, mustVanish) ??
    (possible &&
      `It may have changed its form: ${replacementText(possible, counts.calls, [])} It takes more calls to tell.`) ??
    (criteria.mayVerify ? undefined : "It is too soon after the close to tell.");
  if (awaited) return assessment("waiting", exposed, `So far ${tally}. ${awaited}`);
  const expected = `about ${formatCount(rateOf(episode) * counts.calls)} expected`;
  return assessment("verified", exposed, `Verified: ${tally}, ${expected}.${remarks(exposure, counts, mustVanish)}`);
}
