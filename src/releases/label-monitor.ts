import { subjectOf } from "../detect/release/harms.ts";
import { findLabelHarms, type LabelTraffic, labelValuesOf } from "../detect/release/label-faults.ts";
import { MAX_SAMPLES_AN_HOUR } from "../detect/release/rollouts.ts";
import type { Series } from "../detect/release/samples.ts";
import type { Scope } from "../events/common.ts";
import { ALERT, type Alert, type Suspect } from "../model/alert.ts";
import { overlaps } from "../model/extent.ts";
import { LABEL_REGRESSION, RELEASE_REGRESSION, type ReleaseHarm } from "../model/release.ts";
import { matchesPattern } from "../sdk/wildcard.ts";
import { groupBy } from "../shared/group-by.ts";
import { runInTurns } from "../shared/in-turns.ts";
import { ALL_TIME, floorTo, HOUR_MS, type TimeRange } from "../shared/time.ts";
import { type Fleet, harmSubjectOf, listFleets } from "./fleet.ts";
import { SampleCache } from "./sample-cache.ts";
import type { ReleaseDependencies } from "./settings.ts";

/** Whole hours before the present one. The short period finds a sharp fault soon, the long one a rare value's. */
const RECENT_HOURS = [1, 6];
/** What is usual is read from this many hours with calls, or from fewer in a busy fleet. */
const EARLIER = { maxHours: 24, maxSamples: 150_000 };

/** One kind of harm that has begun in one value of a label. */
export interface LabelFault extends Scope {
  label: Suspect;
  /** The start of the period in which it was found. What is usual stays read from before it. */
  since: number;
  harms: [ReleaseHarm, ...ReleaseHarm[]];
}

type KnownFault = Omit<LabelFault, "harms"> & { subject: string };

export const labelFaultSubject = ({ dimension, value }: Suspect, harmSubject: string): string =>
  `${dimension}=${value} ${harmSubject}`;

export const isSameLabel = (a: Suspect, b: Suspect): boolean => a.dimension === b.dimension && a.value === b.value;
const isSameScope = (a: Scope, b: Scope): boolean => a.service === b.service && a.environment === b.environment;

/** Follows every value of the labels that the settings name. */
export class LabelMonitor {
  readonly #dependencies: ReleaseDependencies;
  readonly #samples: SampleCache;
  /** How long it takes for a fault that stays to be taken as the new normal. */
  readonly #acceptAfterMs: number;
  #history: Fleet[] | undefined;
  #known: KnownFault[] | undefined;

  constructor(dependencies: ReleaseDependencies, acceptAfterMs: number) {
    this.#dependencies = dependencies;
    this.#samples = new SampleCache(dependencies, { withUnversioned: true });
    this.#acceptAfterMs = acceptAfterMs;
  }

