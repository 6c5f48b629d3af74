import type { Scope } from "../events/common.ts";
import type { Extent } from "../model/extent.ts";
import { stableId } from "../shared/digest.ts";
import { pairKey } from "../shared/maps.ts";
import { floorTo, HOUR_MS, type TimeRange } from "../shared/time.ts";
import { watchedMs } from "./downtime.ts";
import type { CommonSettings } from "./settings.ts";

/** What a detector found, in numbers. src/alerts adds the evidence and the words. */
export interface Problem extends Extent {
  errorClass: string | null;
  subject: string | null;
  /** Where it was first seen. Unlike the extent it never changes, so it goes into the alert's id. */
  origin: string;
  since: number;
  firedAt: number;
  /** The end of the last minute that looked bad. */
  until: number;
  /** The figure that it is compared with: a share of calls, a duration in ms, or calls a minute. */
  usual: number;
  /** The same figure now, where the stored calls would not give it. */
  seen?: number;
  /** Whatever else its kind needs to describe it. */
  details?: unknown;
  /** It is like what usually happens, so it is followed but is no alert, unless it outgrows that. */
  isHabit?: boolean;
  /** The minutes without calls, since it fired, in which toolnines was down. */
  downtime?: TimeRange[];
  end: { time: number; reason: EndReason } | null;
}
export type EndReason = "recovered" | "accepted" | "worsened" | "idle" | "retired";

/** A problem as the reconciler gets it, whichever way it was detected. */
export interface ScopedProblem extends Problem, Scope {
  /** The same on every run over the same events. */
  id: string;
  kind: string;
  /** Whether it was found in imported history. Where its kind selects failed calls, those decide instead. */
  isBackfill: boolean;
}

/** With no sign of a problem for this long, too few calls to prove a recovery are no reason to stay open. */
export const IDLE_MS = 6 * HOUR_MS;

/** Counted from the alert, since a slow change may be older than this by the time it is found. */
export function isNewNormal(problem: Problem, now: number, { acceptAfterHours }: CommonSettings): boolean {
  return watchedMs(problem, problem.firedAt, now) >= acceptAfterHours * HOUR_MS;
}

type ProblemFields = Pick<Problem, "since"> & Partial<Omit<Problem, "origin" | "firedAt" | "end">>;

export function newProblem(fields: ProblemFields & Pick<Problem, "firedAt">): Problem {
  const { tool = null, model = null, errorClass = null, subject = null, usual = 0, until = fields.firedAt } = fields;
  return { ...fields, tool, model, errorClass, subject, usual, until, origin: pairKey(tool, model), end: null };
}

/** A problem that a query has found. Its scope, tool, model, class and subject tell it from others of its kind. */
export type FoundProblem<Details = unknown> = ProblemFields & Scope & { isBackfill: boolean; details?: Details };

const keyOf = ({ kind, service, environment, tool, model, errorClass, subject }: Omit<ScopedProblem, "id">): string =>
  stableId(kind, service, environment, tool, model, errorClass, subject);

/** The problems after one more query: those found, which are new or go on, and the open ones that have now ended. */
export function trackProblems(
  open: readonly ScopedProblem[],
  found: readonly FoundProblem[],
  { kind, now, everyMs }: { kind: string; now: number; everyMs: number },
): ScopedProblem[] {
  const missing = new Map(open.map((problem) => [keyOf(problem), problem]));
  const current = found.map((one) => {
    const problem = { ...one, ...newProblem({ ...one, firedAt: now }), kind };
    const key = keyOf(problem);
    // A live query runs at any moment of its step, and a replay's at the start.
    const { id = stableId(key, floorTo(now, everyMs)), firedAt = now } = missing.get(key) ?? {};
    missing.delete(key);
    return { ...problem, id, firedAt };
  });
  const end = { time: now, reason: "recovered" as const };
  return [...current, ...[...missing.values()].map((problem) => ({ ...problem, end }))];
}
