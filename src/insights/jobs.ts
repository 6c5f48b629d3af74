import type { Job } from "../shared/job.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { InsightSource } from "./insight-source.ts";
import { judgeWaiting } from "./satisfaction/judge-waiting.ts";
import { pricingOf } from "./spend/prices.ts";

export function insightJobs(source: InsightSource): Job[] {
  // Without a judge, the job only clears text left from when there was one.
  const everyMs = source.config.satisfaction.url ? 15 * SECOND_MS : HOUR_MS;
  return [{ name: "satisfaction", everyMs, run: (now) => judgeWaiting(source, now) }, hourlyTotalsJob(source)];
}

/** Pages read the hours that are not counted from the raw rows, so there is no hurry. */
const LOOK_EVERY_MS = 5 * MINUTE_MS;

function hourlyTotalsJob(source: InsightSource): Job {
  const { hourly } = source.store.rollups;
  const pricing = pricingOf(source);
  let lookedAt = Number.NEGATIVE_INFINITY;
  let ranAt = lookedAt;
  async function run(now: number): Promise<void> {
    // Rows written after the clock was set back are found only while it is still behind.
    if (now < ranAt || now - lookedAt >= LOOK_EVERY_MS) {
      await hourly.look(pricing.revision);
      lookedAt = now;
    }
    ranAt = now;
    await hourly.countNext(pricing);
  }
  return { name: "hourly-totals", everyMs: 2 * SECOND_MS, busyShare: 0.2, run };
}
