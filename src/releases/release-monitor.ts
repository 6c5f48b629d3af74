import { type Look, lookForHarm } from "../detect/release/judge.ts";
import { sizeAtNextLook } from "../detect/release/looks.ts";
import { isWithdrawn, type Rollout } from "../detect/release/rollouts.ts";
import { ofRelease, SAMPLE_MS, timesOf } from "../detect/release/samples.ts";
import type { Scope } from "../events/common.ts";
import type { Judgement, ReleaseHarm } from "../model/release.ts";
import { sumOf } from "../shared/group-by.ts";
import { runInTurns } from "../shared/in-turns.ts";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { Comparisons, noteHarms } from "./comparisons.ts";
import { type Fleet, listFleets } from "./fleet.ts";
import type { ReleaseDependencies } from "./settings.ts";

/** Live, a release whose calls have grown by less than this is looked at again only after the wait. */
const LIVE_LOOK = { growth: 1.02, maxWaitMs: 10 * MINUTE_MS };

type Found = Pick<Judgement, "harms" | "comparedWith" | "baselineVersions">;

/** A version that is running, and does harm. */
export interface HarmfulRelease extends Scope, Found {
  version: string;
  firstAt: number;
  harms: ReleaseHarm[];
}

interface Monitored {
  fleet: Fleet;
  rollout: Rollout;
  /** What each look found, the oldest first. */
  looks: (Found & { time: number })[];
}

const foundBy = ({ harms, comparing, versions }: Look): Found => ({
  harms,
  comparedWith: comparing.mode,
  baselineVersions: [...versions],
});

/** Follows every release through its rollout. */
export class ReleaseMonitor {
  readonly #dependencies: ReleaseDependencies;
  readonly #comparisons: Comparisons;
  /** How long after its rollout a harm that stays is taken as the new normal. */
  readonly #acceptAfterMs: number;
  #history: Monitored[] | undefined;
  #lastLooks = new Map<string, Found & { time: number; calls: number; revision: string }>();

  constructor(dependencies: ReleaseDependencies, acceptAfterMs: number) {
    this.#dependencies = dependencies;
    this.#comparisons = Comparisons.of(dependencies);
    this.#acceptAfterMs = acceptAfterMs;
  }

  async harmfulAt(now: number): Promise<HarmfulRelease[]> {
    return (this.#history ?? (await this.#lookNow(now))).flatMap(({ fleet, rollout, looks }) => {
      const found = looks.findLast(({ time }) => time <= now);
      if (!found || found.harms.length === 0 || !this.#isMonitored(fleet, rollout, now)) return [];
      const { service, environment } = fleet;
      return [{ ...found, service, environment, version: rollout.version, firstAt: rollout.firstAt }];
    });
  }

  /** Goes through all that is stored, once, for `harmfulAt` to answer from. Gives the time in which there was harm. */
  async readHistory(): Promise<TimeRange | undefined> {
    const harmful: Monitored[] = [];
    for (const fleet of await listFleets(this.#dependencies.store)) {
      fleet.reported.clear();
      for (const rollout of fleet.rollouts.slice(1)) {
        const looks = await this.#lookThrough(fleet, rollout);
        if (looks.length > 0) harmful.push({ fleet, rollout, looks });
      }
    }
    this.#history = harmful;
    const from = Math.min(...harmful.map(({ looks }) => looks[0]?.time ?? ALL_TIME.to));
    return harmful.length > 0 ? { from: from - SAMPLE_MS, to: ALL_TIME.to } : undefined;
  }

  #isMonitored(fleet: Fleet, rollout: Rollout, now: number): boolean {
    return now < rollout.endsAt + this.#acceptAfterMs && !isWithdrawn(rollout, fleet.totals, now);
  }

  /** The looks from the first that found harm. */
  async #lookThrough(fleet: Fleet, rollout: Rollout): Promise<Monitored["looks"]> {
    const traffic = await this.#comparisons.traffic(fleet, rollout, ALL_TIME.to);
    const looks: Monitored["looks"] = [];
    const times = timesOf(traffic.concurrent.strata, ofRelease);
    let due = 0;
    for (const [index, sampleTime] of times.entries()) {
      const time = floorTo(sampleTime, SAMPLE_MS) + SAMPLE_MS;
      const next = times[index + 1];
      // The last look before a pause is never skipped, since nothing would make up for it.
      if (next !== undefined && (next < time || (index < due && next < time + HOUR_MS))) continue;
      const look = await runInTurns(lookForHarm(traffic, this.#comparisons.options(fleet, rollout, time)));
      noteHarms(fleet, rollout, look.harms);
      if (looks.length > 0 || look.harms.length > 0) looks.push({ ...foundBy(look), time });
      due = sizeAtNextLook(index, look);
    }
    // While its calls are at hand, for the report.
    await this.#comparisons.judge(fleet, rollout, ALL_TIME.to, traffic);
    return looks;
  }

  async #lookNow(now: number): Promise<Monitored[]> {
    const monitored: Monitored[] = [];
    const lastLooks = this.#lastLooks;
    this.#lastLooks = new Map();
    this.#comparisons.samples.trim();
    for (const fleet of await listFleets(this.#dependencies.store)) {
      for (const rollout of fleet.rollouts.slice(1).filter((one) => this.#isMonitored(fleet, one, now))) {
        const key = JSON.stringify([fleet.service, fleet.environment, rollout.version]);
        const revision = this.#comparisons.revision(fleet, rollout, now);
        const calls = sumOf(rollout.hours, (hour) => (hour.start < rollout.endsAt ? hour.calls : 0));
        let last = lastLooks.get(key);
        const isDue =
          !last || calls >= LIVE_LOOK.growth * last.calls || Math.abs(now - last.time) >= LIVE_LOOK.maxWaitMs;
        if (!last || (isDue && revision !== last.revision)) {
          last = { ...foundBy(await this.#comparisons.look(fleet, rollout, now)), time: now, calls, revision };
        }
        noteHarms(fleet, rollout, last.harms);
        this.#lastLooks.set(key, last);
        monitored.push({ fleet, rollout, looks: [{ ...last, time: now }] });
      }
    }
    return monitored;
  }
}
