import { randomUUID } from "node:crypto";
import { z } from "zod";
import { BY_DECISION } from "../classify/classify.ts";
import { loadRules } from "../classify/load-rules.ts";
import { createClassFinder, noSuchClass } from "../classify/settings.ts";
import { UserError } from "../shared/errors.ts";
import { floorTo, iso, MINUTE_MS } from "../shared/time.ts";
import type { Group } from "../store/groups.ts";
import { correctGroup } from "../store/groups-history.ts";
import {
  classChangeSchema,
  DECISIONS,
  RECLASSIFY_PROGRESS,
  RECLASSIFY_REQUESTS,
  type ReclassifyRequest,
} from "../store/groups-state.ts";
import { put } from "../store/records.ts";
import type { GroupDependencies } from "./dependencies.ts";
import { notStarted } from "./jobs.ts";
import { applyDecision } from "./reclassify.ts";

/** Gives a group a class from now on and in its history. A null class hands it back to the rules. */
export async function decideClass(
  dependencies: GroupDependencies,
  group: Group,
  className: string | null,
  note = "",
): Promise<void> {
  const { store, config } = dependencies;
  const errorClass = className === null ? null : createClassFinder(config)(className);
  if (errorClass === undefined) throw new UserError(noSuchClass(className ?? "", config));
  const earlier = await store.records.get(DECISIONS, group.id);
  if (errorClass === null && !earlier?.errorClass) return;
  if (group.overflow) {
    throw new UserError("This group holds unrelated errors, so one class for all would hide bugs. Write a rule.", 409);
  }
  // The rules take the group back, so a faulty rule file is refused before anything changes.
  if (errorClass === null) loadRules(config);
  const decision = {
    groupId: group.id,
    errorClass,
    classBefore: earlier?.errorClass ? earlier.classBefore : group.errorClass,
    note: dependencies.redact(note),
    decidedAt: dependencies.clock(),
  };
  await store.records.save(put(DECISIONS, decision));
  await dependencies.intake.refresh();
  // Only the evaluator writes totals, and only with the embedded store is this process sure to be it.
  if (store.db.isEmbedded) await applyDecision(store, config, decision);
  else if (errorClass) await correctGroup(store.db, group.id, { errorClass, rule: BY_DECISION });
}

export const reclassificationSchema = z.object({
  id: z.string(),
  requestedAt: z.iso.datetime(),
  dryRun: z.boolean(),
  state: z.enum(["running", "done", "failed"]),
  error: z.string().nullable(),
  examined: z.number().describe("Failed calls looked at so far"),
  changes: z.array(classChangeSchema),
});
export type Reclassification = z.infer<typeof reclassificationSchema>;

/** Asks the evaluator to class the stored failures afresh. One runs at a time. */
export async function requestReclassification(
  dependencies: GroupDependencies,
  from: number,
  dryRun: boolean,
): Promise<Reclassification> {
  const { records } = dependencies.store;
  // A faulty rule file is refused here, before any process is told to read it.
  loadRules(dependencies.config);
  const [last] = await records.list(RECLASSIFY_REQUESTS, { limit: 1 });
  if (last && (await describeRequest(dependencies, last)).state === "running") {
    throw new UserError(`The reclassification that began at ${iso(last.requestedAt)} is still running.`, 409);
  }
  const requestedAt = Math.max(dependencies.clock(), (last?.requestedAt ?? 0) + 1);
  const request = { id: randomUUID(), requestedAt, from: floorTo(from, MINUTE_MS), dryRun };
  await records.save(put(RECLASSIFY_REQUESTS, request));
  await dependencies.intake.refresh();
  return describeRequest(dependencies, request);
}

export async function describeRequest(
  { store }: GroupDependencies,
  request: ReclassifyRequest,
): Promise<Reclassification> {
  const { id, dryRun } = request;
  const { state, error, examined, changes } = (await store.records.get(RECLASSIFY_PROGRESS, id)) ?? notStarted(request);
  return { id, requestedAt: iso(request.requestedAt), dryRun, state, error, examined, changes };
}
