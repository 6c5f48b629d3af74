import { randomUUID } from "node:crypto";
import { z } from "zod";
import { currentGroupId, ownGroupId } from "../classify/group-links.ts";
import { UserError } from "../shared/errors.ts";
import { uniqueBy } from "../shared/group-by.ts";
import type { Database } from "../store/database.ts";
import type { Group } from "../store/groups.ts";
import { listGroupParts } from "../store/groups-parts.ts";
import { LINKS, MERGES, REGROUPINGS, type Regrouping, TEMPLATES } from "../store/groups-state.ts";
import { put, type RecordChange, remove } from "../store/records.ts";
import type { GroupDependencies } from "./dependencies.ts";
import { loadMerges, loadPriorities, REPAIR_UNDER_WAY, readLinks } from "./link-groups.ts";
import { applyRegroupings, identify, MAX_PARTS } from "./move-calls.ts";

export const groupWordingSchema = z.object({
  fingerprint: z.string(),
  title: z.string(),
  count: z.number().describe("Of the calls that are still stored"),
  isFirst: z.boolean().describe("The group has its id from this one, which therefore cannot be split off"),
});
export type GroupWording = z.infer<typeof groupWordingSchema>;

/** The largest first. */
export async function listWordings(db: Database, group: Group, limit: number): Promise<GroupWording[]> {
  const parts = await listGroupParts(db, group.id, Math.min(limit, MAX_PARTS));
  return parts.map((part) => {
    const own = identify(part);
    return { ...own, count: part.calls, isFirst: ownGroupId(group, own.fingerprint) === group.id };
  });
}

/** Gives the id of the group that lives on: the first, unless another has a repair further along, whose issue must last. */
export async function mergeGroups(
  dependencies: GroupDependencies,
  named: readonly [Group, ...Group[]],
): Promise<string> {
  const { records } = dependencies.store;
  const [first] = named;
  refuseOverflow(named);
  const stranger = named.find(
    ({ service, environment, tool }) =>
      service !== first.service || environment !== first.environment || tool !== first.tool,
  );
  if (stranger) {
    const placeOf = ({ id, tool, service, environment }: Group) => `${id} is of ${tool} in ${service}, ${environment}`;
    throw new UserError(`Only one tool's groups can be merged: ${placeOf(first)}, and ${placeOf(stranger)}.`, 409);
  }
  const merges = await loadMerges(records);
  const priorityOf = await loadPriorities(records);
  const rankOf = (id: string): number => Math.max(priorityOf(id), REPAIR_UNDER_WAY - 1);
  const ids = [...new Set(named.map(({ id }) => currentGroupId(merges, id)))];
  const [intoId = first.id, ...otherIds] = ids.sort((a, b) => rankOf(b) - rankOf(a));
  if (otherIds.length === 0) return intoId;
  const title = (named.find(({ id }) => id === intoId) ?? first).title;
  const at = dependencies.clock();
  const changes = otherIds.map((groupId) => put(MERGES, { groupId, intoId, title, origin: "request", at }));
  await regroup(dependencies, "merge", { ...first, id: intoId }, changes);
  return intoId;
}

/** Gives these wordings their own groups, or all of them when none is named, and gives the ids of those groups. */
export async function splitGroup(
  dependencies: GroupDependencies,
  group: Group,
  fingerprints: readonly string[] | undefined,
): Promise<string[]> {
  const { db, records } = dependencies.store;
  refuseOverflow([group]);
  const wordings = await listWordings(db, group, MAX_PARTS);
  const chosen = fingerprints?.map((fingerprint) => {
    const wording = wordings.find((one) => one.fingerprint === fingerprint);
    if (!wording) throw new UserError(`No stored call of group ${group.id} has the fingerprint ${fingerprint}.`, 404);
    if (wording.isFirst) throw new UserError(`The group began with ${fingerprint}. Split off the others instead.`, 409);
    return wording;
  });
  const leaving = uniqueBy(chosen ?? wordings.filter(({ isFirst }) => !isFirst), ({ fingerprint }) => fingerprint);
  if (leaving.length === 0) throw new UserError("This group holds one wording, so there is nothing to split off.", 409);

  const links = await readLinks(records);
  const moves = leaving.map((wording) => {
    const ownId = ownGroupId(group, wording.fingerprint);
    // A group that was merged in gets its id back, and with it its repair and its class.
    const homeId = links.homeOf({ ...group, ...wording }, () => true).groupId;
    return { ownId, groupId: homeId === group.id ? ownId : homeId };
  });
  const templates = chosen ? [] : await records.list(TEMPLATES, { where: { groupId: group.id } });
  await regroup(dependencies, "split", group, [
    ...moves.map((move) => put(LINKS, { ...move, title: "", isPinned: true })),
    ...moves.filter(({ groupId }) => links.merges.has(groupId)).map(({ groupId }) => remove(MERGES, groupId)),
    ...templates.map((template) => put(TEMPLATES, { ...template, isRejected: true })),
  ]);
  return [...new Set(moves.map(({ groupId }) => groupId))];
}

function refuseOverflow(groups: readonly Group[]): void {
  const overflow = groups.find((group) => group.overflow);
  if (overflow) throw new UserError(`Group ${overflow.id} holds unrelated errors from past the limit on groups.`, 409);
}

async function regroup(
  dependencies: GroupDependencies,
  action: Regrouping["action"],
  { id: groupId, service, environment, tool }: Group,
  changes: readonly RecordChange[],
): Promise<void> {
  const { store, clock } = dependencies;
  const regrouping = { id: randomUUID(), action, service, environment, tool, groupId, at: clock(), isStarted: false };
  await store.records.saveAll([...changes, put(REGROUPINGS, regrouping)]);
  await dependencies.intake.refresh();
  // Only the evaluator writes totals, and only with the embedded store is this process sure to be it.
  if (store.db.isEmbedded) await applyRegroupings(dependencies);
}
