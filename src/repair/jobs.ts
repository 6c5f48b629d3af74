import { ALERT } from "../model/alert.ts";
import { AGENT_RUN, ISSUE, REPAIR_REQUEST } from "../model/repair.ts";

import type { Sender } from "../outbox/outbox.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { DECISIONS, REGROUPINGS } from "../store/groups-state.ts";
import { onRecordChanges } from "../store/record-changes.ts";
import { agentSender } from "./agents/agent-sender.ts";
import type { Announcer, RepairDependencies } from "./dependencies.ts";
import { repairPlanner } from "./planner.ts";
import { sweepJob } from "./sweep/schedule.ts";
import { trackerSender } from "./trackers/tracker-sender.ts";
import { trackerNames } from "./trackers/trackers.ts";

/** Traffic and the passing of the daily cap come with time, and not with a save. */
const REPLAN_EVERY_MS = 15 * SECOND_MS;

export function repairJobs(dependencies: RepairDependencies, announcer: Announcer): Job[] {
  const { config, store } = dependencies;
  const inputs = [ALERT, REPAIR_REQUEST, ISSUE, AGENT_RUN, DECISIONS, REGROUPINGS];
  const plan = onRecordChanges(store.db, inputs, REPLAN_EVERY_MS, repairPlanner(dependencies, announcer));
  return [
    { name: "repairs", everyMs: 2 * SECOND_MS, run: plan },
    ...(config.repair.sweep.enabled ? [sweepJob(dependencies, announcer)] : []),
  ];
}

/** The trackers and the agent, for the outbox. */
export function repairSenders(dependencies: RepairDependencies): Sender[] {
  const { repair } = dependencies.config;
  if (repair.dryRun) return [];

  const trackers = trackerNames(repair).map((name) => trackerSender(name, dependencies));
  return repair.agent.provider ? [...trackers, agentSender(repair.agent.provider, dependencies)] : trackers;
}
