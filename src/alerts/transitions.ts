import { IDLE_MS, type ScopedProblem } from "../detect/problem.ts";
import type { Alert, Finding } from "../model/alert.ts";
import { openAlert, resolveAlert, updateAlert } from "../model/alert-lifecycle.ts";
import { incidentOf } from "../model/incident.ts";
import { DAY_MS, iso, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { freeId } from "./identity.ts";
import type { AlertKind } from "./kind.ts";
import { kindNamed } from "./kinds/index.ts";
import { RELEARNED_MS } from "./progress.ts";
import { type DetectionSettings, isTurnedOff } from "./settings.ts";
import { resolutionText } from "./wording.ts";

/** A provisional alert that the whole minute does not confirm is often right a little later, so it waits. */
const UNCONFIRMED_MS = 10 * MINUTE_MS;
/** An open alert's figures are read again after a twentieth of its age, and later if they rest on very many calls. */
const REFRESH = { shareOfAge: 0.05, msPerCall: 0.4, maxWaitMs: 10 * MINUTE_MS, maxAtOnce: 5 };

/** All that opened or ended, and a few of the rest, so that a storm cannot slow the next alert. */
export function dueForDescription(
  problems: readonly ScopedProblem[],
  matches: ReadonlyMap<ScopedProblem, Alert>,
  describedAt: ReadonlyMap<string, number>,
  now: number,
): ScopedProblem[] {
  const overdueMs = (problem: ScopedProblem): number => {
    const alert = matches.get(problem);
    const waitMs = Math.max(
      REFRESH.shareOfAge * (now - problem.firedAt),
      REFRESH.msPerCall * (alert?.evidence.calls ?? 0),
    );
    return now - (describedAt.get(alert?.id ?? "") ?? 0) - Math.min(REFRESH.maxWaitMs, waitMs);
  };
  const refreshed = problems
    .filter((problem) => !problem.end && matches.get(problem)?.resolvedAt === null && overdueMs(problem) >= 0)
    .sort((a, b) => overdueMs(b) - overdueMs(a))
    .slice(0, REFRESH.maxAtOnce);
  return problems.filter((problem) => {
    const alert = matches.get(problem);
    return !alert || (alert.resolvedAt === null && (problem.end !== null || refreshed.includes(problem)));
  });
}

export interface TransitionContext {
  kind: AlertKind;
  settings: DetectionSettings;
  /** By id: those that the problem's alert could share an incident or an id with. */
  alerts: ReadonlyMap<string, Alert>;
  now: number;
  /** For a new alert, the top error when its problem fired, if that was before the finding's time. */
  firstGroup?: Alert["firstGroup"] | undefined;
}

/** A problem's alert: `stored` brought up to date, or a new one. It is resolved if the problem has ended. */
export function nextAlert(
  stored: Alert | undefined,
  problem: ScopedProblem,
  finding: Finding,
  { kind, settings, alerts, now, firstGroup = null }: TransitionContext,
): Alert {
  const firedAt = Math.min(problem.firedAt, now);
  let alert = stored ?? { ...openAlert(freeId(problem, alerts), finding, firedAt), firstGroup };
  if (!stored) alert.incidentId = incidentOf(alert, [...alerts.values()], (name) => kindNamed(name)?.incident);
  // One that fired provisionally, in the middle of a minute, takes that minute's end, as in a replay.
  if ("step" in kind.detector && alert.id === problem.id && alert.firedAt !== iso(firedAt))
    alert = { ...alert, firedAt: iso(firedAt) };
  alert = updateAlert(alert, finding, problem.end?.time ?? now);
  if (!problem.end) return alert;
  return resolveAlert(alert, resolutionText(kind, problem.end.reason, settings), problem.end.time);
}

/**
 * Whether something that fired at `firedAt` is too soon after downtime to be called over. A query looks back over a time
 * in which nobody watched, so toolnines first watches for as long as it was down, up to the wait for an idle alert.
 */
export function isTooSoonToEnd(firedAt: number, downtime: readonly TimeRange[], now: number): boolean {
  return downtime.some(({ from, to }) => firedAt < to && now < to + Math.min(to - from, IDLE_MS));
}

/** Why an open alert that no problem accounts for is resolved now, if it is. */
export function reasonToWithdraw(
  alert: Alert,
  kind: AlertKind,
  settings: DetectionSettings,
  settledUpTo: number,
  downtime: readonly TimeRange[] = [],
): string | undefined {
  if (isTurnedOff(kind, settings)) return "This kind of alert was turned off.";
  const firedAt = Date.parse(alert.firedAt);
  // A query lists all that stands, so this problem ended while no evaluator was tracking it.
  if (!("step" in kind.detector)) {
    return isTooSoonToEnd(firedAt, downtime, settledUpTo) ? undefined : resolutionText(kind, "recovered", settings);
  }
  // Minute detectors allow for downtime themselves, unless it was so long that they have had to start afresh.
  const forgotten = downtime.filter(({ from, to }) => firedAt < to && to - from >= RELEARNED_MS - DAY_MS);
  if (forgotten.length > 0) {
    return isTooSoonToEnd(firedAt, forgotten, settledUpTo) ? undefined : resolutionText(kind, "idle", settings);
  }
  const hasWaited = settledUpTo - firedAt >= UNCONFIRMED_MS;
  return hasWaited ? "Judged again with all of its events, it does not stand." : undefined;
}
