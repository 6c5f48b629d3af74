import { isDeepStrictEqual } from "node:util";
import { type Alert, type Finding, SEVERITIES } from "../model/alert.ts";
import { DAY_MS, iso } from "../shared/time.ts";
import { incidentOf } from "./incident.ts";
import { extentText, suspectText } from "./wording.ts";

export type Sighting = Finding & { backfill: boolean };

const STANDING_AFTER_MS = DAY_MS;
const MOST_HISTORY = 50;

export function openAlert(id: string, sighting: Sighting, firedAt: number, others: readonly Alert[]): Alert {
  const times = { firedAt: iso(firedAt), updatedAt: iso(firedAt), resolvedAt: null };
  const alert = { id, ...sighting, ...times, resolution: null, standing: false, history: [] };
  return { ...alert, incidentId: incidentOf(alert, others) };
}

/** The same alert, when nothing has changed. Its severity never falls, and once told it is not made backfill. */
export function updateAlert(alert: Alert, sighting: Sighting, now: number): Alert {
  const isWorse = SEVERITIES.indexOf(sighting.severity) > SEVERITIES.indexOf(alert.severity);
  const next: Alert = {
    ...alert,
    ...sighting,
    severity: isWorse ? sighting.severity : alert.severity,
    backfill: alert.backfill && sighting.backfill,
    standing: now - Date.parse(alert.firedAt) >= STANDING_AFTER_MS,
  };
  if (isDeepStrictEqual(next, alert)) return alert;
  const changes = changesBetween(alert, next).map((text) => ({ time: iso(now), text }));
  return { ...next, updatedAt: iso(now), history: [...alert.history, ...changes].slice(-MOST_HISTORY) };
}

export function resolveAlert(alert: Alert, resolution: string, time: number): Alert {
  const resolvedAt = iso(Math.max(time, Date.parse(alert.firedAt)));
  return { ...alert, resolvedAt, resolution, updatedAt: iso(Math.max(time, Date.parse(alert.updatedAt))) };
}

function changesBetween(before: Alert, after: Alert): string[] {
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
