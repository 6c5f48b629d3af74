import { viewAlerts } from "../alerts/view.ts";
import { ALERT } from "../model/alert.ts";
import { DELIVERY, type Delivery, NOTICE_LIFETIME_MS, newDelivery } from "../model/delivery.ts";
import { REPAIR } from "../model/repair.ts";
import { SWEEP } from "../model/sweep.ts";
import type { Sender } from "../outbox/outbox.ts";
import { RefusedError } from "../outbox/send-errors.ts";
import { trackerNames } from "../repair/trackers/trackers.ts";
import { viewsOf } from "../repair/view.ts";
import { uniqueBy } from "../shared/group-by.ts";
import { DAY_MS } from "../shared/time.ts";
import { put, type RecordChange } from "../store/records.ts";
import { recordsById } from "../store/records-by-id.ts";
import type { NotifyDependencies } from "./dependencies.ts";
import type { Destination, Reason } from "./destination.ts";
import { planThreads } from "./plan-threads.ts";
import { byPriority, isFiring } from "./priority.ts";
import { subjectOf, THREAD, threadId } from "./thread.ts";

/** Compares the alerts with what each destination has been told, and saves a delivery for each difference. */
export async function planNotices(
  { config, store: { records } }: NotifyDependencies,
  destinations: readonly Destination[],
  now: number,
): Promise<void> {
  const firing = await records.list(ALERT, { activeOnly: true });
  const named = destinations.flatMap(({ name }) => firing.map(({ incidentId }) => threadId(name, incidentId)));
  const open = await records.list(THREAD, { activeOnly: true });
  const recent = await records.list(THREAD, { from: now - DAY_MS });
  const threads = uniqueBy([...open, ...recent, ...(await recordsById(records, THREAD, named))], THREAD.id);
  const incidents = new Set(firing.map(({ incidentId }) => incidentId));
  const shownIds = threads
    .filter(({ isOpen, incidentIds }) => isOpen || incidentIds.some((id) => incidents.has(id)))
    .flatMap(({ alertIds }) => alertIds);
  const shown = await recordsById(records, ALERT, shownIds);
  const alerts = await viewAlerts(records, uniqueBy([...firing, ...shown], ALERT.id), now);
  const waiting = await records.list(DELIVERY, { activeOnly: true });

  const changes: RecordChange[] = [];
  for (const destination of destinations) {
    for (const { thread, reasons } of planThreads(destination, { alerts, threads, settings: config.notify, now })) {
      changes.push(put(THREAD, thread));
      for (const reason of reasons) {
        const isMinor = reason === "refresh" || reason === "picture";
        const message = { destination: destination.name, subject: subjectOf(thread), sequence: thread.sequence };
        const delivery = newDelivery({ ...message, reason, isMinor, expiresAt: now + NOTICE_LIFETIME_MS }, now);
        if (!waiting.some((earlier) => makesRedundant(earlier, delivery))) changes.push(put(DELIVERY, delivery));
      }
    }
  }
  await records.saveAll(changes);
}

/** An edit shows the thread as it is when it leaves, so one that has yet to leave does for a later one too. */
function makesRedundant(earlier: Delivery, later: Delivery): boolean {
  const isAlike = (["destination", "subject", "reason"] as const).every((field) => earlier[field] === later[field]);
  return isAlike && later.isMinor && earlier.attempts === 0;
}

/** Builds each delivery's content from the store, and hands them to the destination. */
export function senderFor(destination: Destination, { config, store, log, redactStored }: NotifyDependencies): Sender {
  const { records } = store;
  const hasTracker = trackerNames(config.repair).length > 0;
  return {
    name: destination.name,
    spacingMs: destination.spacingMs,
    async send(delivery, now) {
      const note = redactStored(delivery.note);
      const context = { delivery: { ...delivery, note }, now, publicUrl: config.publicUrl, hasTracker, store, log };
      if (delivery.reason === "sweep") {
        const sweep = await records.get(SWEEP, delivery.subject);
        if (!sweep) throw new RefusedError("the sweep is no longer stored");
        await destination.sendSweep?.(redactStored(sweep), context);
        return [];
      }
      const thread = await records.get(THREAD, threadId(destination.name, delivery.subject));
      const stored = await recordsById(records, ALERT, thread?.alertIds ?? []);
      const [first, ...rest] = redactStored(await viewAlerts(records, stored, now)).sort(byPriority);
      if (!thread || !first) throw new RefusedError("the alert is no longer stored");
      const reason = delivery.reason as Reason;
      if (!isFiring(first) && destination.onlyWhileFiring?.includes(reason)) return "dropped";
      const linked = (await records.list(REPAIR)).filter(({ alertIds }) =>
        alertIds.some((id) => thread.alertIds.includes(id)),
      );
      const repairs = redactStored(await viewsOf(records, linked));
      return destination.send({ reason, thread, alerts: [first, ...rest], repairs }, context);
    },
  };
}
