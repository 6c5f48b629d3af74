import type { Job } from "../service/job.ts";
import type { Runtime } from "../service/runtime.ts";

export function classifyJobs(_runtime: Runtime): Job[] {
  return [];
}
