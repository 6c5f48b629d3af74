import type { AlertView } from "../alerts/view.ts";
import { destinationsFor } from "../model/route.ts";
import { MINUTE_MS } from "../shared/time.ts";
import { advanceThread, isNotifiable, newThread, type Step } from "./advance-thread.ts";
import type { NotifyPolicy } from "./destination.ts";
import { routesOf } from "./destinations.ts";
import { byPriority } from "./priority.ts";
import type { NotifySettings } from "./settings.ts";
import type { Thread } from "./thread.ts";

type NamedPolicy = NotifyPolicy & { name: string };

interface ThreadInputs {
  /** Those that fire, and those that the threads show. */
  alerts: readonly AlertView[];
  /** Those that are open, are recent, or are about a firing alert's incident. */
  threads: readonly Thread[];
  settings: NotifySettings;
  now: number;
}

/** Gives each incident that is new to the destination a thread, or a place in a storm's. */
function placeIncidents(destination: NamedPolicy, routed: readonly AlertView[], inputs: ThreadInputs): Thread[] {
  const { settings, now } = inputs;
  const threads = inputs.threads
    .filter((thread) => thread.destination === destination.name)
    .map((thread) => structuredClone(thread));
  const placed = new Set(threads.flatMap(({ incidentIds }) => incidentIds));
  const recent = threads.filter(({ openedAt }) => now - openedAt < settings.storm.minutes * MINUTE_MS);
  for (const alert of routed.toSorted(byPriority)) {
    const { incidentId } = alert;
    if (placed.has(incidentId)) continue;
    placed.add(incidentId);
    const storm = recent.find(({ isStorm }) => isStorm);
    if (storm) {
      storm.incidentIds.push(incidentId);
      continue;
    }
    const isStorm = destination.isChat === true && recent.length >= settings.storm.threads;
    const thread = newThread(destination.name, alert, isStorm, now);
    threads.push(thread);
    recent.push(thread);
  }
  return threads;
}

/** What one destination must be sent to catch up with the alerts. */
export function planThreads(destination: NamedPolicy, inputs: ThreadInputs): Step[] {
  const { alerts, settings, now } = inputs;
  const routes = routesOf(settings);
  const routed = alerts.filter(
    (alert) => !alert.backfill && isNotifiable(alert) && destinationsFor(routes, alert).has(destination.name),
  );
  const routedIds = new Set(routed.map(({ id }) => id));
  return placeIncidents(destination, routed, inputs).flatMap((thread) => {
    const [shown, incidents] = [new Set(thread.alertIds), new Set(thread.incidentIds)];
    const own = alerts.filter(
      ({ id, incidentId }) => shown.has(id) || (routedIds.has(id) && incidents.has(incidentId)),
    );
    return advanceThread(thread, own, { policy: destination, settings, now }) ?? [];
  });
}
