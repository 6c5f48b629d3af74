import { currentGroupId } from "../classify/group-links.ts";
import { loadMerges } from "../groups/link-groups.ts";
import { ALERT } from "../model/alert.ts";
import { INVALID_ARGUMENTS } from "../model/invalid-arguments.ts";
import type { Episode } from "../model/repair.ts";
import { ISSUE, problemSchema, REPAIR, REPAIR_REQUEST, type Repair, type RepairRequest } from "../model/repair.ts";
import { afterRequest, newRepair, OPENED_ON_REQUEST } from "../model/repair-lifecycle.ts";
import { UserError } from "../shared/errors.ts";
import { findGroup } from "../store/groups.ts";
import { put, type Records } from "../store/records.ts";
import type { RepairDependencies } from "./dependencies.ts";
import {
  episodeOfAlert,
  episodeOfGroup,
  leadingGroups,
  repairOfAlert,
  repairOfJumpedGroup,
  unknownEpisodes,
} from "./problems.ts";
import type { RepairConfig } from "./settings.ts";
import { projectsOf } from "./trackers/trackers.ts";
import { listUndelivered } from "./undelivered.ts";

type Dependencies = Pick<RepairDependencies, "store" | "clock">;

// Routes may run beside the evaluator, so they queue a request for it and answer with what that will lead to.

const currentIdOf = async (records: Records, groupId: string): Promise<string> =>
  currentGroupId(await loadMerges(records), groupId);

/** The repair, with the requests that still wait for the evaluator. A group that was merged without one has the other's. */
export async function findRepair(dependencies: Dependencies, id: string): Promise<Repair | undefined> {
  const { records } = dependencies.store;
  // In this order, a request that is taken up meanwhile is not missed.
  const waiting = await records.list(REPAIR_REQUEST, { idPrefix: `${id}/` });
  const stored =
    (await records.get(REPAIR, id)) ??
    repairOfJumpedGroup(await records.list(REPAIR, { where: { errorClass: INVALID_ARGUMENTS } }), id);
  const repair = waiting.reduceRight((known, request) => afterRequest(known, request, request.at), stored);
  const currentId = repair ? id : await currentIdOf(records, id);
  return currentId === id ? repair : findRepair(dependencies, currentId);
}

async function episodesOfAlert({ store }: Dependencies, alertId: string): Promise<Episode[] | undefined> {
  const alert = await store.records.get(ALERT, alertId);
  if (!alert) return undefined;
  const groups = await unknownEpisodes(store.db, leadingGroups(alert, await loadMerges(store.records)), true);
  if (groups.length > 0) return groups;
  const known = repairOfAlert(await store.records.list(REPAIR), alert);
  const episode = episodeOfAlert(alert);
  return [known ? { ...episode, problem: { ...episode.problem, id: known.id } } : episode];
}

/** A repair, or the one that a group or an alert would get. */
export async function repairToDescribe(dependencies: Dependencies, id: string): Promise<Repair> {
  const repair = await findRepair(dependencies, id);
  if (repair) return repair;
  const group = await findGroup(dependencies.store.db, await currentIdOf(dependencies.store.records, id));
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
  const { db, records } = dependencies.store;
  const group = "groupId" in subject ? await findGroup(db, await currentIdOf(records, subject.groupId)) : undefined;
  const episodes = alertId === null ? group && [episodeOfGroup(group)] : await episodesOfAlert(dependencies, alertId);
  if (!episodes) throw new UserError(`There is no such ${alertId === null ? "error group" : "alert"}`, 404);
  const request = { action: "open", origin: "request", at: dependencies.clock(), alertId } as const;
  return Promise.all(
    episodes.map((episode) => queue(dependencies, { ...episode, ...request, text: OPENED_ON_REQUEST })),
  );
}

async function repairToChange(dependencies: Dependencies, id: string): Promise<Repair> {
  const repair = await findRepair(dependencies, id);
  if (!repair) throw new UserError(`No repair has the id "${id}"`, 404);
  const currentId = await currentIdOf(dependencies.store.records, repair.id);
  if (currentId === repair.id) return repair;
  throw new UserError(`Its group was merged into ${currentId}. Use the repair of that one, or split the group.`, 409);
}

function ask(
  dependencies: Dependencies,
  repair: Repair,
  what: Pick<RepairRequest, "action" | "text">,
): Promise<Repair> {
  const episode = { problem: problemSchema.parse(repair), since: repair.since };
  return queue(dependencies, { ...episode, origin: "request", at: dependencies.clock(), alertId: null, ...what });
}

/** For a repair without an issue that can be read, which is otherwise where it is closed. */
export async function closeRepair(dependencies: Dependencies, id: string, as: "fixed" | "declined"): Promise<Repair> {
  const repair = await repairToChange(dependencies, id);
  const issue = await dependencies.store.records.get(ISSUE, repair.id);
  if (issue && !issue.absence) throw new UserError(`This repair has an issue, so close that: ${issue.url}`, 409);
  if (as === "fixed" && repair.verification) return repair;
  const ending =
    as === "fixed"
      ? ({ action: "close", text: "Marked as fixed. Traffic will show whether it is." } as const)
      : ({ action: "decline", text: "Marked as not planned." } as const);
  return ask(dependencies, repair, ending);
}

/** Reopens its issue too. */
export async function reopenRepair(dependencies: Dependencies, id: string): Promise<Repair> {
  const repair = await repairToChange(dependencies, id);
  return repair.state === "open"
    ? repair
    : ask(dependencies, repair, { action: "reopen", text: "Reopened on request." });
}

/** Why no issue can be filed for it on request, if none can. */
export function reasonNotToFile(repair: Repair, config: RepairConfig): string | undefined {
  if (repair.state !== "open") return `This repair is ${repair.state}. Reopen it first.`;
  if (config.repair.dryRun) return "repair.dryRun is on, so no issue is filed.";
  return projectsOf(config, repair).length === 0
    ? "No tracker is set up for this repair, under repair.github or repair.linear."
    : undefined;
}

/** Files its issue whatever the daily cap. */
export async function fileRepair(dependencies: Dependencies & { config: RepairConfig }, id: string): Promise<Repair> {
  const repair = await repairToChange(dependencies, id);
  if (await dependencies.store.records.get(ISSUE, repair.id)) return repair;
  const reason = reasonNotToFile(repair, dependencies.config);
  if (reason) throw new UserError(reason, 409);
  return ask(dependencies, repair, { action: "open", text: OPENED_ON_REQUEST });
}

/** Sends again, now, the issue, the comments and the agent's launch that were not taken. */
export async function retryRepair(dependencies: Dependencies, id: string): Promise<Repair> {
  const { records } = dependencies.store;
  const repair = await findRepair(dependencies, id);
  if (!repair) throw new UserError(`No repair has the id "${id}"`, 404);
  const issue = await records.get(ISSUE, repair.id);
  const undelivered = await listUndelivered(records, [repair], new Map(issue ? [[repair.id, issue]] : []));
  if (undelivered.length === 0) throw new UserError("No delivery of this repair has failed.", 409);
  return ask(dependencies, repair, { action: "retry", text: "" });
}
