/** Work that recurs. Runs of one job never overlap, and a run that fails is logged and tried again. */
export interface Job {
  name: string;
  everyMs: number;
  run(now: number): Promise<void>;
}
