import type { Job } from "../service/job.ts";
import type { Runtime } from "../service/runtime.ts";

export function insightJobs(_runtime: Runtime): Job[] {
  return [];
}
