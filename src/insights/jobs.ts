import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { HOUR_MS, SECOND_MS } from "../shared/time.ts";
import { judgeWaiting } from "./satisfaction/judge-waiting.ts";

export function insightJobs(runtime: Runtime): Job[] {
  // Without a judge, the job only clears text left from when there was one.
  const everyMs = runtime.config.satisfaction.url ? 15 * SECOND_MS : HOUR_MS;
  return [{ name: "satisfaction", everyMs, run: (now) => judgeWaiting(runtime, now) }];
}
