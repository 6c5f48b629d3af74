import type { AlertView } from "../alerts/view.ts";
import { severityRank } from "../model/alert.ts";
import { stableId } from "../shared/digest.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import { labelsOf } from "./alert-fields.ts";
import type { NotifyPolicy, Reason, UpdateReason } from "./destination.ts";
import { byPriority, isFiring } from "./priority.ts";
import type { NotifySettings } from "./settings.ts";
import type { Thread } from "./thread.ts";

/** Slack allows 50 edits a minute in all, and figures that flicker are hard to read. */
const FIGURES_EVERY_MS = MINUTE_MS;

export interface Step {
  thread: Thread;
  reasons: Reason[];
}

/** Whether the alert should reach anyone who has yet to hear of it. */
export const isNotifiable = (alert: AlertView): boolean => isFiring(alert) && alert.silence === null;

export function newThread(destination: string, alert: AlertView, isStorm: boolean, now: number): Thread {
  return {
    destination,
    incidentIds: [alert.incidentId],
    labels: labelsOf(alert),
    isStorm,
    alertIds: [],
    announced: 0,
    severities: [],
    isOpen: false,
    isAcknowledged: false,
    openedAt: now,
    toldAt: now,
    sequence: 0,
    shown: { status: "", figures: "", at: now },
  };
}

function lastAcknowledgedAt(alerts: readonly AlertView[]): string | undefined {
  return alerts
    .flatMap(({ acknowledgements }) => acknowledgements.map(({ time }) => time))
    .sort()
    .at(-1);
}

/** Why the destination should hear of this thread now, if at all. `alerts` has the highest priority first. */
function reasonToNotify(
  thread: Thread,
  alerts: readonly AlertView[],
  settings: NotifySettings,
  now: number,
): UpdateReason | undefined {
  const leading = alerts.find(isNotifiable);
  if (!thread.isOpen) return leading && (thread.sequence === 0 ? "opened" : "reopened");
  if (!alerts.some(isFiring)) return "resolved";
  if (leading && severityRank(leading.severity) > severityRank(thread.severities.at(-1) ?? "info")) return "escalated";
  const isAcknowledged = alerts.filter(isFiring).every(({ acknowledgement }) => acknowledgement !== null);
  const latest = lastAcknowledgedAt(alerts) ?? "";
  if (isAcknowledged && (!thread.isAcknowledged || latest > (thread.acknowledgedAt ?? iso(thread.toldAt))))
    return "acknowledged";
  if (!leading) return undefined;
  const sinceLastMs = now - thread.toldAt;
  if (alerts.length > thread.announced && (!thread.isStorm || sinceLastMs >= settings.storm.minutes * MINUTE_MS))
    return "joined";
  // Someone is already on it, so a reminder would only be noise.
  if (isAcknowledged || leading.standing || leading.severity !== "critical" || settings.remindAfterHours === 0)
    return undefined;
  return sinceLastMs >= settings.remindAfterHours * HOUR_MS ? "reminder" : undefined;
}

function afterUpdate(thread: Thread, update: UpdateReason, alerts: readonly AlertView[], now: number): Thread {
  const notified = { ...thread, toldAt: now };
  const severity = alerts.find(isNotifiable)?.severity ?? "info";
  const announced = alerts.length;
  switch (update) {
    case "opened":
    case "reopened":
      return { ...notified, announced, isOpen: true, isAcknowledged: false, severities: [severity] };
    case "escalated":
      return { ...notified, announced, severities: [...thread.severities, severity] };
    case "joined":
      return { ...notified, announced };
    case "acknowledged":
      return { ...notified, isAcknowledged: true, acknowledgedAt: lastAcknowledgedAt(alerts) };
    case "reminder":
      return notified;
    case "resolved":
      return { ...notified, isOpen: false };
  }
}

/** What to send so that the destination catches up with the alerts. Undefined when it has. */
export function advanceThread(
  before: Thread,
  ownAlerts: readonly AlertView[],
  { policy, settings, now }: { policy: NotifyPolicy; settings: NotifySettings; now: number },
): Step | undefined {
  const alerts = ownAlerts.toSorted(byPriority);
  const update = reasonToNotify(before, alerts, settings, now);
  if (!update && !before.isOpen) return undefined;
  const digest = (partsOf: (alert: AlertView) => (string | null)[]): string => stableId(...alerts.flatMap(partsOf));
  const shown = {
    status: digest((alert) => [
      alert.id,
      alert.severity,
      alert.resolvedAt,
      alert.acknowledgements.at(-1)?.time ?? null,
      alert.silence?.id ?? null,
    ]),
    figures: digest((alert) => [alert.title, alert.summary]),
    at: now,
  };
  const ageMs = now - before.shown.at;
  const isStale =
    shown.status !== before.shown.status ||
    (shown.figures !== before.shown.figures && ageMs >= FIGURES_EVERY_MS) ||
    ageMs >= (policy.keepAliveMs ?? Number.POSITIVE_INFINITY);
  if (!update && !isStale) return undefined;

  const wanted: Reason[] = update ? [update] : [];
  if (update !== "opened") wanted.push("refresh");
  if (update && update !== "acknowledged" && update !== "joined" && !before.isStorm) wanted.push("picture");
  const reasons = wanted.filter((reason) => policy.reasons.includes(reason));
  // A destination that cannot show new figures is not worth a save for each.
  if (!update && reasons.length === 0 && shown.status === before.shown.status) return undefined;
  const thread = update ? afterUpdate(before, update, alerts, now) : before;
  const alertIds = [...new Set([...before.alertIds, ...alerts.map(({ id }) => id)])];
  return { thread: { ...thread, alertIds, shown, sequence: before.sequence + 1 }, reasons };
}
