import { type Fingerprint, fingerprintOf, OVERFLOW_FINGERPRINT } from "../classify/fingerprint.ts";
import { currentGroupId, type GroupLinks, overflowGroupId, ownGroupId } from "../classify/group-links.ts";
import { readError } from "../classify/read-error.ts";
import { isTemplate } from "../classify/templates.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { type GroupPart, listGroupParts, moveGroups, moveParts, type PartMove } from "../store/groups-parts.ts";
import { DECISIONS, REGROUPINGS, type Regrouping } from "../store/groups-state.ts";
import { put, remove } from "../store/records.ts";
import { HEARD_BY_ALL_MS } from "./decisions.ts";
import type { GroupDependencies } from "./dependencies.ts";
import { readLinks } from "./link-groups.ts";
import { reclassifyGroup } from "./reclassify.ts";

/** Bounds the memory that a group whose text never repeats can take. */
export const MAX_PARTS = 20_000;

/** A stored failure bears its group's title, so its own is worked out again. */
export function identify(part: GroupPart): Fingerprint {
  const own = fingerprintOf(readError(part), part);
  return part.fingerprint === OVERFLOW_FINGERPRINT ? own : { fingerprint: part.fingerprint, title: own.title };
}

/**
 * Makes the stored calls agree with the merges and splits that were saved. Each is done at once, and again when every
 * process has heard of it, for the failures that were on their way meanwhile.
 */
export async function applyRegroupings(dependencies: GroupDependencies): Promise<void> {
  const { records } = dependencies.store;
  const waiting = (await records.list(REGROUPINGS)).reverse();
  const heardUpTo = (await dependencies.completeUpTo()) - HEARD_BY_ALL_MS;
  const due = waiting.filter(({ isStarted, at }) => !isStarted || at <= heardUpTo);
  if (due.length === 0) return;
  const links = await readLinks(records);
  for (const regrouping of due) {
    await apply(dependencies, regrouping, links);
    const isLast = regrouping.at <= heardUpTo;
    await records.save(
      isLast ? remove(REGROUPINGS, regrouping.id) : put(REGROUPINGS, { ...regrouping, isStarted: true }),
    );
  }
}

async function apply({ store, config }: GroupDependencies, regrouping: Regrouping, links: GroupLinks): Promise<void> {
  const groupId = currentGroupId(links.merges, regrouping.groupId);
  const touched = new Set([groupId]);
  if (regrouping.action === "split") {
    const moves = movesOf(await listGroupParts(store.db, groupId, MAX_PARTS), { ...regrouping, groupId }, links);
    await moveParts(store.db, groupId, moves);
    for (const move of moves) touched.add(move.groupId);
  } else {
    const mergedIds = [...links.merges.keys()].filter((id) => currentGroupId(links.merges, id) === groupId);
    const title = links.titleOf(groupId);
    if (title) await moveGroups(store.db, [groupId, ...mergedIds], groupId, title);
    if (title && isTemplate(title)) {
      const overflowId = overflowGroupId(regrouping, UNKNOWN);
      const moves = movesOf(await listGroupParts(store.db, overflowId, MAX_PARTS), regrouping, links);
      await moveParts(
        store.db,
        overflowId,
        moves.filter((move) => move.groupId === groupId),
      );
    }
    for (const id of mergedIds) touched.add(id);
  }
  await store.rollups.refresh();

  // A class that a user gave belongs to the group, so calls that have moved take that of their new one.
  const decidedIds = (await store.records.list(DECISIONS, { activeOnly: true })).map((decision) => decision.groupId);
  if (!decidedIds.some((id) => touched.has(id))) return;
  for (const id of regrouping.action === "split" ? touched : [groupId]) await reclassifyGroup(store, config, id);
  await store.rollups.refresh();
}

function movesOf(parts: readonly GroupPart[], group: Regrouping, links: GroupLinks): PartMove[] {
  const { service, environment, tool } = group;
  return parts.map((part) => {
    const failure = { service, environment, tool, ...identify(part) };
    const isFirst = ownGroupId(failure, failure.fingerprint) === group.groupId;
    return { key: part.key, fingerprint: failure.fingerprint, ...links.find(failure, () => isFirst) };
  });
}
