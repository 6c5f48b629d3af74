import { MAX_SAMPLES_AN_HOUR } from "../detect/release/rollouts.ts";
import type { Series } from "../detect/release/samples.ts";
import { sumOf } from "../shared/group-by.ts";
import { MINUTE_MS } from "../shared/time.ts";
import { readSeries, type VersionOptions } from "../store/releases.ts";
import { type Fleet, revisionOf } from "./fleet.ts";
import type { ReleaseDependencies } from "./settings.ts";

/** Room for all that one judgement reads, at about 130 bytes each. */
const MAX_SAMPLES_KEPT = 650_000;
const KEPT_MS = 15 * MINUTE_MS;
const MAX_CALLS_A_QUERY = 250_000;

interface CachedHour {
  revision: string;
  series: Series[];
  samples: number;
  usedAt: number;
}

/** Samples by the hour. Only an hour whose events have changed is read again, as the present one is, or a late event's. */
export class SampleCache {
  readonly #dependencies: ReleaseDependencies;
  readonly #options: VersionOptions;
  /** The least recently used first. */
  readonly #hours = new Map<string, CachedHour>();

  constructor(dependencies: ReleaseDependencies, options: VersionOptions = {}) {
    this.#options = options;
    this.#dependencies = dependencies;
  }

  async read(fleet: Fleet, hours: readonly number[]): Promise<Series[]> {
    const { store, config, clock } = this.#dependencies;
    const { service, environment } = fleet;
    const keyOf = (start: number): string => JSON.stringify([service, environment, start]);
    const found = new Map<number, CachedHour>();
    for (const start of hours) {
      const cached = this.#hours.get(keyOf(start));
      if (cached?.revision === revisionOf(fleet, start)) found.set(start, cached);
    }
    const missing = hours.filter((start) => !found.has(start));
    for (const batch of inQueries(missing, fleet)) {
      const isBusy = batch.some((start) => (fleet.totals.get(start) ?? 0) > MAX_SAMPLES_AN_HOUR * CALLS_A_SAMPLE);
      const withModelCalls = batch.some((start) => fleet.hours.get(start)?.some((one) => one.calls > one.toolCalls));
      const query = { service, environment, hours: batch, labels: config.releases.labels };
      const maxSamples = isBusy ? MAX_SAMPLES_AN_HOUR : undefined;
      const all = await readSeries(store.db, { ...query, maxSamples }, { ...this.#options, withModelCalls });
      for (const start of batch) {
        const series = all.filter(({ hour }) => hour === start);
        const samples = sumOf(series, (one) => one.samples.length);
        found.set(start, { revision: revisionOf(fleet, start), series, samples, usedAt: 0 });
      }
    }
    for (const [start, hour] of found) {
      this.#hours.delete(keyOf(start));
      this.#hours.set(keyOf(start), { ...hour, usedAt: clock() });
    }
    this.trim();
    return hours.flatMap((start) => found.get(start)?.series ?? []);
  }

  trim(): void {
    const now = this.#dependencies.clock();
    let kept = sumOf([...this.#hours.values()], ({ samples }) => samples);
    for (const [key, { samples, usedAt }] of this.#hours) {
      if (kept <= MAX_SAMPLES_KEPT && now - usedAt < KEPT_MS) break;
      this.#hours.delete(key);
      kept -= samples;
    }
  }
}

/** About how many calls a sample has. An hour that is likely to fit is spared the work of thinning. */
const CALLS_A_SAMPLE = 2;

/** An hour that is thinned has a query of its own, so that its neighbours' samples do not depend on what was cached. */
function inQueries(hours: readonly number[], { totals }: Fleet): number[][] {
  const batches: number[][] = [];
  let room = 0;
  for (const start of hours) {
    const calls = totals.get(start) ?? 0;
    const size = calls > MAX_SAMPLES_AN_HOUR * CALLS_A_SAMPLE ? MAX_CALLS_A_QUERY : calls;
    if (size > room) {
      batches.push([]);
      room = MAX_CALLS_A_QUERY;
    }
    batches.at(-1)?.push(start);
    room -= size;
  }
  return batches;
}
