import type { Merge } from "../classify/group-links.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { ALERT, type Alert } from "../model/alert.ts";
import { ERROR_GROUP, type Repair } from "../model/repair.ts";
import { afterAlert, newRepair } from "../model/repair-lifecycle.ts";
import { matches } from "../model/route.ts";
import { SILENCE, silenceOf } from "../model/silence.ts";
import { uniqueBy } from "../shared/group-by.ts";
import { DAY_MS } from "../shared/time.ts";
import type { Records } from "../store/records.ts";
import { recordsById } from "../store/records-by-id.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { episodeOfAlert, leadingGroups, repairOfAlert, unknownEpisodes } from "./problems.ts";

/** Those that fire, those that came and went while the service was down, and those whose end a repair waits for. */
async function alertsToRead(records: Records, repairs: readonly Repair[], now: number): Promise<Alert[]> {
  const awaited = repairs
    .filter(({ kind, state, until }) => kind !== ERROR_GROUP && state === "open" && until === null)
    .flatMap(({ alertIds }) => alertIds.slice(-1));
  const alerts = [
    ...(await records.list(ALERT, { activeOnly: true })),
    ...(await records.list(ALERT, { from: now - DAY_MS })),
    ...(await recordsById(records, ALERT, awaited)),
  ];
  return uniqueBy(alerts, ALERT.id).sort((a, b) => a.firedAt.localeCompare(b.firedAt));
}

/** Opens the repairs that alerts call for, and links each alert to those that it is about. Changes `repairs`. */
export async function takeAlerts(
  dependencies: RepairDependencies,
  repairs: Map<string, Repair>,
  merges: ReadonlyMap<string, Merge>,
  now: number,
): Promise<void> {
  const alerts = await alertsToRead(dependencies.store.records, [...repairs.values()], now);
  const from = Date.parse(alerts[0]?.firedAt ?? "") || now;
  const silences = await dependencies.store.records.list(SILENCE, { from });
  for (const alert of alerts) {
    // One that ended under a silence stays silenced.
    const mayOpen = !alert.backfill && !silenceOf(alert, silences, Date.parse(alert.resolvedAt ?? "") || now);
    const groups = leadingGroups(alert, merges);
    const groupIds = groups.map(({ id }) => id);
    const episode = episodeOfAlert(alert);
    const known = repairOfAlert([...repairs.values()], alert);
    const isWanted =
      alert.errorClass !== UNKNOWN && dependencies.config.repair.also.some((match) => matches(match, alert));
    const newGroups = groups.filter(({ id }) => mayOpen && !repairs.has(id));
    const unknown = await unknownEpisodes(dependencies.store.db, newGroups, alert.severity === "critical");
    for (const one of [...unknown, ...(mayOpen && isWanted && !known ? [episode] : [])]) {
      repairs.set(one.problem.id, newRepair(one, "alert", "Opened by an alert.", now));
    }
    for (const id of alert.backfill && !known ? [] : [...groupIds, known?.id ?? episode.problem.id]) {
      const repair = repairs.get(id);
      if (repair) repairs.set(id, afterAlert(repair, alert, now));
    }
  }
}
