/** Work that recurs. Runs of one job never overlap, and a run that fails is logged and tried again. */
export interface Job {
  name: string;
  everyMs: number;
  /** The most of its time that it may spend running. After a long run it then pauses for longer than `everyMs`. */
  busyShare?: number;
  /** For a job that works through a queue, with `everyMs` as its rate limit. */
  queue?: {
    /** Whether its last run found nothing to do. It then looks once a second at most. */
    isIdle(): boolean;
    /** Is given the way to end such a pause, for when work comes. */
    onWork(wake: () => void): void;
  };
  run(now: number): Promise<void>;
  /** Called once after the last run, to let go of timers and connections. */
  stop?(): void | Promise<void>;
}
