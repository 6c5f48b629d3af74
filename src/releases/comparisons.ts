import { LRUCache } from "lru-cache";
import { ZodError } from "zod";
import { subjectOf } from "../detect/release/harms.ts";
import {
  type Baseline,
  baselineOf,
  judgeRelease,
  type Look,
  type LookOptions,
  lookForHarm,
  type ReleaseTraffic,
} from "../detect/release/judge.ts";
import { type ComparisonPlan, planComparison, type Rollout } from "../detect/release/rollouts.ts";
import type { Series } from "../detect/release/samples.ts";
import type { ReleaseHarm } from "../model/release.ts";
import { STORED_VERDICT, type StoredVerdict, verdictId } from "../model/stored-verdict.ts";
import { matchesPattern } from "../sdk/wildcard.ts";
import { stableId } from "../shared/digest.ts";
import { runInTurns } from "../shared/in-turns.ts";
import { entryOf } from "../shared/maps.ts";
import { VERSION } from "../shared/package-files.ts";
import { serial } from "../shared/serial.ts";
import type { Store } from "../store/store.ts";
import { type Fleet, revisionOf } from "./fleet.ts";
import { SampleCache } from "./sample-cache.ts";
import type { ReleaseDependencies } from "./settings.ts";

const MAX_JUDGEMENTS_KEPT = 500;

interface FoundVerdict {
  verdict: StoredVerdict;
  /** No call that it depends on has changed since. */
  isCurrent: boolean;
}

/** Reads the calls that a release is judged on, and keeps each judgement for as long as they stay the same. */
export class Comparisons {
  static readonly #ofStores = new WeakMap<Store, Comparisons>();
  readonly samples: SampleCache;
  readonly #dependencies: ReleaseDependencies;
  readonly #judged = new LRUCache<string, StoredVerdict>({ max: MAX_JUDGEMENTS_KEPT });
  /** One release at a time, since each holds up to 650,000 samples. */
  readonly #inTurn = serial();
  readonly #method: string;

  private constructor(dependencies: ReleaseDependencies) {
    this.#dependencies = dependencies;
    this.#method = stableId(JSON.stringify([VERSION, dependencies.config.releases]));
    this.samples = new SampleCache(dependencies);
  }

  /** One for each store, so that the detector, the API and a replay's report do not repeat each other's work. */
  static of(dependencies: ReleaseDependencies): Comparisons {
    return entryOf(Comparisons.#ofStores, dependencies.store, () => new Comparisons(dependencies));
  }

  options(fleet: Fleet, { version }: Rollout, now: number): LookOptions & { reported: string[] } {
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
      concurrent: await runInTurns(baselineOf(concurrent.versions, own, of(during, concurrent.versions))),
      *previous() {
        if (previous && before.length > 0) fallback ??= yield* baselineOf(previous.versions, own, before);
        return fallback;
      },
    };
  }

  look(fleet: Fleet, release: Rollout, now: number): Promise<Look> {
    return this.#inTurn(async () =>
      runInTurns(lookForHarm(await this.traffic(fleet, release, now), this.options(fleet, release, now))),
    );
  }

  /** The stored verdict, if it is on the calls as they are now, or else at most `maxAgeMs` old. */
  async stored(fleet: Fleet, release: Rollout, now: number, maxAgeMs: number): Promise<FoundVerdict | undefined> {
    const { records } = this.#dependencies.store;
    // One that another version of this program wrote may not parse, and must not stop a gate.
    const verdict = await records.get(STORED_VERDICT, verdictId(fleet, release.version)).catch((error: unknown) => {
      if (error instanceof ZodError) return undefined;
      throw error;
    });
    if (verdict?.method !== this.#method || !hasSameReports(verdict, fleet, release)) return undefined;
    const isCurrent = verdict.revision === this.revision(fleet, release, now);
    const isRecent = verdict.judgedAt <= now && now - verdict.judgedAt < maxAgeMs;
    if (!isCurrent && (!isRecent || this.#isOverturned(verdict))) return undefined;
    if (isCurrent) this.#judged.set(verdict.id, verdict);
    noteHarms(fleet, release, verdict.judgement.harms);
    return { verdict, isCurrent };
  }

  /** The verdict that is quickest to have, of those that are on the calls as they are now or at most `maxAgeMs` old. */
  async verdict(fleet: Fleet, release: Rollout, now: number, maxAgeMs: number): Promise<FoundVerdict> {
    const known = this.#known(fleet, release, this.revision(fleet, release, now));
    if (known) {
      noteHarms(fleet, release, known.judgement.harms);
      return { verdict: known, isCurrent: true };
    }
    const stored = await this.stored(fleet, release, now, maxAgeMs);
    return stored ?? { verdict: await this.judge(fleet, release, now), isCurrent: true };
  }

  /** A page must not go back to `promote` once anyone has been told to roll back. */
  #isOverturned({ id, judgedAt, judgement }: StoredVerdict): boolean {
    const last = this.#judged.get(id);
    return last !== undefined && last.judgedAt >= judgedAt && last.judgement.verdict !== judgement.verdict;
  }

  #known(fleet: Fleet, release: Rollout, revision: string): StoredVerdict | undefined {
    const last = this.#judged.get(verdictId(fleet, release.version));
    return last?.revision === revision && hasSameReports(last, fleet, release) ? last : undefined;
  }

  /** The verdict on the calls as they are now. */
  async judge(fleet: Fleet, release: Rollout, now: number, traffic?: ReleaseTraffic): Promise<StoredVerdict> {
    const [id, revision] = [verdictId(fleet, release.version), this.revision(fleet, release, now)];
    const known = (): StoredVerdict | undefined => this.#known(fleet, release, revision);
    const judgeAnew = async (): Promise<StoredVerdict> => {
      const options = this.options(fleet, release, now);
      const judgement = await runInTurns(judgeRelease(traffic ?? (await this.traffic(fleet, release, now)), options));
      const judgedAt = Math.min(now, this.#dependencies.clock());
      const verdict = { id, judgedAt, method: this.#method, revision, reported: options.reported, judgement };
      this.#judged.set(id, verdict);
      return verdict;
    };
    const verdict = known() ?? (await this.#inTurn(async () => known() ?? judgeAnew()));
    noteHarms(fleet, release, verdict.judgement.harms);
    return verdict;
  }
}

/** A report that the verdict neither knew of nor would have made calls for a new one. */
function hasSameReports({ reported, judgement }: StoredVerdict, fleet: Fleet, { version }: Rollout): boolean {
  const current = [...(fleet.reported.get(version) ?? [])];
  const allowed = [...reported, ...judgement.harms.map(subjectOf)];
  return reported.every((one) => current.includes(one)) && current.every((one) => allowed.includes(one));
}

const planOf = ({ rollouts, reported }: Fleet, release: Rollout, now: number): ComparisonPlan =>
  planComparison(release, rollouts, new Set(reported.keys()), now);

/** Keeps a harmful release out of the baselines of those that are judged after it. */
export function noteHarms({ reported }: Fleet, { version }: Rollout, harms: readonly ReleaseHarm[]): void {
  for (const harm of harms) entryOf(reported, version, () => new Set()).add(subjectOf(harm));
}
