import { DAY_MS, iso } from "../shared/time.ts";
import { type Alert, alertSchema, type Finding, severityRank, suspectText } from "./alert.ts";

const STANDING_AFTER_MS = DAY_MS;
const MAX_HISTORY = 50;

/** A new alert, in an incident of its own. */
export function openAlert(id: string, finding: Finding, firedAt: number): Alert {
  const times = { firedAt: iso(firedAt), updatedAt: iso(firedAt), resolvedAt: null };
  return {
    id,
    incidentId: id,
    ...finding,
    ...times,
    resolution: null,
    standing: false,
    history: [],
    firstGroup: null,
    earlierExtents: [],
  };
}

/** Parsing puts the fields in one order, and refuses an alert that could not be read back. */
const contentOf = (alert: Alert): string => JSON.stringify(alertSchema.parse(alert));

/** The same alert, when nothing has changed. Its severity never falls, and once notified it is not made backfill. */
export function updateAlert(alert: Alert, finding: Finding, now: number): Alert {
  const isWorse = severityRank(finding.severity) > severityRank(alert.severity);
  const next: Alert = {
    ...alert,
    ...finding,
    severity: isWorse ? finding.severity : alert.severity,
    // A problem that is found anew while its alert is open began no later than the alert.
    since: finding.since > alert.firedAt ? alert.since : finding.since,
    firstGroup: alert.firstGroup ?? firstGroupOf(alert) ?? firstGroupOf(finding),
    earlierExtents: earlierExtentsOf(alert, finding, now),
    backfill: alert.backfill && finding.backfill,
    standing: now - Date.parse(alert.firedAt) >= STANDING_AFTER_MS,
  };
  if (contentOf(next) === contentOf(alert)) return alert;
  const changes = changesBetween(alert, next).map((text) => ({ time: iso(now), text }));
  return { ...next, updatedAt: iso(now), history: [...alert.history, ...changes].slice(-MAX_HISTORY) };
}

export function firstGroupOf({ groups: [top] }: Pick<Finding, "groups">): Alert["firstGroup"] {
  return top ? { id: top.id, title: top.title } : null;
}

function earlierExtentsOf({ tool, model, earlierExtents }: Alert, next: Finding, now: number): Alert["earlierExtents"] {
  if (tool === next.tool && model === next.model) return earlierExtents;
  const others = earlierExtents.filter((one) => one.tool !== tool || one.model !== model);
  return [...others, { tool, model, until: iso(now) }].slice(-MAX_HISTORY);
}

export function resolveAlert(alert: Alert, resolution: string, time: number): Alert {
  const resolvedAt = iso(Math.max(time, Date.parse(alert.firedAt)));
  return { ...alert, resolvedAt, resolution, updatedAt: iso(Math.max(time, Date.parse(alert.updatedAt))) };
}

function changesBetween(before: Alert, after: Alert): string[] {
  const extentText = ({ tool, model }: Alert): string => `${tool ?? "every tool"} on ${model ?? "every model"}`;
  const suspects = ({ suspects }: Alert): string => suspects.map(suspectText).join(" and ");
  return [
    extentText(before) !== extentText(after) && `It now concerns ${extentText(after)}`,
    suspects(before) !== suspects(after) &&
      (suspects(after) ? `Suspect: ${suspects(after)}` : "No suspect stands out now"),
    before.severity !== after.severity && `Raised to ${after.severity}`,
    before.backfill !== after.backfill && "It goes on in live traffic",
    !before.standing && after.standing && "It has stood for a day, so reminders stop",
  ].filter((change) => change !== false);
}
