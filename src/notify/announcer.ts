import { NOTICE_LIFETIME_MS, newDelivery } from "../model/delivery.ts";
import { destinationsFor } from "../model/route.ts";
import type { Announcer } from "../repair/dependencies.ts";
import type { NotifyDependencies } from "./dependencies.ts";
import { destinationsOf, routesOf } from "./destinations.ts";
import { subjectOf, THREAD } from "./thread.ts";

const NO_SCOPE = { service: null, environment: null, tool: null, model: null, errorClass: null };

export function createAnnouncer({ config, store }: Pick<NotifyDependencies, "config" | "store">): Announcer {
  const destinations = destinationsOf(config.notify);
  return {
    /** They go to the thread of the latest incident that each destination was told of. */
    async repairUpdates({ incidentIds }, updates, now) {
      const all = await store.records.list(THREAD);
      const threads = all.filter((thread) => thread.incidentIds.some((id) => incidentIds.includes(id)));
      return destinations.flatMap(({ name, reasons }) => {
        const thread = threads.find(({ destination }) => destination === name);
        if (!thread || !reasons.includes("repair")) return [];
        const shared = { destination: name, subject: subjectOf(thread), expiresAt: now + NOTICE_LIFETIME_MS };
        // The thread's first message links to the repair, and says how it stands, so it is refreshed too.
        const wanted = (["repair", "refresh"] as const).filter((reason) => reasons.includes(reason));
        return updates.flatMap((update) =>
          wanted.map((reason) => newDelivery({ ...shared, ...update, reason, isMinor: reason === "refresh" }, now)),
        );
      });
    },
    sweepDigests({ id }, now) {
      const routed = destinationsFor(routesOf(config.notify), { ...NO_SCOPE, kind: "sweep", severity: "info" });
      const digest = { subject: id, sequence: 0, reason: "sweep", expiresAt: now + NOTICE_LIFETIME_MS };
      return destinations
        .filter(({ name, sendSweep }) => routed.has(name) && sendSweep)
        .map(({ name }) => newDelivery({ destination: name, ...digest }, now));
    },
  };
}
