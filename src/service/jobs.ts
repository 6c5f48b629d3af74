import { alertJobs } from "../alerts/jobs.ts";
import { type ErasureDependencies, erasureJob } from "../data/erasure.ts";
import { type RetentionDependencies, retentionJob } from "../data/retention.ts";
import { groupJobs } from "../groups/jobs.ts";
import { insightJobs } from "../insights/jobs.ts";
import { otlpJobs } from "../intake/otlp/jobs.ts";
import { rateCardJobs } from "../metrics/rate-cards.ts";
import { reasoningJobs } from "../reasoning/jobs.ts";
import type { Job } from "../shared/job.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { outboundJobs } from "./outbound.ts";
import type { Runtime } from "./runtime.ts";

const AREAS = [otlpJobs, groupJobs, reasoningJobs, alertJobs, outboundJobs, insightJobs, rateCardJobs];

/** What the one active evaluator does. Made anew whenever a process takes that role, so state starts from the store. */
export function evaluatorJobs(runtime: Runtime): Job[] {
  const { store } = runtime;
  return [
    { name: "rollups", everyMs: 2 * SECOND_MS, busyShare: 0.1, run: () => store.rollups.refresh() },
    ...AREAS.flatMap((jobs) => jobs(runtime)),
  ];
}

/** The active evaluator's too, but apart from its other jobs, since these stop and start them. */
export function dataJobs(dependencies: ErasureDependencies & RetentionDependencies): Job[] {
  return [erasureJob(dependencies), retentionJob(dependencies)];
}

/** What every process that takes events does. */
export function intakeJobs({ intake }: Runtime): Job[] {
  return [
    { name: "group-decisions", everyMs: 10 * SECOND_MS, run: () => intake.refresh() },
    { name: "intake-warnings", everyMs: 5 * SECOND_MS, run: () => intake.exchangeWarnings() },
    { name: "names", everyMs: 10 * MINUTE_MS, run: (now) => intake.forgetUnusedNames(now) },
  ];
}
