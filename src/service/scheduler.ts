import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { messageOf } from "../shared/errors.ts";
import type { Clock } from "../shared/time.ts";
import type { Job } from "./job.ts";

export interface JobState {
  name: string;
  everyMs: number;
  /** When it last ended well, or else when it was scheduled. */
  succeededAt: number;
  error: string | null;
}

export interface Schedule {
  states: readonly JobState[];
  /** Waits for the runs under way. */
  stop(): Promise<void>;
}

/** Runs each job now, and then `everyMs` after each run ends. */
export function schedule(jobs: readonly Job[], clock: Clock, log: Logger): Schedule {
  const stopping = new AbortController();
  const entries = jobs.map((job) => {
    const state: JobState = { name: job.name, everyMs: job.everyMs, succeededAt: clock(), error: null };
    return { state, ended: repeat(job, state) };
  });

  async function repeat(job: Job, state: JobState): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        await job.run(clock());
        if (state.error) log.info({ job: job.name }, "job works again");
        Object.assign(state, { succeededAt: clock(), error: null });
      } catch (error) {
        // The same fault on every run would bury the rest of the log.
        if (messageOf(error) !== state.error) log.error({ job: job.name, err: error }, "job failed");
        state.error = messageOf(error);
      }
      await sleep(job.everyMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }

  return {
    states: entries.map(({ state }) => state),
    async stop() {
      stopping.abort();
      await Promise.all(entries.map(({ ended }) => ended));
    },
  };
}
