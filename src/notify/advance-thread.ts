import type { AlertView } from "../alerts/view.ts";
import { stableId } from "../shared/digest.ts";
import { HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import type { Manner, NewsReason, Reason } from "./destination.ts";
import { labelsOf } from "./paging/page-text.ts";
import { byProminence, isFiring, rankOf } from "./prominence.ts";
import type { NotifySettings } from "./settings.ts";
import type { Thread } from "./thread.ts";

/** Slack allows 50 edits a minute in all, and figures that flicker are hard to read. */
const FIGURES_EVERY_MS = MINUTE_MS;

export interface Step {
  thread: Thread;
  reasons: Reason[];
}

/** Whether the alert should reach anyone who has yet to hear of it. */
export const isAudible = (alert: AlertView): boolean => isFiring(alert) && alert.silence === null;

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

/** Why the destination should hear of this thread now, if at all. `alerts` has the most prominent first. */
function newsOf(
  thread: Thread,
  alerts: readonly AlertView[],
  settings: NotifySettings,
  now: number,
): NewsReason | undefined {
  const loudest = alerts.find(isAudible);
  if (!thread.isOpen) return loudest && (thread.sequence === 0 ? "opened" : "reopened");
  if (!alerts.some(isFiring)) return "resolved";
  if (loudest && rankOf(loudest.severity) > rankOf(thread.severities.at(-1) ?? "info")) return "escalated";
  const isTaken = alerts.filter(isFiring).every(({ acknowledgement }) => acknowledgement !== null);
  if (isTaken && !thread.isAcknowledged) return "acknowledged";
  if (!loudest) return undefined;
  const quietMs = now - thread.toldAt;
  if (alerts.length > thread.announced && (!thread.isStorm || quietMs >= settings.storm.minutes * MINUTE_MS))
    return "joined";
  // Someone is already on it, so a reminder would only be noise.
  if (isTaken || loudest.standing || loudest.severity !== "critical" || settings.remindAfterHours === 0)
    return undefined;
  return quietMs >= settings.remindAfterHours * HOUR_MS ? "reminder" : undefined;
}

function afterNews(thread: Thread, news: NewsReason, alerts: readonly AlertView[], now: number): Thread {
  const told = { ...thread, toldAt: now };
  const severity = alerts.find(isAudible)?.severity ?? "info";
  const announced = alerts.length;
  switch (news) {
    case "opened":
    case "reopened":
      return { ...told, announced, isOpen: true, isAcknowledged: false, severities: [severity] };
    case "escalated":
      return { ...told, announced, severities: [...thread.severities, severity] };
    case "joined":
      return { ...told, announced };
    case "acknowledged":
      return { ...told, isAcknowledged: true };
    case "reminder":
      return told;
    case "resolved":
      return { ...told, isOpen: false };
  }
}

/** What to send so that the destination catches up with the alerts. Undefined when it has. */
export function advanceThread(
  before: Thread,
  ownAlerts: readonly AlertView[],
  { manner, settings, now }: { manner: Manner; settings: NotifySettings; now: number },
): Step | undefined {
  const alerts = ownAlerts.toSorted(byProminence);
  const news = newsOf(before, alerts, settings, now);
  if (!news && !before.isOpen) return undefined;
  const digest = (partsOf: (alert: AlertView) => (string | null)[]): string => stableId(...alerts.flatMap(partsOf));
  const shown = {
    status: digest((alert) => [
      alert.id,
      alert.severity,
      alert.resolvedAt,
      alert.acknowledgement?.time ?? null,
      alert.silence?.id ?? null,
    ]),
    figures: digest((alert) => [alert.title, alert.summary]),
    at: now,
  };
  const ageMs = now - before.shown.at;
  const isStale =
    shown.status !== before.shown.status ||
    (shown.figures !== before.shown.figures && ageMs >= FIGURES_EVERY_MS) ||
    ageMs >= (manner.keepAliveMs ?? Number.POSITIVE_INFINITY);
  if (!news && !isStale) return undefined;

  const wanted: Reason[] = news ? [news] : [];
  if (news !== "opened") wanted.push("refresh");
  if (news && news !== "acknowledged" && news !== "joined" && !before.isStorm) wanted.push("picture");
  const reasons = wanted.filter((reason) => manner.reasons.includes(reason));
  // A destination that cannot show new figures is not worth a save for each.
  if (!news && reasons.length === 0 && shown.status === before.shown.status) return undefined;
  const thread = news ? afterNews(before, news, alerts, now) : before;
  const alertIds = [...new Set([...before.alertIds, ...alerts.map(({ id }) => id)])];
  return { thread: { ...thread, alertIds, shown, sequence: before.sequence + 1 }, reasons };
}
