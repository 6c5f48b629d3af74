import { setTimeout as sleep } from "node:timers/promises";
import { alertJobs } from "../alerts/jobs.ts";
import { type ErasureDependencies, erasureJob } from "../data/erasure.ts";
import { type RetentionDependencies, retentionJob } from "../data/retention.ts";
import { groupJobs } from "../groups/jobs.ts";
import { regroupJob } from "../groups/learn-templates.ts";
import { insightJobs } from "../insights/jobs.ts";
import { otlpJobs } from "../intake/otlp/jobs.ts";
import { rateCardJobs } from "../metrics/rate-cards.ts";
import { reasoningJobs } from "../reasoning/jobs.ts";
import { releaseJobs } from "../releases/jobs.ts";
import type { Job } from "../shared/job.ts";
import { type Clock, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { DECISIONS, LINKS, MERGES, RECLASSIFY_REQUESTS, TEMPLATES } from "../store/groups-state.ts";
import { EVENT_SOURCES, onRecordChanges } from "../store/record-changes.ts";
import { outboundJobs } from "./outbound.ts";
import type { Runtime } from "./runtime.ts";

const AREAS = [otlpJobs, groupJobs, reasoningJobs, alertJobs, outboundJobs, insightJobs, rateCardJobs, releaseJobs];

/** The jobs that act on new groups, and how long each waits for merging. A page is worth more than a tidy one. */
const WAIT_FOR_MERGES_MS: Record<string, number> = { alerts: 10 * SECOND_MS, repairs: MINUTE_MS };

/** Otherwise each word of a message that varies could get an alert and an issue before its group is merged. */
function afterMerging(job: Job, regroup: Job, clock: Clock): Job {
  const waitMs = WAIT_FOR_MERGES_MS[job.name];
  if (waitMs === undefined) return job;
  return {
    ...job,
    async run(now) {
      // A failure is logged when the merging runs as its own job.
      await Promise.race([regroup.run(now).catch(() => undefined), sleep(waitMs, undefined, { ref: false })]);
      // With the time from before the wait, what arrived meanwhile would be left for the next run and its wait.
      await job.run(clock());
    },
  };
}

/** What the one active evaluator does. Made anew whenever a process takes that role, so state starts from the store. */
export function evaluatorJobs(runtime: Runtime): Job[] {
  const { store } = runtime;
  const regroup = regroupJob(runtime);
  const recount = onRecordChanges(store.db, EVENT_SOURCES, MINUTE_MS, () => store.rollups.refresh());
  return [
    { name: "rollups", everyMs: 2 * SECOND_MS, busyShare: 0.05, run: recount },
    regroup,
    ...AREAS.flatMap((jobs) => jobs(runtime)).map((job) => afterMerging(job, regroup, runtime.clock)),
  ];
}

/** The active evaluator's too, but apart from its other jobs, since these stop and start them. */
export function dataJobs(dependencies: ErasureDependencies & RetentionDependencies): Job[] {
  return [erasureJob(dependencies), retentionJob(dependencies)];
}

/** What every process that takes events does. */
export function intakeJobs({ intake, store }: Runtime): Job[] {
  const decisions = [DECISIONS, LINKS, MERGES, TEMPLATES, RECLASSIFY_REQUESTS];
  const refresh = onRecordChanges(store.db, decisions, MINUTE_MS, () => intake.refresh());
  return [
    { name: "group-decisions", everyMs: 10 * SECOND_MS, run: refresh },
    { name: "intake-warnings", everyMs: 5 * SECOND_MS, run: () => intake.exchangeWarnings() },
    { name: "names", everyMs: 10 * MINUTE_MS, run: (now) => intake.forgetUnusedNames(now) },
  ];
}
