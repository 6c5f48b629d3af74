import type { FileBatch } from "../intake/files/read-files.ts";
import type { Job } from "../service/job.ts";
import { replayBatches } from "../service/replay.ts";
import type { Runtime } from "../service/runtime.ts";
import { HOUR_MS, SECOND_MS } from "../shared/time.ts";
import { demoTraffic, HISTORY_MS } from "./scenario.ts";

const BATCH_MS = 6 * HOUR_MS;

/** Takes a simulated week through the pipeline, and gives the job that keeps its traffic coming. */
export async function loadDemo(runtime: Runtime): Promise<{ events: number; traffic: Job }> {
  const start = runtime.clock();
  const eventsIn = demoTraffic(start);
  async function* week(): AsyncGenerator<FileBatch> {
    for (let from = start - HISTORY_MS; from < start; from += BATCH_MS) {
      yield { events: eventsIn({ from, to: from + BATCH_MS }), duplicates: 0, rejected: [], warnings: [] };
    }
  }
  const { accepted } = await replayBatches(runtime, week());

  let sentUpTo = start;
  async function run(now: number): Promise<void> {
    // After a laptop's sleep, the gap is filled a batch at a time.
    const to = Math.min(now, sentUpTo + BATCH_MS);
    await runtime.intake.accept(eventsIn({ from: sentUpTo, to }));
    sentUpTo = to;
  }
  return { events: accepted, traffic: { name: "demo-traffic", everyMs: 2 * SECOND_MS, run } };
}
