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

/** The error that an alert fired for. Its `groups` follow the traffic, so a later and bigger bug can come to lead them. */
export const causeOf = ({ firstGroup, groups }: Alert): Alert["firstGroup"] => firstGroup ?? groups[0] ?? null;

/** The incident that a new alert belongs to: that of the first earlier alert with the same cause, or its own. */
export function incidentOf(alert: Alert, all: readonly Alert[], rulesOf: RulesOf): string {
  const others = all
    .filter((other) => haveSameAudience(other, alert))
    .sort((a, b) => a.firedAt.localeCompare(b.firedAt));
  const linked = others.filter(
    (other) =>
      (isReturnOf(other, alert, rulesOf) || (wasOpenFor(other, alert) && shareCause(alert, other, rulesOf))) &&
      !wouldBridge(other, alert, others, rulesOf),
  );
  // An error belongs with the alert that fired for it, though it also shows among the errors of an earlier one.
  const first = linked.find((other) => haveSameError(other, alert)) ?? linked[0];
  return first?.incidentId ?? alert.id;
}

function haveSameAudience(a: Alert, b: Alert): boolean {
  return a.service === b.service && a.environment === b.environment && a.backfill === b.backfill;
}

/** It counts the failures of several tools, or of any cause, so it shows every problem among them. */
function isWide(alert: Alert, rulesOf: RulesOf): boolean {
  return rulesOf(alert.kind)?.isCumulative === true || (alert.tool === null && alert.groups.length > 0);
}

function haveSameError(a: Alert, b: Alert): boolean {
  const [own, other] = [causeOf(a), causeOf(b)];
  if (!own || !other) return false;
  // One bug in code that tools share has a group in each of them.
  return own.id === other.id || (a.errorClass === UNKNOWN && b.errorClass === UNKNOWN && own.title === other.title);
}

/** Whether `alert` would come by way of `link` into an incident whose narrower alerts are about something else. */
function wouldBridge(link: Alert, alert: Alert, others: readonly Alert[], rulesOf: RulesOf): boolean {
  // An alert stored by the first release has no record of the error that it fired for.
  if (link.firstGroup && haveSameError(link, alert)) return false;
  const members = others.filter(({ incidentId }) => incidentId === link.incidentId);
  if (isCauseNamed(alert, link, rulesOf)) {
    // A release's symptoms are one incident. A second bug in it needs a second fix, and someone must hear of it.
    const bugs = members.filter((one) => one.errorClass === UNKNOWN && causeOf(one));
    return alert.errorClass === UNKNOWN && bugs.length > 0 && !bugs.some((one) => haveSameError(one, alert));
  }
  // A narrower alert with its cause would be a link itself.
  return isWide(link, rulesOf) && members.some((one) => !isWide(one, rulesOf));
}

/** Whether `alert` is the fault of a resolved one again. Another top error or another suspect makes it a new fault. */
function isReturnOf(other: Alert, alert: Alert, rulesOf: RulesOf): boolean {
  if (other.resolvedAt === null) return false;
  const calmMs = Date.parse(alert.firedAt) - Date.parse(other.resolvedAt);
  const hasItsError =
    !causeOf(alert) ||
    !causeOf(other) ||
    haveSameError(other, alert) ||
    (!isWide(other, rulesOf) && showsIn(other, alert));
  return (
    calmMs > 0 &&
    calmMs <= FLAP_MS &&
    other.kind === alert.kind &&
    other.errorClass === alert.errorClass &&
    (other.subject === alert.subject || haveSameError(other, alert)) &&
    overlaps(other, alert) &&
    hasItsError &&
    !haveOtherSuspects(other, alert)
  );
}

/** Whether the error that `alert` fired for is among those of `other`. */
const showsIn = (other: Alert, alert: Alert): boolean => other.groups.some(({ id }) => id === causeOf(alert)?.id);

function haveOtherSuspects(a: Alert, b: Alert): boolean {
  const suspects = new Set(a.suspects.map(suspectText));
  return suspects.size > 0 && b.suspects.length > 0 && !b.suspects.some((one) => suspects.has(suspectText(one)));
}

function wasOpenFor(other: Alert, alert: Alert): boolean {
  return (
    (other.resolvedAt === null || other.resolvedAt >= alert.firedAt) &&
    Date.parse(alert.firedAt) - Date.parse(other.firedAt) < DAY_MS
  );
}

function isCauseNamed(a: Alert, b: Alert, rulesOf: RulesOf): boolean {
  return Boolean(rulesOf(a.kind)?.explainsAnyTime?.(a, b) || rulesOf(b.kind)?.explainsAnyTime?.(b, a));
}

function shareCause(alert: Alert, other: Alert, rulesOf: RulesOf): boolean {
  const [rules, otherRules] = [rulesOf(alert.kind), rulesOf(other.kind)];
  const isNear = (field: "since" | "firedAt"): boolean =>
    Math.abs(Date.parse(alert[field]) - Date.parse(other[field])) <= TOGETHER_MS;
  // The first error of one whose message varies is seldom its top error for long.
  const hasItsTop =
    !isWide(other, rulesOf) && other.groups[0] !== undefined && other.groups[0].id === causeOf(alert)?.id;
  if (rules?.isCumulative && (haveSameError(alert, other) || hasItsTop)) return true;
  if (isCauseNamed(alert, other, rulesOf)) return true;
  if (!isNear("since") && !isNear("firedAt")) return false;
  if (haveSameError(alert, other) || rules?.explains?.(alert, other) || otherRules?.explains?.(other, alert))
    return true;
  if (alert.errorClass !== other.errorClass) return false;
  if (alert.errorClass === null) {
    // Tools that slow down or fall silent together have one cause.
    const isAlike = alert.kind === other.kind && alert.subject === other.subject;
    return isAlike && !rules?.isCumulative && !haveOtherSuspects(alert, other);
  }
  // One bug may have several messages. An error that began after the other alert had fired is a new one.
  const beganTogether = alert.kind !== other.kind && overlaps(alert, other) && alert.since < other.firedAt;
  return beganTogether && (showsIn(other, alert) || (!isWide(alert, rulesOf) && showsIn(alert, other)));
}
