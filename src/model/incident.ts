import { UNKNOWN } from "../events/error-classes.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import { type Alert, suspectText } from "./alert.ts";
import { overlaps } from "./extent.ts";

/** Detectors notice one problem at different speeds. What both begins and fires further apart is a new problem. */
const TOGETHER_MS = HOUR_MS;
/** A fault that is back this soon after its alert ended was never over: it flaps. */
export const FLAP_MS = 6 * HOUR_MS;

/** Where one kind of alert joins incidents in a way of its own. */
export interface IncidentRules {
  /** It adds up failures of any cause over hours. So it joins by its top error alone, however late it fires. */
  isCumulative?: boolean;
  /** Whether `alert`, which is of this kind, accounts for an alert that began or fired at about the same time. */
  explains?(alert: Alert, other: Alert): boolean;
  /** The same, for a cause that is known by name and may set off its alerts hours apart, as a release does. */
  explainsAnyTime?(alert: Alert, other: Alert): boolean;
}
type RulesOf = (kind: string) => IncidentRules | undefined;

/** The incident that a new alert belongs to: that of the first earlier alert with the same cause, or its own. */
export function incidentOf(alert: Alert, others: readonly Alert[], rulesOf: RulesOf): string {
  const [first] = others
    .filter((other) => haveSameAudience(other, alert))
    .filter((other) => isReturnOf(other, alert) || (wasOpenFor(other, alert) && shareCause(alert, other, rulesOf)))
    .sort((a, b) => a.firedAt.localeCompare(b.firedAt));
  return first?.incidentId ?? alert.id;
}

function haveSameAudience(a: Alert, b: Alert): boolean {
  return a.service === b.service && a.environment === b.environment && a.backfill === b.backfill;
}

/** Whether `alert` is the fault of a resolved one again. Another top error or another suspect makes it a new fault. */
function isReturnOf(other: Alert, alert: Alert): boolean {
  if (other.resolvedAt === null) return false;
  const calmMs = Date.parse(alert.firedAt) - Date.parse(other.resolvedAt);
  const [top] = alert.groups;
  const suspects = new Set(other.suspects.map(suspectText));
  return (
    calmMs > 0 &&
    calmMs <= FLAP_MS &&
    (["kind", "errorClass", "subject"] as const).every((field) => other[field] === alert[field]) &&
    overlaps(other, alert) &&
    (!top || other.groups.length === 0 || other.groups.some(({ id }) => id === top.id)) &&
    (suspects.size === 0 || alert.suspects.length === 0 || alert.suspects.some((one) => suspects.has(suspectText(one))))
  );
}

function wasOpenFor(other: Alert, alert: Alert): boolean {
  return (
    (other.resolvedAt === null || other.resolvedAt >= alert.firedAt) &&
    Date.parse(alert.firedAt) - Date.parse(other.firedAt) < DAY_MS
  );
}

function shareCause(a: Alert, b: Alert, rulesOf: RulesOf): boolean {
  const isNear = (field: "since" | "firedAt"): boolean =>
    Math.abs(Date.parse(a[field]) - Date.parse(b[field])) <= TOGETHER_MS;
  const sharesTopGroup = a.groups[0] !== undefined && a.groups[0].id === b.groups[0]?.id;
  if (rulesOf(a.kind)?.isCumulative && sharesTopGroup) return true;
  if (rulesOf(a.kind)?.explainsAnyTime?.(a, b) || rulesOf(b.kind)?.explainsAnyTime?.(b, a)) return true;
  if (!isNear("since") && !isNear("firedAt")) return false;
  return sharesTopGroup || explains(a, b, rulesOf(a.kind)) || explains(b, a, rulesOf(b.kind));
}

function explains(a: Alert, b: Alert, rules: IncidentRules = {}): boolean {
  if (rules.explains?.(a, b)) return true;
  // Tools that slow down or fall silent together have one cause.
  if (a.errorClass === null) return a.kind === b.kind && a.subject === b.subject && !rules.isCumulative;
  if (a.errorClass !== b.errorClass) return false;
  // One bug in code that tools share has a group in each of them.
  if (a.errorClass === UNKNOWN && a.groups[0] !== undefined && a.groups[0].title === b.groups[0]?.title) return true;
  const [top] = a.groups;
  return a.kind !== b.kind && overlaps(a, b) && b.groups.some(({ id }) => id === top?.id);
}
