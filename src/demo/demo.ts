import { alertJobs } from "../alerts/jobs.ts";
import { type Config, settingsSchema } from "../config/config.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import type { Event } from "../events/event.ts";
import { createAnnouncer } from "../notify/announcer.ts";
import { checkReasoningHistory } from "../reasoning/history.ts";
import { repairJobs } from "../repair/jobs.ts";
import { closeRepair, requestRepairs } from "../repair/requests.ts";
import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { ALL_TIME, DAY_MS, SECOND_MS } from "../shared/time.ts";
import { listGroups } from "../store/groups.ts";
import { EXPERIMENT_SETTINGS, experimentHistory, experimentTraffic } from "./experiments.ts";
import { fleetTraffic, HISTORY_MS, MENDED_BUG } from "./scenario.ts";

/** Read from no file and no variable: whatever this shell holds for a real service must not reach the demo. */
export function demoConfig(): Config {
  return { ...settingsSchema.parse({ experiments: EXPERIMENT_SETTINGS }), folder: process.cwd() };
}

/** Takes a simulated week through the pipeline, and gives the job that keeps its traffic coming. */
export async function loadDemo(runtime: Runtime): Promise<{ events: number; traffic: Job }> {
  const { clock, intake, store } = runtime;
  const start = clock();
  const fleetEvents = fleetTraffic(start);

  let events = 0;
  function* batches(): Generator<Event[]> {
    yield experimentHistory(start);
    for (let from = start - HISTORY_MS; from < start; from += DAY_MS) yield fleetEvents({ from, to: from + DAY_MS });
  }
  for (const batch of batches()) {
    await intake.accept(batch);
    events += batch.length;
  }
  await store.rollups.refresh();
  await checkReasoningHistory(runtime);
  await actOutRepair(runtime, start);
  // The service would catch up by itself, but the first page that opens should already show its alerts.
  for (const job of alertJobs(runtime)) await job.run(start);

  let sentUpTo = start;
  async function run(now: number): Promise<void> {
    // After a laptop's sleep, the gap is filled a day at a time.
    const range = { from: sentUpTo, to: Math.min(now, sentUpTo + DAY_MS) };
    await intake.accept([...fleetEvents(range), ...experimentTraffic(range)]);
    sentUpTo = range.to;
  }
  return { events, traffic: { name: "demo-traffic", everyMs: 2 * SECOND_MS, run } };
}

/** Does what the team did earlier in the week: open a repair, and close it as fixed. The planner does the rest. */
async function actOutRepair(runtime: Runtime, now: number): Promise<void> {
  const { tool, noticedAgoMs, fixedAgoMs } = MENDED_BUG;
  async function earlier(agoMs: number, act?: (then: Runtime) => Promise<unknown>): Promise<void> {
    const then = { ...runtime, clock: () => now - agoMs };
    await act?.(then);
    const [planning] = repairJobs(then, createAnnouncer(then));
    await planning?.run(now - agoMs);
  }
  for (const { id } of await listGroups(runtime.store.db, { ...ALL_TIME, tool, errorClass: UNKNOWN })) {
    await earlier(noticedAgoMs, (then) => requestRepairs(then, { groupId: id }));
    await earlier(fixedAgoMs, (then) => closeRepair(then, id, "fixed"));
    await earlier(fixedAgoMs - DAY_MS);
  }
}
