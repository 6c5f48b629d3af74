import type { Job } from "../shared/job.ts";
import { HOUR_MS, SECOND_MS } from "../shared/time.ts";
import type { InsightSource } from "./insight-source.ts";
import { judgeWaiting } from "./satisfaction/judge-waiting.ts";

export function insightJobs(source: InsightSource): Job[] {
  // Without a judge, the job only clears text left from when there was one.
  const everyMs = source.config.satisfaction.url ? 15 * SECOND_MS : HOUR_MS;
  return [{ name: "satisfaction", everyMs, run: (now) => judgeWaiting(source, now) }];
}
