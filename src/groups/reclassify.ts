import { setImmediate } from "node:timers/promises";
import { BY_DECISION, type Classification, classify, type Rule } from "../classify/classify.ts";
import { loadRules } from "../classify/load-rules.ts";
import { readError } from "../classify/read-error.ts";
import type { ClassifySettings } from "../classify/settings.ts";
import { createClassFinder } from "../classify/settings.ts";
import { ALL_TIME } from "../shared/time.ts";
import type { Filter } from "../store/filter.ts";
import {
  correctGroup,
  correctTexts,
  type FailureText,
  listFailureTexts,
  listSealedGroups,
  moveSealedTotals,
  nextFailureRange,
} from "../store/groups-history.ts";
import type { ClassChange, Decision } from "../store/groups-state.ts";
import type { Store } from "../store/store.ts";
import { loadDecidedClasses } from "./decisions.ts";

/** With at most 12 kB of text each, this many fit in memory with ease. */
const FAILURES_PER_STEP = 5000;
/** Intake shards the thread, and gets its turn after this many. */
const TEXTS_PER_TURN = 200;

type Classifier = (text: FailureText) => Classification;

/** Gives a stored failure the class that intake would give it now. */
export async function createClassifier(
  store: Store,
  config: ClassifySettings,
  rules: readonly Rule[],
): Promise<Classifier> {
  const [decided, findClass] = [await loadDecidedClasses(store.records), createClassFinder(config)];
  return (text) => {
    const errorClass = decided.get(text.groupId);
    return errorClass
      ? { errorClass, rule: BY_DECISION }
      : classify(rules, readError(text), findClass(text.declaredClass));
  };
}

export interface Step {
  doneUpTo: number;
  examined: number;
  changes: ClassChange[];
}

/** Corrects the first few thousand failures of the range. Undefined when it has none. It is safe to repeat. */
export async function reclassifyStep(
  { db }: Store,
  classifier: Classifier,
  filter: Filter,
  dryRun = false,
): Promise<Step | undefined> {
  const range = await nextFailureRange(db, filter, FAILURES_PER_STEP);
  if (!range) return undefined;
  const step: Step = { doneUpTo: range.to, examined: 0, changes: [] };
  const corrections = new Map<string, { classification: Classification; digests: string[] }>();
  for (let shard = 0; shard < range.shards; shard++) {
    for (const [index, text] of (await listFailureTexts(db, range, shard)).entries()) {
      if (index % TEXTS_PER_TURN === 0) await setImmediate();
      const classification = classifier(text);
      step.examined += text.calls;
      if (classification.errorClass === text.errorClass && classification.rule === text.rule) continue;
      const key = `${classification.errorClass} ${classification.rule}`;
      const correction = corrections.get(key) ?? { classification, digests: [] };
      corrections.set(key, correction);
      correction.digests.push(text.digest);
      if (classification.errorClass === text.errorClass) continue;
      step.changes.push({
        from: text.errorClass,
        to: classification.errorClass,
        rule: classification.rule,
        calls: text.calls,
      });
    }
  }
  if (!dryRun)
    for (const { classification, digests } of corrections.values())
      await correctTexts(db, range, classification, digests);
  return step;
}

/** One entry for each pair of classes and rule, the largest first. */
export function sumChanges(changes: readonly ClassChange[]): ClassChange[] {
  const sums = new Map<string, ClassChange>();
  for (const change of changes) {
    const key = `${change.from} ${change.to} ${change.rule}`;
    sums.set(key, { ...change, calls: change.calls + (sums.get(key)?.calls ?? 0) });
  }
  return [...sums.values()].sort((a, b) => b.calls - a.calls);
}

/** Totals whose calls have expired have no text left to classify. They follow their group, if all of it made one move. */
export async function moveSealedAlong(store: Store, filter: Filter, changes: readonly ClassChange[]): Promise<void> {
  if (changes.length === 0) return;
  const groups = await listSealedGroups(store, filter);
  for (const errorClass of new Set(changes.map(({ to }) => to))) {
    const left = new Set(changes.filter(({ to }) => to === errorClass).map(({ from }) => from));
    const moved = groups.filter(
      ({ stored, sealed }) =>
        stored.length === 1 &&
        stored[0] === errorClass &&
        sealed.some((name) => left.has(name)) &&
        sealed.every((name) => left.has(name) || name === errorClass),
    );
    await moveSealedTotals(
      store,
      moved.map(({ groupId }) => groupId),
      errorClass,
    );
  }
}

export async function reclassifyGroup(store: Store, config: ClassifySettings, groupId: string): Promise<void> {
  const classifier = await createClassifier(store, config, loadRules(config));
  await store.rollups.refresh();
  let from: number | undefined = ALL_TIME.from;
  while (from !== undefined) from = (await reclassifyStep(store, classifier, { ...ALL_TIME, from, groupId }))?.doneUpTo;
}

/** Makes a group's stored calls and totals agree with a decision, or with the rules once it is withdrawn. */
export async function applyDecision(store: Store, config: ClassifySettings, decision: Decision): Promise<void> {
  const { groupId, errorClass } = decision;
  if (errorClass) await correctGroup(store.db, groupId, { errorClass, rule: BY_DECISION });
  else await reclassifyGroup(store, config, groupId);
  await store.rollups.refresh();

  const [group] = await listSealedGroups(store, { ...ALL_TIME, groupId });
  if (!group) return;
  const wanted = errorClass ?? (group.stored.length === 1 ? group.stored[0] : undefined) ?? decision.classBefore;
  if (group.sealed.some((name) => name !== wanted)) await moveSealedTotals(store, [groupId], wanted);
}
