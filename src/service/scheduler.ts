import type { Logger } from "pino";
import { messageOf } from "../shared/errors.ts";
import type { Job } from "../shared/job.ts";
import { type Clock, floorTo, SECOND_MS } from "../shared/time.ts";

export interface JobState {
  name: string;
  everyMs: number;
  /** When it last ended well, or else when it was scheduled. */
  succeededAt: number;
  lastRunMs: number;
  error: string | null;
}

export interface Schedule {
  states: readonly JobState[];
  /** Waits for the runs under way. */
  stop(): Promise<void>;
}

/** The longest wait before a failed run is tried again. */
const MAX_BACKOFF_MS = 15_000;
/** A run earns a longer pause for what it takes beyond `freeMs`, up to `maxPauseMs`. */
const BUSY = { freeMs: 250, maxPauseMs: 40_000 };

export function pauseAfter({ everyMs, busyShare = 1 }: Pick<Job, "everyMs" | "busyShare">, runMs: number): number {
  return Math.max(everyMs, Math.min((runMs - BUSY.freeMs) / busyShare - runMs, BUSY.maxPauseMs));
}

/** A run that was this short had nothing to do. */
const IDLE_RUN_MS = 100;

/** Idle jobs wake together on a whole second, and so share their look at the store. */
export function alignedPause(job: Pick<Job, "queue">, everyMs: number, runMs: number, now: number): number {
  const pauseMs = job.queue?.isIdle() ? Math.max(everyMs, SECOND_MS) : everyMs;
  if (job.queue?.isIdle() === false || pauseMs < SECOND_MS || runMs > IDLE_RUN_MS) return pauseMs;
  // A timer may fire a moment early, which must not cost its job a whole second.
  return Math.min(pauseMs, floorTo(now + pauseMs + IDLE_RUN_MS, SECOND_MS) - now);
}

/** Runs each job now, and then again after each run and its pause. */
export function schedule(jobs: readonly Job[], clock: Clock, log: Logger): Schedule {
  let isStopping = false;
  /** For each job, what ends its present pause. */
  const wakers = new Map<Job, () => void>();
  const pause = (job: Job, ms: number): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, isStopping ? 0 : ms);
      wakers.set(job, () => {
        clearTimeout(timer);
        resolve();
      });
    });
  const entries = jobs.map((job) => {
    const state: JobState = { name: job.name, everyMs: job.everyMs, succeededAt: clock(), lastRunMs: 0, error: null };
    return { state, ended: repeat(job, state) };
  });

  async function repeat(job: Job, state: JobState): Promise<void> {
    job.queue?.onWork(() => job.queue?.isIdle() && wakers.get(job)?.());
    while (!isStopping) {
      const began = performance.now();
      try {
        await job.run(clock());
        if (state.error) log.info({ job: job.name }, "job works again");
        Object.assign(state, { succeededAt: clock(), error: null });
      } catch (error) {
        // The same fault on every run would bury the rest of the log.
        if (messageOf(error) !== state.error) log.error({ job: job.name, err: error }, "job failed");
        state.error = messageOf(error);
      }
      state.lastRunMs = performance.now() - began;
      const pauseMs = state.error ? Math.min(job.everyMs, MAX_BACKOFF_MS) : pauseAfter(job, state.lastRunMs);
      await pause(job, alignedPause(job, pauseMs, state.lastRunMs, performance.now()));
    }
    try {
      await job.stop?.();
    } catch (error) {
      log.error({ job: job.name, err: error }, "job failed to stop");
    }
  }

  return {
    states: entries.map(({ state }) => state),
    async stop() {
      isStopping = true;
      for (const wake of wakers.values()) wake();
      await Promise.all(entries.map(({ ended }) => ended));
    },
  };
}
