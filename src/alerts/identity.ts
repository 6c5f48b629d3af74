import type { ScopedProblem } from "../detect/problem.ts";
import type { Alert } from "../model/alert.ts";
import { overlaps } from "../model/extent.ts";
import { stableId } from "../shared/digest.ts";
import { entryOf } from "../shared/maps.ts";

/** The id of the problem's latest alert, and the one it gets if it turns out to outlast that alert. */
function idsOf(
  problem: ScopedProblem,
  alerts: ReadonlyMap<string, Alert>,
): { taken: string | undefined; free: string } {
  let taken: string | undefined;
  let free = problem.id;
  while (alerts.has(free)) [taken, free] = [free, stableId(free)];
  return { taken, free };
}

export const freeId = (problem: ScopedProblem, alerts: ReadonlyMap<string, Alert>): string =>
  idsOf(problem, alerts).free;

/**
 * Pairs problems with the stored alerts that stand for them. Evaluating a minute again, with more of its events, may fire
 * at another minute or extent. That is still the alert that people were told of, so it keeps its id.
 */
export function matchAlerts(problems: readonly ScopedProblem[], alerts: readonly Alert[]): Map<ScopedProblem, Alert> {
  const byId = new Map(alerts.map((alert) => [alert.id, alert]));
  const unclaimed = new Map(byId);
  const matches = new Map<ScopedProblem, Alert>();
  function claim(problem: ScopedProblem, alert: Alert | undefined): void {
    if (!alert || !mayStandFor(alert, problem)) return;
    matches.set(problem, alert);
    // A period that people have heard of is not notified again, however it is now divided.
    if (alert.resolvedAt === null) unclaimed.delete(alert.id);
  }
  for (const problem of problems) claim(problem, unclaimed.get(idsOf(problem, byId).taken ?? ""));
  const bySort = new Map<string, Alert[]>();
  for (const alert of unclaimed.values()) entryOf(bySort, sortOf(alert), () => []).push(alert);
  for (const problem of problems.filter((one) => !matches.has(one))) {
    const alike = (bySort.get(sortOf(problem)) ?? []).filter(
      (alert) => isAlike(alert, problem) && unclaimed.has(alert.id) && mayStandFor(alert, problem),
    );
    const apartMs = ({ firedAt }: Alert): number => Math.abs(Date.parse(firedAt) - problem.firedAt);
    alike.sort((a, b) => apartMs(a) - apartMs(b));
    claim(problem, alike.find(({ tool, model }) => tool === problem.tool && model === problem.model) ?? alike[0]);
  }
  return matches;
}

/** A resolved alert stays resolved. A late event may put a recovery off, which is no news unless it looks bad again. */
const mayStandFor = (alert: Alert, problem: ScopedProblem): boolean =>
  alert.resolvedAt === null || problem.end !== null || problem.until <= Date.parse(alert.resolvedAt);

const sortOf = ({ kind, service, environment, errorClass, subject }: Alert | ScopedProblem): string =>
  JSON.stringify([kind, service, environment, errorClass, subject]);

/** For an alert and a problem of one sort. */
function isAlike(alert: Alert, problem: ScopedProblem): boolean {
  return (
    overlaps(alert, problem) &&
    Date.parse(alert.firedAt) < (problem.end?.time ?? Number.POSITIVE_INFINITY) &&
    (alert.resolvedAt === null || Date.parse(alert.resolvedAt) > problem.since)
  );
}
