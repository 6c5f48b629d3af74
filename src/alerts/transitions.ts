import type { ScopedProblem } from "../detect/problem.ts";
import type { Alert, Finding } from "../model/alert.ts";
import { openAlert, resolveAlert, updateAlert } from "../model/alert-lifecycle.ts";
import { incidentOf } from "../model/incident.ts";
import { iso, MINUTE_MS } from "../shared/time.ts";
import { freeId } from "./identity.ts";
import type { AlertKind } from "./kind.ts";
import { kindNamed } from "./kinds/index.ts";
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
}

/** A problem's alert: `stored` brought up to date, or a new one. It is resolved if the problem has ended. */
export function nextAlert(
  stored: Alert | undefined,
  problem: ScopedProblem,
  finding: Finding,
  { kind, settings, alerts, now }: TransitionContext,
): Alert {
  const firedAt = Math.min(problem.firedAt, now);
  let alert = stored ?? openAlert(freeId(problem, alerts), finding, firedAt);
  if (!stored) alert.incidentId = incidentOf(alert, [...alerts.values()], (name) => kindNamed(name)?.incident);
  // One that fired provisionally, in the middle of a minute, takes that minute's end, as in a replay.
  if ("step" in kind.detector && alert.id === problem.id && alert.firedAt !== iso(firedAt))
    alert = { ...alert, firedAt: iso(firedAt) };
  alert = updateAlert(alert, finding, problem.end?.time ?? now);
  if (!problem.end) return alert;
  return resolveAlert(alert, resolutionText(kind, problem.end.reason, settings), problem.end.time);
}

/** Why an open alert that no problem accounts for is resolved now, if it is. */
export function reasonToWithdraw(
  alert: Alert,
  kind: AlertKind,
  settings: DetectionSettings,
  settledUpTo: number,
): string | undefined {
  if (isTurnedOff(kind, settings)) return "This kind of alert was turned off.";
  // A query lists all that stands, so this problem ended while no evaluator was tracking it.
  if (!("step" in kind.detector)) return resolutionText(kind, "recovered", settings);
  const hasWaited = settledUpTo - Date.parse(alert.firedAt) >= UNCONFIRMED_MS;
  return hasWaited ? "Judged again with all of its events, it does not stand." : undefined;
}
