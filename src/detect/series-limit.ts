import { FORGOTTEN_AFTER_MS } from "./detector.ts";

/** When each series that has a baseline last had a call. A series is a tool on a model, in a service and environment. */
export type KnownSeries = Map<string, number>;

/** Whether a series may have a baseline, which takes memory. One that may is noted, unless its minutes are provisional. */
export function admitSeries(
  known: KnownSeries,
  { key, lastAt }: { key: string; lastAt: number },
  { maxSeries, isProvisional }: { maxSeries: number; isProvisional: boolean },
): boolean {
  if (known.size >= maxSeries && !known.has(key)) return false;
  if (!isProvisional) known.set(key, lastAt);
  return true;
}

export function forgetUnusedSeries(known: KnownSeries, now: number): void {
  for (const [key, lastAt] of known) if (now - lastAt > FORGOTTEN_AFTER_MS) known.delete(key);
}
