import { createTask, parse } from "node-cron";
import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import type { Job } from "../../shared/job.ts";
import { floorTo, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { put } from "../../store/records.ts";
import type { Announcer, RepairDependencies } from "../dependencies.ts";
import type { RepairSettings } from "../settings.ts";
import { changesOfSweep, findSweep } from "./sweep.ts";

/** No run up to this time is owed. */
const SCHEDULE: RecordKind<{ doneUpTo: number }> = {
  name: "sweep_schedule",
  schema: z.object({ doneUpTo: z.number() }),
  id: () => "weekly",
};

/** Every time zone is a whole number of these from UTC. */
const ZONE_STEP_MINUTES = 15;

/** The latest time in (after, now] that the schedule names. Its own timers are not used: they know nothing of downtime. */
export function latestDue({ cron, timeZone }: RepairSettings["sweep"], after: number, now: number): number | undefined {
  const task = createTask(cron, () => undefined, { timezone: timeZone });
  const minutes = new Set(parse(cron).minute.map((minute) => minute % ZONE_STEP_MINUTES));
  try {
    for (let time = floorTo(now, MINUTE_MS); time > after; time -= MINUTE_MS) {
      if (minutes.has((time / MINUTE_MS) % ZONE_STEP_MINUTES) && task.match(new Date(time))) return time;
    }
    return undefined;
  } finally {
    task.destroy();
  }
}

export function sweepJob(dependencies: RepairDependencies, announcer: Announcer): Job {
  const { records } = dependencies.store;
  let checkedUpTo = 0;
  return {
    name: "sweep",
    everyMs: 30 * SECOND_MS,
    async run(now) {
      const schedule = await records.get(SCHEDULE, "weekly");
      const done = put(SCHEDULE, { doneUpTo: now });
      // A new store has missed nothing.
      if (!schedule) return records.save(done);
      const dueAt = latestDue(dependencies.config.repair.sweep, Math.max(schedule.doneUpTo, checkedUpTo), now);
      if (dueAt !== undefined)
        await records.saveAll([...changesOfSweep(announcer, await findSweep(dependencies, dueAt, now), now), done]);
      checkedUpTo = now;
    },
  };
}
