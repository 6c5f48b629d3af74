import { ALERT } from "../model/alert.ts";
import type { Runtime } from "../service/runtime.ts";
import { UserError } from "../shared/errors.ts";
import { findGroup } from "../store/groups.ts";
import { put } from "../store/records.ts";
import { afterRequest, newRepair, OPENED_ON_REQUEST } from "./lifecycle.ts";
import { leadingGroupIds, repairOfAlert, type Spell, spellOfAlert, spellOfGroup, unknownSpells } from "./problems.ts";
import { ISSUE, problemSchema, REPAIR, REPAIR_REQUEST, type Repair, type RepairRequest } from "./records.ts";

// Routes may run beside the evaluator, so they queue a request for it and answer with what that will lead to.

/** The repair, with the requests that still wait for the evaluator. */
export async function findRepair({ store: { records } }: Runtime, id: string): Promise<Repair | undefined> {
  // In this order, a request that is taken up meanwhile is not missed.
  const waiting = await records.list(REPAIR_REQUEST, { idPrefix: `${id}/` });
  const stored = await records.get(REPAIR, id);
  return waiting.reduceRight((repair, request) => afterRequest(repair, request, request.at), stored);
}

async function spellsOfAlert({ store }: Runtime, alertId: string): Promise<Spell[] | undefined> {
  const alert = await store.records.get(ALERT, alertId);
  if (!alert) return undefined;
  const groups = await unknownSpells(store.db, leadingGroupIds(alert));
  if (groups.length > 0) return groups;
  const known = repairOfAlert(await store.records.list(REPAIR), alert);
  const spell = spellOfAlert(alert);
  return [known ? { ...spell, problem: { ...spell.problem, id: known.id } } : spell];
}

/** A repair, or the one that a group or an alert would get. */
export async function repairToDescribe(runtime: Runtime, id: string): Promise<Repair> {
  const repair = await findRepair(runtime, id);
  if (repair) return repair;
  const group = await findGroup(runtime.store.db, id);
  const [spell] = group ? [spellOfGroup(group)] : ((await spellsOfAlert(runtime, id)) ?? []);
  if (!spell) throw new UserError(`No repair, error group or alert has the id "${id}"`, 404);
  const unsaved = { ...newRepair(spell, "request", "", runtime.clock()), alertIds: group ? [] : [id] };
  return (await findRepair(runtime, spell.problem.id)) ?? unsaved;
}

async function queue(runtime: Runtime, request: RepairRequest): Promise<Repair> {
  const before = await findRepair(runtime, request.problem.id);
  await runtime.store.records.save(put(REPAIR_REQUEST, request));
  return afterRequest(before, request, request.at);
}

export async function requestRepairs(
  runtime: Runtime,
  subject: { groupId: string } | { alertId: string },
): Promise<Repair[]> {
  const alertId = "alertId" in subject ? subject.alertId : null;
  const group = "groupId" in subject ? await findGroup(runtime.store.db, subject.groupId) : undefined;
  if (group?.overflow) throw new UserError("This group holds unrelated errors, so no one repair fits it", 409);
  const spells = alertId === null ? group && [spellOfGroup(group)] : await spellsOfAlert(runtime, alertId);
  if (!spells) throw new UserError(`There is no such ${alertId === null ? "error group" : "alert"}`, 404);
  const order = {
    action: "open",
    origin: "request",
    at: runtime.clock(),
    alertId,
    text: OPENED_ON_REQUEST,
  } as const;
  return Promise.all(spells.map((spell) => queue(runtime, { ...spell, ...order })));
}

/** For a repair without an issue, which is otherwise where it is closed. */
export async function closeRepair(runtime: Runtime, id: string, as: "fixed" | "declined"): Promise<Repair> {
  const repair = await findRepair(runtime, id);
  if (!repair) throw new UserError(`No repair has the id "${id}"`, 404);
  const issue = await runtime.store.records.get(ISSUE, id);
  if (issue) throw new UserError(`This repair has an issue, so close that: ${issue.url}`, 409);
  if (as === "fixed" && repair.verification) return repair;
  const ending =
    as === "fixed"
      ? ({ action: "close", text: "Marked as fixed. Traffic will show whether it is." } as const)
      : ({ action: "decline", text: "Marked as not planned." } as const);
  return queue(runtime, {
    problem: problemSchema.parse(repair),
    since: repair.since,
    origin: "request",
    at: runtime.clock(),
    alertId: null,
    ...ending,
  });
}
