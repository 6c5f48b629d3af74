import type { Job } from "../service/job.ts";
import type { Runtime } from "../service/runtime.ts";

export function alertJobs(_runtime: Runtime): Job[] {
  return [];
}
