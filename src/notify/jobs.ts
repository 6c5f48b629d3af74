import { ACKNOWLEDGEMENT } from "../model/acknowledgement.ts";
import { ALERT } from "../model/alert.ts";
import { SILENCE } from "../model/silence.ts";
import { repairSenders } from "../repair/jobs.ts";
import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import { destinationsOf } from "./destinations.ts";
import { planNotices, senderFor } from "./notices.ts";
import { Outbox } from "./outbox/outbox.ts";
import { loadRoutes } from "./routes.ts";
import { setupGaps } from "./setup-gaps.ts";
import { socketModeJob } from "./slack/socket-mode.ts";

/** Reminders, the end of a silence and new figures come with time, and not with a save. */
const REPLAN_EVERY_MS = 15 * SECOND_MS;

export function notifyJobs(runtime: Runtime): Job[] {
  for (const gap of setupGaps(runtime.config)) runtime.log.warn(gap, "a destination is only partly set up");
  const destinations = destinationsOf(runtime.config.notify);
  const routes = loadRoutes(runtime.config);
  const plan = onRecordChanges(runtime.store.db, [ALERT, ACKNOWLEDGEMENT, SILENCE], REPLAN_EVERY_MS, (now) =>
    planNotices(runtime, destinations, routes, now),
  );
  const senders = [...destinations.map((destination) => senderFor(destination, runtime)), ...repairSenders(runtime)];
  const { appToken } = runtime.config.notify.slack;
  return [
    ...(destinations.length > 0 ? [{ name: "notices", everyMs: SECOND_MS, run: plan }] : []),
    ...new Outbox(runtime, senders).jobs(),
    ...(appToken ? [socketModeJob(runtime, appToken)] : []),
  ];
}
