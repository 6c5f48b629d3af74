import type { FixAssessment } from "../../model/repair.ts";
import { counted, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { Cell } from "../../store/repair-evidence.ts";
import { versionsThatMayBeFixed } from "./versions.ts";

/** The chance, at most, that an unfixed bug would have stayed as quiet. */
const FALSE_VERIFY_CHANCE = 0.01;
/** Wider than a 99% interval, because a rate is looked at again and again until it decides. */
const RATE_Z = 3;

export interface Traffic {
  /** Everything up to the close. */
  before: readonly Cell[];
  /** The latest episode of failures, and the week before it. */
  episode: readonly Cell[];
  usual: readonly Cell[];
  /** Since the close, and since the time that a deploy is allowed to take ran out. */
  after: readonly Cell[];
  settled: readonly Cell[];
  /** The part of `after` to go by, when that is not all of it. */
  latest?: readonly Cell[] | undefined;
}

export interface Criteria {
  mustVanish: boolean;
  isVerified: boolean;
  /** The shortest wait is over. */
  mayVerify: boolean;
}

export function sum(cells: readonly Cell[], field: "calls" | "failures" | "sessions"): number {
  return cells.reduce((total, cell) => total + cell[field], 0);
}

/** The calls that show the fix, and whether failures among them disprove it. */
function callsThatMayHoldFix(
  { before, after, settled, latest = after }: Traffic,
  isVerified: boolean,
): { cells: readonly Cell[]; canFail: boolean } {
  const fixed = versionsThatMayBeFixed(before, after);
  if (fixed.size > 0) return { cells: latest.filter(({ version }) => fixed.has(version)), canFail: true };
  // With no later version, the fix may be on its way, or be one that needs no release.
  const isUnversioned = after.every(({ version }) => version === "");
  if (isUnversioned && sum(after, "failures") === 0) return { cells: after, canFail: true };
  return { cells: settled, canFail: isUnversioned || isVerified };
}

function onVersions(cells: readonly Cell[]): string {
  const versions = [...new Set(cells.map(({ version }) => truncate(version, 40)).filter(Boolean))];
  const more = versions.length > 3 ? ` and ${versions.length - 3} more` : "";
  return versions.length > 0 ? ` on harness ${versions.slice(0, 3).join(", ")}${more}` : "";
}

/**
 * Failures come in clusters, so the evidence is the sessions that were hit. If `sessions` of them took `calls`, the
 * chance of none in `later` calls is (1 + later / calls) ^ -sessions, which also allows for a rate known only roughly.
 */
export function cleanCallsNeeded(sessions: number, calls: number): number {
  return Math.ceil(calls * (FALSE_VERIFY_CHANCE ** (-1 / sessions) - 1));
}

/** Halfway back to the usual rate. One that never spiked is taken to be able to halve. */
export function rateToReach(episodeRate: number, usual: readonly Cell[]): number {
  const usualRate = sum(usual, "failures") / Math.max(1, sum(usual, "calls"));
  return (episodeRate + Math.min(usualRate, episodeRate / 2)) / 2;
}

/** The calls that were exposed to the fault: those of the versions and the models that it showed on. */
export function exposedIn(episode: readonly Cell[]): Cell[] {
  const hit = episode.filter(({ failures }) => failures > 0);
  return episode.filter(
    (cell) => hit.some(({ version }) => version === cell.version) && hit.some(({ model }) => model === cell.model),
  );
}

export function assessFix(traffic: Traffic, { mustVanish, isVerified, mayVerify }: Criteria): FixAssessment {
  const exposed = exposedIn(traffic.episode);
  const { cells, canFail } = callsThatMayHoldFix(traffic, isVerified);
  // Calls on a model that never had the fault prove nothing, though a bug that shows there is still the bug.
  const relevant = cells.filter(
    (cell) => exposed.some(({ model }) => model === cell.model) || (mustVanish && cell.failures > 0),
  );
  const [calls, failures, sessions] = [sum(relevant, "calls"), sum(relevant, "failures"), sum(relevant, "sessions")];
  const episodeRate = sum(exposed, "failures") / Math.max(1, sum(exposed, "calls"));
  const expected = Math.round(episodeRate * calls * 10) / 10;
  const tally = `${formatCount(failures)} in ${counted(calls, "call")}${onVersions(relevant)}`;
  const figures = { calls, failures, expected };
  const assessment = (outcome: FixAssessment["outcome"], summary: string) => ({ outcome, ...figures, summary });
  const verified = assessment("verified", `Verified: ${tally}, about ${formatCount(expected)} expected.`);
  const failing = assessment(
    "failing",
    `${isVerified ? "It is back" : "It goes on"}: ${counted(failures, "failure")} in ${counted(calls, "call")} and ` +
      `${counted(sessions, "session")}${onVersions(relevant.filter((cell) => cell.failures > 0))}.`,
  );
  const awaitingRelease = assessment("waiting", "Waiting for traffic from a version that may hold the fix.");

  if (mustVanish && failures > 0) return canFail ? failing : awaitingRelease;
  if (exposed.length === 0) return assessment("waiting", "No failure from before the close is stored to compare with.");
  if (calls === 0) return awaitingRelease;
  if (mustVanish) {
    const needed = cleanCallsNeeded(sum(exposed, "sessions"), sum(exposed, "calls"));
    if (calls < needed) return assessment("waiting", `So far ${tally}. It takes ${counted(needed, "call")} to tell.`);
  } else {
    const goal = rateToReach(episodeRate, traffic.usual);
    const clusterSize = Math.max(
      1,
      sum(exposed, "failures") / sum(exposed, "sessions"),
      failures / Math.max(1, sessions),
    );
    const { low, high } = wilsonInterval(failures / clusterSize, calls / clusterSize, RATE_Z);
    if (low > goal) return canFail ? failing : awaitingRelease;
    if (high >= goal)
      return assessment("waiting", `So far ${tally}. The rate must be shown to be under ${formatPercent(goal)}.`);
  }
  return mayVerify ? verified : assessment("waiting", `So far ${tally}. It is too soon after the close to tell.`);
}
