import type { Job } from "../service/job.ts";
import type { Runtime } from "../service/runtime.ts";

export function notifyJobs(_runtime: Runtime): Job[] {
  return [];
}
