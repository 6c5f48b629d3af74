/** Work that recurs. Runs of one job never overlap, and a run that fails is logged and tried again. */
export interface Job {
  name: string;
  everyMs: number;
  /** The most of its time that it may spend running. After a long run it then pauses for longer than `everyMs`. */
  busyShare?: number;
  /** Its pause keeps to a rate limit, so it is never cut short to wake with the other jobs. */
  isRateLimited?: boolean;
  run(now: number): Promise<void>;
  /** Called once after the last run, to let go of timers and connections. */
  stop?(): void | Promise<void>;
}
