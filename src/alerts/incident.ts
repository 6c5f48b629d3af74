import { overlaps } from "../detect/detector.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import type { Alert } from "../model/alert.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";

/** Detectors notice one problem at different speeds. What both begins and fires further apart is a new problem. */
const TOGETHER_MS = HOUR_MS;

type Member = Omit<Alert, "incidentId">;

/** The incident that a new alert belongs to: that of the first earlier alert with the same cause, or its own. */
export function incidentOf(alert: Member, others: readonly Alert[]): string {
  const [first] = others
    .filter((other) => wasOpenFor(other, alert) && shareCause(alert, other))
    .sort((a, b) => a.firedAt.localeCompare(b.firedAt));
  return first?.incidentId ?? alert.id;
}

function wasOpenFor(other: Alert, alert: Member): boolean {
  return (
    other.service === alert.service &&
    other.environment === alert.environment &&
    other.backfill === alert.backfill &&
    (other.resolvedAt === null || other.resolvedAt >= alert.firedAt) &&
    Date.parse(alert.firedAt) - Date.parse(other.firedAt) < DAY_MS
  );
}

function shareCause(a: Member, b: Member): boolean {
  const isNear = (field: "since" | "firedAt"): boolean =>
    Math.abs(Date.parse(a[field]) - Date.parse(b[field])) <= TOGETHER_MS;
  const sharesTopGroup = a.groups[0] !== undefined && a.groups[0].id === b.groups[0]?.id;
  // A budget takes hours to burn, so it fires long after the rise that burns it.
  if (a.kind === "objective_burn" && sharesTopGroup) return true;
  if (!isNear("since") && !isNear("firedAt")) return false;
  return sharesTopGroup || explains(a, b) || explains(b, a);
}

function explains(a: Member, b: Member): boolean {
  if (a.kind === "latency_rise" && b.errorClass === "Timeout") return overlaps(a, b);
  // Tools that slow down or fall silent together have one cause.
  if (a.errorClass === null) return a.kind === b.kind && a.subject === b.subject && a.kind !== "objective_burn";
  if (a.errorClass !== b.errorClass) return false;
  // One bug in code that tools share has a group in each of them.
  if (a.errorClass === UNKNOWN && a.groups[0] !== undefined && a.groups[0].title === b.groups[0]?.title) return true;
  const [top] = a.groups;
  return a.kind !== b.kind && overlaps(a, b) && b.groups.some(({ id }) => id === top?.id);
}
