import { subjectOf } from "../detect/release/harms.ts";
import {
  type Baseline,
  baselineOf,
  judgeRelease,
  type LookOptions,
  type ReleaseTraffic,
} from "../detect/release/judge.ts";
import { type ComparisonPlan, planComparison, type Rollout } from "../detect/release/rollouts.ts";
import type { Series } from "../detect/release/samples.ts";
import type { Judgement, ReleaseHarm } from "../model/release.ts";
import { matchesPattern } from "../sdk/wildcard.ts";
import { stableId } from "../shared/digest.ts";
import { entryOf } from "../shared/maps.ts";
import type { Store } from "../store/store.ts";
import { type Fleet, revisionOf } from "./fleet.ts";
import { SampleCache } from "./sample-cache.ts";
import type { ReleaseDependencies } from "./settings.ts";

const MAX_JUDGEMENTS_KEPT = 500;

/** Reads the calls that a release is judged on, and keeps each judgement for as long as they stay the same. */
export class Comparisons {
  static readonly #ofStores = new WeakMap<Store, Comparisons>();
  readonly samples: SampleCache;
  readonly #dependencies: ReleaseDependencies;
  readonly #judged = new Map<string, { revision: string; judgement: Judgement }>();

  private constructor(dependencies: ReleaseDependencies) {
    this.#dependencies = dependencies;
    this.samples = new SampleCache(dependencies);
  }

  /** One for each store, so that the detector, the API and a replay's report do not repeat each other's work. */
  static of(dependencies: ReleaseDependencies): Comparisons {
    return entryOf(Comparisons.#ofStores, dependencies.store, () => new Comparisons(dependencies));
  }

  options(fleet: Fleet, { version }: Rollout, now: number): LookOptions {
    return { policy: this.#dependencies.config.releases, now, reported: [...(fleet.reported.get(version) ?? [])] };
  }

  /** The same for as long as a look at the release would find the same. */
  revision(fleet: Fleet, release: Rollout, now: number): string {
    const { concurrent, previous } = planOf(fleet, release, now);
    const revisions = [...concurrent.hours, ...(previous?.hours ?? [])].map((start) => revisionOf(fleet, start));
    const lastHour = fleet.hours.get(concurrent.hours.at(-1) ?? 0) ?? [];
    // Calls from a clock that is ahead come into view later.
    const upTo = Math.min(now, Math.max(0, ...lastHour.map(({ lastAt }) => lastAt)) + 1);
    return stableId(JSON.stringify([revisions, concurrent.versions, previous?.versions, upTo]));
  }

  async traffic(fleet: Fleet, release: Rollout, now: number): Promise<ReleaseTraffic> {
    const { concurrent, previous } = planOf(fleet, release, now);
    const { ignoreTools } = this.#dependencies.config.releases;
    const of = (series: readonly Series[], versions: readonly string[]): Series[] =>
      series.filter(
        ({ version, source, tool }) =>
          versions.includes(version) && !(source === "tools" && ignoreTools.some((one) => matchesPattern(one, tool))),
      );
    const before = previous ? of(await this.samples.read(fleet, previous.hours), previous.versions) : [];
    const during = await this.samples.read(fleet, concurrent.hours);
    const own = of(during, [release.version]);
    let fallback: Baseline | undefined;
    return {
      concurrent: baselineOf(concurrent.versions, own, of(during, concurrent.versions)),
      previous() {
        if (previous && before.length > 0) fallback ??= baselineOf(previous.versions, own, before);
        return fallback;
      },
    };
  }

  async judge(fleet: Fleet, release: Rollout, now: number, traffic?: ReleaseTraffic): Promise<Judgement> {
    const key = JSON.stringify([fleet.service, fleet.environment, release.version]);
    const revision = this.revision(fleet, release, now);
    const known = this.#judged.get(key);
    // A harm that has been reported stands on less evidence, so a new report calls for a new judgement.
    const isCurrent = known?.revision === `${revision} ${fleet.reported.get(release.version)?.size ?? 0}`;
    const judgement = isCurrent
      ? known.judgement
      : judgeRelease(traffic ?? (await this.traffic(fleet, release, now)), this.options(fleet, release, now));
    noteHarms(fleet, release, judgement.harms);
    if (this.#judged.size >= MAX_JUDGEMENTS_KEPT) this.#judged.clear();
    this.#judged.set(key, { revision: `${revision} ${fleet.reported.get(release.version)?.size ?? 0}`, judgement });
    return judgement;
  }
}

const planOf = ({ rollouts, reported }: Fleet, release: Rollout, now: number): ComparisonPlan =>
  planComparison(release, rollouts, new Set(reported.keys()), now);

/** Keeps a harmful release out of the baselines of those that are judged after it. */
export function noteHarms({ reported }: Fleet, { version }: Rollout, harms: readonly ReleaseHarm[]): void {
  for (const harm of harms) entryOf(reported, version, () => new Set()).add(subjectOf(harm));
}
