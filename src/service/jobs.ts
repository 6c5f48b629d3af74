import { alertJobs } from "../alerts/jobs.ts";
import { erasureJobs } from "../data/erasure.ts";
import { groupJobs } from "../groups/jobs.ts";
import { insightJobs } from "../insights/jobs.ts";
import { otlpJobs } from "../intake/otlp/jobs.ts";
import { rateCardJobs } from "../metrics/rate-cards.ts";
import { reasoningJobs } from "../reasoning/jobs.ts";
import type { Job } from "../shared/job.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { expire } from "../store/retention.ts";
import { outboundJobs } from "./outbound.ts";
import type { Runtime } from "./runtime.ts";

const AREAS = [otlpJobs, groupJobs, reasoningJobs, alertJobs, outboundJobs, insightJobs, erasureJobs, rateCardJobs];

/** What the one active evaluator does. Made anew whenever a process takes that role, so state starts from the store. */
export function evaluatorJobs(runtime: Runtime): Job[] {
  const { store, config } = runtime;
  return [
    { name: "rollups", everyMs: 2 * SECOND_MS, busyShare: 0.1, run: () => store.rollups.refresh() },
    { name: "retention", everyMs: HOUR_MS, run: (now) => expire(store, config.retention, now) },
    ...AREAS.flatMap((jobs) => jobs(runtime)),
  ];
}

/** What every process that takes events does. */
export function intakeJobs({ intake }: Runtime): Job[] {
  return [
    { name: "group-decisions", everyMs: 10 * SECOND_MS, run: () => intake.refresh() },
    { name: "names", everyMs: 10 * MINUTE_MS, run: (now) => intake.forgetUnusedNames(now) },
  ];
}