  /** For a replay, whose events no longer change. Gives the time in which there may be a fault. */
  async readHistory(): Promise<TimeRange | undefined> {
    if (this.#dependencies.config.releases.labels.length === 0) return undefined;
    this.#history = await listFleets(this.#dependencies.store, { withUnversioned: true });
    this.#known = [];
    return ALL_TIME;
  }

  async faultsAt(now: number): Promise<LabelFault[]> {
    const { store, config } = this.#dependencies;
    if (config.releases.labels.length === 0) return [];
    this.#samples.trim();
    const known = this.#known ?? (await this.#readOpenAlerts());
    const faults: LabelFault[] = [];
    for (const fleet of this.#history ?? (await listFleets(store, { withUnversioned: true }))) {
      const own = known.filter((fault) => isSameScope(fault, fleet));
      const found = await this.#look(fleet, own, now);
      if (found.length === 0) continue;
      const releases = await store.records.list(ALERT, { where: { kind: RELEASE_REGRESSION } });
      const isKnown = (fault: LabelFault): boolean => own.some(({ subject }) => subject === subjectOfFault(fault));
      faults.push(...found.filter((one) => isKnown(one) || !releases.some((alert) => isToldBy(alert, one, now))));
    }
    // An accepted fault is remembered until it fills the hours that show what is usual, or it would be found anew.
    const keptMs = Math.max(this.#acceptAfterMs, (EARLIER.maxHours + Math.max(...RECENT_HOURS)) * HOUR_MS);
    this.#known = faults
      .filter(({ since }) => now < since + keptMs)
      .map((fault) => ({ ...fault, subject: subjectOfFault(fault) }));
    return faults.filter(({ since }) => now < since + this.#acceptAfterMs);
  }

  /** After a restart, a fault's own hours must not pass for what is usual. */
  async #readOpenAlerts(): Promise<KnownFault[]> {
    const alerts = await this.#dependencies.store.records.list(ALERT, { where: { kind: LABEL_REGRESSION } });
    return alerts.flatMap(({ service, environment, suspects: [label], subject, since, resolvedAt }) =>
      label && subject && !resolvedAt ? [{ service, environment, label, subject, since: Date.parse(since) }] : [],
    );
  }

  async #look(fleet: Fleet, known: readonly KnownFault[], now: number): Promise<LabelFault[]> {
    const { service, environment } = fleet;
    const policy = this.#dependencies.config.releases;
    const faults = new Map<string, LabelFault>();
    const starts = RECENT_HOURS.map((hours) => floorTo(now - 1, HOUR_MS) - hours * HOUR_MS);
    const faultsIn = async (
      traffic: LabelTraffic,
      label: Suspect,
      since: number,
      reported: string[],
    ): Promise<LabelFault[]> => {
      const rivals = starts.length * Math.max(1, labelValuesOf(traffic.recent, policy.labels).length);
      const harms = await runInTurns(findLabelHarms(traffic, label, { policy, now, rivals, reported }));
      return groupBy(harms, subjectOf).map((own) => ({ service, environment, label, since, harms: own }));
    };
    for (const { label, since, subject } of known.filter((one) => policy.labels.includes(one.label.dimension))) {
      const reported = [subject.slice(labelFaultSubject(label, "").length)];
      // The longest period first, so that the alert counts as much of the fault as it can.
      for (const from of new Set(starts.map((start) => Math.max(start, since)).reverse())) {
        const found = await faultsIn(await this.#read(fleet, since, from, now), label, since, reported);
        const fault = found.find((one) => subjectOfFault(one) === subject);
        if (fault && !faults.has(subject)) faults.set(subject, fault);
      }
    }
    for (const since of starts) {
      const traffic = await this.#read(fleet, since, since, now);
      if (traffic.earlier.length === 0) continue;
      for (const label of labelValuesOf(traffic.recent, policy.labels)) {
        for (const fault of await faultsIn(traffic, label, since, [])) {
          if (!faults.has(subjectOfFault(fault))) faults.set(subjectOfFault(fault), fault);
        }
      }
    }
    return [...faults.values()];
  }

  async #read(fleet: Fleet, usualUntil: number, from: number, now: number): Promise<LabelTraffic> {
    const hours = [...fleet.hours.keys()];
    const recent = hours.filter((start) => start >= from && start < now);
    if (recent.length === 0) return { recent: [], earlier: [] };
    const earlier: number[] = [];
    let samples = 0;
    for (const start of hours.filter((one) => one < usualUntil).reverse()) {
      samples += Math.min(MAX_SAMPLES_AN_HOUR, fleet.totals.get(start) ?? 0);
      if (samples > EARLIER.maxSamples || earlier.length === EARLIER.maxHours) break;
      earlier.unshift(start);
    }
    const { ignoreTools } = this.#dependencies.config.releases;
    const read = async (starts: number[]): Promise<Series[]> =>
      (await this.#samples.read(fleet, starts)).filter(
        ({ source, tool }) => source === "tools" && !ignoreTools.some((one) => matchesPattern(one, tool)),
      );
    return { recent: await read(recent), earlier: await read(earlier) };
  }
}

export const subjectOfFault = ({ label, harms }: LabelFault): string => labelFaultSubject(label, subjectOf(harms[0]));

/** Whether a release's alert, open at `now`, is about the same harm to the same value. */
function isToldBy(release: Alert, fault: LabelFault, now: number): boolean {
  return (
    isSameScope(release, fault) &&
    (release.resolvedAt === null || Date.parse(release.resolvedAt) > now) &&
    Date.parse(release.since) <= now &&
    harmSubjectOf(release) === subjectOf(fault.harms[0]) &&
    release.suspects.some((suspect) => isSameLabel(suspect, fault.label)) &&
    fault.harms.every((harm) => overlaps(release, harm))
  );
}
