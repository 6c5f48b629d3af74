import type { AlertView } from "../alerts/view.ts";
import { MINUTE_MS } from "../shared/time.ts";
import { advanceThread, isAudible, newThread, type Step } from "./advance-thread.ts";
import type { Manner } from "./destination.ts";
import { byProminence } from "./prominence.ts";
import type { Route } from "./route-schema.ts";
import { destinationsFor } from "./routes.ts";
import type { NotifySettings } from "./settings.ts";
import type { Thread } from "./thread.ts";

export interface Situation {
  /** Those that fire, and those that the threads show. */
  alerts: readonly AlertView[];
  /** Those that are open, are recent, or are about a firing alert's incident. */
  threads: readonly Thread[];
  routes: readonly Route[];
  settings: NotifySettings;
  now: number;
}

/** Gives each incident that is new to the destination a thread, or a place in a storm's. */
function placeIncidents(
  destination: Manner & { name: string },
  heard: readonly AlertView[],
  situation: Situation,
): Thread[] {
  const { settings, now } = situation;
  const threads = situation.threads
    .filter((thread) => thread.destination === destination.name)
    .map((thread) => structuredClone(thread));
  const placed = new Set(threads.flatMap(({ incidentIds }) => incidentIds));
  const recent = threads.filter(({ openedAt }) => now - openedAt < settings.storm.minutes * MINUTE_MS);
  for (const alert of heard.toSorted(byProminence)) {
    const { incidentId } = alert;
    if (placed.has(incidentId)) continue;
    placed.add(incidentId);
    const storm = recent.find(({ isStorm }) => isStorm);
    if (storm) {
      storm.incidentIds.push(incidentId);
      continue;
    }
    const thread = newThread(
      destination.name,
      alert,
      destination.isChat && recent.length >= settings.storm.threads,
      now,
    );
    threads.push(thread);
    recent.push(thread);
  }
  return threads;
}

/** What one destination must be sent to catch up with the alerts. */
export function planThreads(destination: Manner & { name: string }, situation: Situation): Step[] {
  const { alerts, routes, settings, now } = situation;
  const heard = alerts.filter(
    (alert) => !alert.backfill && isAudible(alert) && destinationsFor(routes, alert).has(destination.name),
  );
  const heardIds = new Set(heard.map(({ id }) => id));
  return placeIncidents(destination, heard, situation).flatMap((thread) => {
    const [shown, incidents] = [new Set(thread.alertIds), new Set(thread.incidentIds)];
    const own = alerts.filter(({ id, incidentId }) => shown.has(id) || (heardIds.has(id) && incidents.has(incidentId)));
    return advanceThread(thread, own, { manner: destination, settings, now }) ?? [];
  });
}
