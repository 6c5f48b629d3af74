import { loadRules } from "../classify/load-rules.ts";
import { UserError } from "../shared/errors.ts";
import type { Job } from "../shared/job.ts";
import { ALL_TIME, SECOND_MS } from "../shared/time.ts";
import {
  DECISIONS,
  MARKS,
  RECLASSIFY_PROGRESS,
  RECLASSIFY_REQUESTS,
  type ReclassifyProgress,
  type ReclassifyRequest,
} from "../store/groups-state.ts";
import { put } from "../store/records.ts";
import { HEARD_BY_ALL_MS } from "./decisions.ts";
import type { GroupDependencies } from "./dependencies.ts";
import { applyDecision, createClassifier, moveSealedAlong, reclassifyStep, sumChanges } from "./reclassify.ts";

/** A long reclassification goes on in the next run, so that it holds up no shutdown. */
const STEPS_PER_RUN = 20;

export function groupJobs(dependencies: GroupDependencies): Job[] {
  return [
    { name: "apply-decisions", everyMs: 10 * SECOND_MS, run: () => applyNewDecisions(dependencies) },
    { name: "reclassify", everyMs: 3 * SECOND_MS, run: () => continueReclassifying(dependencies) },
  ];
}

/** The route has made a start. This catches what was still on its way then, and what a crash left undone. */
async function applyNewDecisions({ store, config, completeUpTo }: GroupDependencies): Promise<void> {
  const from = (await store.records.get(MARKS, "decisionsAppliedUpTo"))?.value ?? 0;
  const to = Math.floor(await completeUpTo()) - HEARD_BY_ALL_MS;
  if (to <= from) return;
  const decisions = await store.records.list(DECISIONS, { from, to });
  if (decisions.length === 0) return;
  for (const decision of decisions) await applyDecision(store, config, decision);
  await store.records.save(put(MARKS, { name: "decisionsAppliedUpTo", value: to }));
}

async function continueReclassifying(dependencies: GroupDependencies): Promise<void> {
  const { records, db } = dependencies.store;
  const [request] = await records.list(RECLASSIFY_REQUESTS, { limit: 1 });
  if (!request) return;
  const progress = (await records.get(RECLASSIFY_PROGRESS, request.id)) ?? notStarted(request);
  if (progress.state !== "running") return;
  const mustWait = !db.isEmbedded && !request.dryRun;
  if (mustWait && (await dependencies.completeUpTo()) < request.requestedAt + HEARD_BY_ALL_MS) return;
  const next = await advance(dependencies, request, progress).catch((error: unknown): ReclassifyProgress => {
    if (!(error instanceof UserError)) throw error;
    return { ...progress, state: "failed", error: error.message };
  });
  await records.save(put(RECLASSIFY_PROGRESS, next));
}

export function notStarted({ id, from }: ReclassifyRequest): ReclassifyProgress {
  return { id, doneUpTo: from, examined: 0, changes: [], state: "running", error: null };
}

async function advance(
  { store, config }: GroupDependencies,
  { from, dryRun }: ReclassifyRequest,
  start: ReclassifyProgress,
): Promise<ReclassifyProgress> {
  const rules = loadRules(config);
  const progress = { ...start };
  await store.rollups.refresh();
  for (let steps = 0; steps < STEPS_PER_RUN; steps++) {
    const classifier = await createClassifier(store, config, rules);
    const step = await reclassifyStep(store, classifier, { ...ALL_TIME, from: progress.doneUpTo }, dryRun);
    if (!step) {
      await store.rollups.refresh();
      if (!dryRun) await moveSealedAlong(store, { ...ALL_TIME, from }, progress.changes);
      return { ...progress, state: "done" };
    }
    progress.doneUpTo = step.doneUpTo;
    progress.examined += step.examined;
    progress.changes = sumChanges([...progress.changes, ...step.changes]);
  }
  return progress;
}
