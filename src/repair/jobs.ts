import { ALERT } from "../model/alert.ts";
import { destinationsOf } from "../notify/destinations.ts";
import type { Sender } from "../notify/outbox/outbox.ts";
import { loadRoutes } from "../notify/routes.ts";
import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import { agentSender } from "./agents/agent-sender.ts";
import { RepairPlanner } from "./planner.ts";
import { AGENT_RUN, ISSUE, REPAIR_REQUEST } from "./records.ts";
import { sweepJob } from "./sweep/schedule.ts";
import { trackerSender } from "./trackers/tracker-sender.ts";
import { trackerNames } from "./trackers/trackers.ts";

/** Traffic and the passing of the daily cap come with time, and not with a save. */
const REPLAN_EVERY_MS = 15 * SECOND_MS;

export function repairJobs(runtime: Runtime): Job[] {
  const { config, store } = runtime;
  const planner = new RepairPlanner(runtime, loadRoutes(config), destinationsOf(config.notify));
  const plan = onRecordChanges(store.db, [ALERT, REPAIR_REQUEST, ISSUE, AGENT_RUN], REPLAN_EVERY_MS, (now) =>
    planner.run(now),
  );
  return [
    { name: "repairs", everyMs: 2 * SECOND_MS, run: plan },
    ...(config.repair.sweep.enabled ? [sweepJob(runtime)] : []),
  ];
}

/** The trackers and the agent, for the outbox. */
export function repairSenders(runtime: Runtime): Sender[] {
  const { repair } = runtime.config;
  if (repair.dryRun) return [];
  const routes = loadRoutes(runtime.config);
  const trackers = trackerNames(repair).map((name) => trackerSender(name, routes, runtime));
  return repair.agent.provider ? [...trackers, agentSender(repair.agent.provider, routes, runtime)] : trackers;
}
