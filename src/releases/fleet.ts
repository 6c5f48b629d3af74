import { callsByHour, type Rollout, rolloutsOf, type VersionHour } from "../detect/release/rollouts.ts";
import type { Scope } from "../events/common.ts";
import { ALERT, type Finding } from "../model/alert.ts";
import { RELEASE_REGRESSION, suspectVersion } from "../model/release.ts";
import { groupBy } from "../shared/group-by.ts";
import { entryOf } from "../shared/maps.ts";
import { listVersionHours, type VersionOptions } from "../store/releases.ts";
import type { Store } from "../store/store.ts";

/** The versions of one service in one environment. */
export interface Fleet extends Scope {
  /** The oldest first. */
  rollouts: readonly Rollout[];
  hours: ReadonlyMap<number, readonly VersionHour[]>;
  totals: ReadonlyMap<number, number>;
  /** For each version that was found harmful, the subjects of its harms. Judging a release adds to it. */
  reported: Map<string, Set<string>>;
}

/** An alert's subject, which tells it from other versions' alerts and from its own version's other harms. */
export const alertSubject = (version: string, harmSubject: string): string => `${version} ${harmSubject}`;

export const harmSubjectOf = (alert: Finding): string =>
  alert.subject?.slice(alertSubject(suspectVersion(alert) ?? "", "").length) ?? "";

export async function listFleets({ db, records }: Store, options?: VersionOptions): Promise<Fleet[]> {
  const all = await listVersionHours(db, options);
  const alerts = all.length > 0 ? await records.list(ALERT, { where: { kind: RELEASE_REGRESSION } }) : [];
  return groupBy(all, ({ service, environment }) => [service, environment]).map((hours) => {
    const [{ service, environment }] = hours;
    const reported = new Map<string, Set<string>>();
    for (const alert of alerts.filter((one) => one.service === service && one.environment === environment)) {
      const version = suspectVersion(alert) ?? "";
      entryOf(reported, version, () => new Set()).add(harmSubjectOf(alert));
    }
    const rollouts = rolloutsOf(hours);
    const byHour = new Map(groupBy(hours, ({ start }) => start).map((group) => [group[0].start, group]));
    return { service, environment, rollouts, hours: byHour, totals: callsByHour(rollouts), reported };
  });
}

/** Changes whenever any event of the hour does. */
export const revisionOf = ({ hours }: Fleet, start: number): string =>
  (hours.get(start) ?? []).map(({ revision }) => revision).join();
