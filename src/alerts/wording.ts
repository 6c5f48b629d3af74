import type { EndReason } from "../detect/problem.ts";
import type { CommonSettings } from "../detect/settings.ts";
import { suspectText, VERSION_DIMENSION } from "../model/alert.ts";
import { counted, formatClock, formatCount, formatDate, formatPercent } from "../shared/format.ts";
import type { AlertKind, Facts } from "./kind.ts";

const FEW_SESSIONS = 10;

const SYMPTOMS = new Map([
  ["InvalidArguments", ["gets invalid arguments", "get invalid arguments"]],
  ["UnexpectedEnvironment", ["meets an unexpected environment", "meet an unexpected environment"]],
  ["ProviderError", ["gets provider errors", "get provider errors"]],
  ["UserAborted", ["is being aborted", "are being aborted"]],
  ["Timeout", ["times out", "time out"]],
  ["Unknown", ["fails with Unknown errors", "fail with Unknown errors"]],
]);

export const failureRate = ({ evidence }: Facts): number => evidence.failures / Math.max(1, evidence.calls);

/** "grep times out on gpt-5: 6.1% of calls". */
export function symptomText(facts: Facts, model = facts.problem.model): string {
  const { tool, errorClass } = facts.problem;
  const [one, many] = SYMPTOMS.get(errorClass ?? "") ?? [`fails with ${errorClass}`, `fail with ${errorClass}`];
  const symptom = tool === null ? `Tools ${many}` : `${tool} ${one}`;
  return `${symptom}${model === null ? "" : ` on ${model}`}: ${formatPercent(failureRate(facts))} of calls`;
}

/** "since 14:05 UTC". */
export const sinceText = ({ from, to }: Facts): string => `since ${timeText(from, to)} UTC`;

/** "74 of 1,213 calls failed since 14:05 UTC, in many sessions (52 of 310)." */
export function countsText(facts: Facts, outcome = "failed"): string {
  const { failures, calls, sessions } = facts.evidence;
  const reach = `${sessions < FEW_SESSIONS ? "a few" : "many"} sessions (${formatCount(sessions)} of ${formatCount(facts.allSessions)})`;
  return `${formatCount(failures)} of ${counted(calls, "call")} ${outcome} ${sinceText(facts)}, in ${reach}.`;
}

/** For a problem whose `usual` is in calls a minute. */
export const noCallsText = (facts: Facts): string =>
  `None ${sinceText(facts)}, where about ${formatCount(facts.problem.usual * 60)} an hour would be usual.`;

/** The counts, and then the suspects and the deploy. */
export function summaryText(facts: Facts, counts = countsText(facts)): string {
  return `${counts} ${causeText(facts)}`.trim();
}

/** For a change that came over days. A deploy around its blurred start would be named by chance, so none is. */
export const creepSummary = (facts: Facts, counts = countsText(facts)): string =>
  `It has crept up since about ${formatDate(facts.problem.since)}. ${summaryText({ ...facts, deploy: null }, counts)}`;

function causeText({ suspects, deploy, to }: Facts): string {
  const where = suspects.length > 0 ? `Mostly on ${suspects.map(suspectText).join(" and ")}` : "";
  if (!deploy) return where && `${where}.`;
  const when = timeText(Date.parse(deploy.time), to);
  const last = suspects.at(-1);
  if (last?.dimension === VERSION_DIMENSION && last.value === deploy.harnessVersion)
    return `${where}, deployed ${when}.`;
  const what = deploy.harnessVersion ? `Harness ${deploy.harnessVersion} was deployed` : "There was a deploy";
  return `${where && `${where}. `}${what} at ${when}.`;
}

export function resolutionText(kind: AlertKind, reason: EndReason, { acceptAfterHours }: CommonSettings): string {
  return {
    accepted: `It lasted ${counted(acceptAfterHours, "hour")} without being fixed, and is now taken as the new normal.`,
    worsened: "It has become much worse, and goes on as a new alert.",
    idle: "It has not been seen for 6 hours.",
    retired: "The objective is no longer in the settings.",
    recovered: kind.recoveredText ?? "It is back to normal.",
  }[reason];
}

/** "14:05", with the date when that is not the day of `now`. */
function timeText(time: number, now: number): string {
  return formatDate(time) === formatDate(now) ? formatClock(time) : `${formatDate(time)} ${formatClock(time)}`;
}
