import { ALERT } from "../model/alert.ts";
import { INVALID_ARGUMENTS } from "../model/invalid-arguments.ts";
import type { Episode } from "../model/repair.ts";
import { ISSUE, problemSchema, REPAIR, REPAIR_REQUEST, type Repair, type RepairRequest } from "../model/repair.ts";
import { afterRequest, newRepair, OPENED_ON_REQUEST } from "../model/repair-lifecycle.ts";
import { UserError } from "../shared/errors.ts";
import { findGroup } from "../store/groups.ts";
import { put } from "../store/records.ts";
import type { RepairDependencies } from "./dependencies.ts";
import {
  episodeOfAlert,
  episodeOfGroup,
  leadingGroupIds,
  repairOfAlert,
  repairOfJumpedGroup,
  unknownEpisodes,
} from "./problems.ts";

type Dependencies = Pick<RepairDependencies, "store" | "clock">;

// Routes may run beside the evaluator, so they queue a request for it and answer with what that will lead to.

/** The repair, with the requests that still wait for the evaluator. */
export async function findRepair({ store: { records } }: Dependencies, id: string): Promise<Repair | undefined> {
  // In this order, a request that is taken up meanwhile is not missed.
  const waiting = await records.list(REPAIR_REQUEST, { idPrefix: `${id}/` });
  const stored =
    (await records.get(REPAIR, id)) ??
    repairOfJumpedGroup(await records.list(REPAIR, { where: { errorClass: INVALID_ARGUMENTS } }), id);
  return waiting.reduceRight((repair, request) => afterRequest(repair, request, request.at), stored);
}

async function episodesOfAlert({ store }: Dependencies, alertId: string): Promise<Episode[] | undefined> {
  const alert = await store.records.get(ALERT, alertId);
  if (!alert) return undefined;
  const groups = await unknownEpisodes(store.db, leadingGroupIds(alert));
  if (groups.length > 0) return groups;
  const known = repairOfAlert(await store.records.list(REPAIR), alert);
  const episode = episodeOfAlert(alert);
  return [known ? { ...episode, problem: { ...episode.problem, id: known.id } } : episode];
}

/** A repair, or the one that a group or an alert would get. */
export async function repairToDescribe(dependencies: Dependencies, id: string): Promise<Repair> {
  const repair = await findRepair(dependencies, id);
  if (repair) return repair;
  const group = await findGroup(dependencies.store.db, id);
  const [episode] = group ? [episodeOfGroup(group)] : ((await episodesOfAlert(dependencies, id)) ?? []);
  if (!episode) throw new UserError(`No repair, error group or alert has the id "${id}"`, 404);
  const unsaved = { ...newRepair(episode, "request", "", dependencies.clock()), alertIds: group ? [] : [id] };
  return (await findRepair(dependencies, episode.problem.id)) ?? unsaved;
}

async function queue(dependencies: Dependencies, request: RepairRequest): Promise<Repair> {
  const before = await findRepair(dependencies, request.problem.id);
  await dependencies.store.records.save(put(REPAIR_REQUEST, request));
  return afterRequest(before, request, request.at);
}

export async function requestRepairs(
  dependencies: Dependencies,
  subject: { groupId: string } | { alertId: string },
): Promise<Repair[]> {
  const alertId = "alertId" in subject ? subject.alertId : null;
  const group = "groupId" in subject ? await findGroup(dependencies.store.db, subject.groupId) : undefined;
  if (group?.overflow) throw new UserError("This group holds unrelated errors, so no one repair fits it", 409);
  const episodes = alertId === null ? group && [episodeOfGroup(group)] : await episodesOfAlert(dependencies, alertId);
  if (!episodes) throw new UserError(`There is no such ${alertId === null ? "error group" : "alert"}`, 404);
  const request = { action: "open", origin: "request", at: dependencies.clock(), alertId } as const;
  return Promise.all(
    episodes.map((episode) => queue(dependencies, { ...episode, ...request, text: OPENED_ON_REQUEST })),
  );
}

/** For a repair without an issue, which is otherwise where it is closed. */
export async function closeRepair(dependencies: Dependencies, id: string, as: "fixed" | "declined"): Promise<Repair> {
  const repair = await findRepair(dependencies, id);
  if (!repair) throw new UserError(`No repair has the id "${id}"`, 404);
  const issue = await dependencies.store.records.get(ISSUE, repair.id);
  if (issue) throw new UserError(`This repair has an issue, so close that: ${issue.url}`, 409);
  if (as === "fixed" && repair.verification) return repair;
  const ending =
    as === "fixed"
      ? ({ action: "close", text: "Marked as fixed. Traffic will show whether it is." } as const)
      : ({ action: "decline", text: "Marked as not planned." } as const);
  const episode = { problem: problemSchema.parse(repair), since: repair.since };
  return queue(dependencies, { ...episode, origin: "request", at: dependencies.clock(), alertId: null, ...ending });
}
