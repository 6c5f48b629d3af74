import type { Job } from "../service/job.ts";
import type { Runtime } from "../service/runtime.ts";

export function reasoningJobs(_runtime: Runtime): Job[] {
  return [];
}
