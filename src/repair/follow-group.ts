import { currentGroupId, type Merge } from "../classify/group-links.ts";
import { isTemplate } from "../classify/templates.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { ERROR_GROUP, isUnknownGroup, type Repair } from "../model/repair.ts";
import { afterGroupChange } from "../model/repair-group.ts";
import { findGroup } from "../store/groups.ts";
import { DECISIONS, REGROUPINGS, type StoredMerge } from "../store/groups-state.ts";
import type { Records } from "../store/records.ts";
import type { RepairDependencies } from "./dependencies.ts";
import { problemOfGroup } from "./problems.ts";

/** Brings a group's repair up to date with the group's class, title and merges. */
export async function followGroup(
  { store }: Pick<RepairDependencies, "store">,
  repair: Repair,
  merges: ReadonlyMap<string, Merge>,
  now: number,
): Promise<Repair> {
  if (repair.kind !== ERROR_GROUP) return repair;
  const currentId = currentGroupId(merges, repair.id);
  if (currentId !== repair.id) return afterGroupChange(repair, { errorClass: undefined, mergedInto: currentId }, now);
  const group = await findGroup(store.db, repair.id);
  // The decision leads the totals, which are corrected a moment later.
  const decided = (await store.records.get(DECISIONS, repair.id))?.errorClass;
  const wasBug = isUnknownGroup(repair) || repair.setAside?.reason === "reclassified";
  const errorClass = decided ?? (wasBug && group?.byClass[UNKNOWN] ? UNKNOWN : group?.errorClass);
  const isRetitled = group && isTemplate(group.title + repair.title) && !repair.title.endsWith(group.title);
  const title = isRetitled ? problemOfGroup(group).title : repair.title;
  return afterGroupChange({ ...repair, title }, { errorClass, mergedInto: undefined }, now);
}

/** The ids of the groups that were given a class or regrouped from `since` on. */
export async function listChangedGroups(
  records: Records,
  merges: ReadonlyMap<string, StoredMerge>,
  since: number,
): Promise<Set<string>> {
  const changes = [
    ...(await records.list(DECISIONS, { from: Math.max(0, since) })),
    ...(await records.list(REGROUPINGS)),
  ];
  const intoIds = [...merges.values()].filter(({ at }) => at >= since).map(({ intoId }) => intoId);
  return new Set([...changes.map(({ groupId }) => groupId), ...intoIds]);
}
