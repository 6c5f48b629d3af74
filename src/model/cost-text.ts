import { counted, formatCompact, formatCount, formatDuration, formatTime } from "../shared/format.ts";
import type { Amount, Cost, Effort, Outcome, UnknownReason } from "./cost.ts";
import type { Harm } from "./repair.ts";

export const OUTCOME_NAMES: Record<Outcome, string> = {
  recovered: "Recovered on the next try",
  went_round: "Went round by another tool",
  looped: "Looped",
  gave_up: "Gave up",
};

const REASONS: Record<UnknownReason, string> = {
  still_running: "the session was still running at the last record",
  no_session: "the call has no session id",
  no_successes: "the harness reports only its failures",
  parallel: "calls ran in parallel, or too close together to tell which was the retry",
  same_time: "calls with one timestamp have no order",
  subagent: "the work passed to or from a subagent",
  interrupted: "the user stepped in, or the session was cut short",
  too_long: "the session goes on past what was read",
};

export const EFFORT_FORMATS: Record<keyof Effort, (value: number) => string> = {
  calls: formatCompact,
  durationMs: formatDuration,
  tokens: formatCompact,
};

/** "2.5 s (of 14)", or "unknown". */
export function formatMedian(effort: Effort, measure: keyof Effort): string {
  const { median, of } = effort[measure];
  return median === null ? "unknown" : `${EFFORT_FORMATS[measure](median)} (of ${formatCount(of)})`;
}

/** What the figures rest on, in a sentence. */
export function describeSample({ failures, sessions, followed, sampledFrom }: Cost): string {
  if (followed.cases === 0) {
    if (failures === 0) return "There is no failure to follow.";
    return `None of its ${counted(failures, "failure")} could be followed: single calls are read only while they are kept, and within a limit.`;
  }
  const isAll = followed.failures >= failures;
  const part = (some: number, all: number, noun: string): string =>
    isAll ? counted(some, noun) : `${formatCount(some)} of ${counted(all, noun)}`;
  const since = sampledFrom ? `, from ${formatTime(sampledFrom)}` : "";
  return `${counted(followed.cases, "case")}: ${part(followed.failures, failures, "failure")} in ${part(followed.sessions, sessions, "session")}${since}.`;
}

export function describeUnknown(unknown: Cost["unknown"]): string[] {
  return unknown.map(({ reason, cases }) => `Not known in ${counted(cases, "case")}: ${REASONS[reason]}.`);
}

/** Each thing that could not be known, and why. */
export function describeGaps({ unknown, perCase: { calls, durationMs, tokens } }: Cost): string[] {
  const gap = ({ of }: Amount, what: string, why: string): string[] =>
    of < calls.of
      ? [`${what} not known in ${formatCount(calls.of - of)} of ${counted(calls.of, "case")}: ${why}.`]
      : [];
  return [
    ...describeUnknown(unknown),
    ...gap(durationMs, "Time is", "the calls have no real times or durations"),
    ...gap(tokens, "Tokens are", "model calls, or their usage, were not reported"),
  ];
}

/** "3 got out, 1 stuck on one call, up to 12 failed tries". Empty without loops. */
export function describeLoops({ gotOut, unfinished, stuck, maxTries }: Cost["loops"]): string {
  if (maxTries === null) return "";
  const parts = [
    `${formatCount(gotOut)} got out`,
    stuck > 0 && `${formatCount(stuck)} stuck on one call`,
    unfinished > 0 && `${formatCount(unfinished)} not over yet`,
    `up to ${formatCount(maxTries)} failed tries`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function describeRot({ contextRot: rot }: Cost): string {
  if (!rot) return "";
  return `${counted(rot.failures, "failure")} left about ${formatCompact(rot.tokensLeft)} tokens in the context, read again as about ${formatCompact(rot.tokensReread)}.`;
}

/** "12 of 40": the known cases that looped or gave up. Empty when none is known. */
export function describeWorst(cost: Harm["cost"]): string {
  const known = cost ? cost.cases - cost.unknown : 0;
  if (!cost || known === 0) return "";
  return `${formatCount(cost.outcomes.looped + cost.outcomes.gave_up)} of ${formatCount(known)}`;
}
