import { ACKNOWLEDGEMENT } from "../model/acknowledgement.ts";
import { ALERT } from "../model/alert.ts";
import { SILENCE } from "../model/silence.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import type { NotifyDependencies } from "./dependencies.ts";
import { destinationsOf } from "./destinations.ts";
import { planNotices } from "./notices.ts";
import { setupProblems } from "./setup-problems.ts";
import { socketModeJob } from "./slack/socket-mode.ts";

/** Reminders, the end of a silence and new figures come with time, and not with a save. */
const REPLAN_EVERY_MS = 15 * SECOND_MS;

export function notifyJobs(dependencies: NotifyDependencies): Job[] {
  const { config, store, log } = dependencies;
  for (const problem of setupProblems(config)) log.warn(problem, "a destination is only partly set up");
  const destinations = destinationsOf(config.notify);
  const plan = onRecordChanges(store.db, [ALERT, ACKNOWLEDGEMENT, SILENCE], REPLAN_EVERY_MS, (now) =>
    planNotices(dependencies, destinations, now),
  );
  const { appToken } = config.notify.slack;
  return [
    ...(destinations.length > 0 ? [{ name: "notices", everyMs: SECOND_MS, run: plan }] : []),
    ...(appToken ? [socketModeJob(dependencies, appToken)] : []),
  ];
}
