import { type DigestedCall, isSameModel, type Loss, type ReasoningCheck } from "../model/reasoning.ts";
import { digest, type LossKind, type Mark } from "../sdk/exchange/digests.ts";
import { isBoundary } from "../sdk/exchange/marks.ts";
import { compareStep, owedMarks } from "./compare-step.ts";
import { duplicatedReasoning } from "./duplicates.ts";
import type { FactsOf } from "./model-rules.ts";
import { type History, isSameCall, type SessionIndex } from "./session-index.ts";

const NO_TOOLS = digest("[]");
/** A harness that loses all reasoning repeats each loss in every request. The newest are the ones not yet listed. */
const MAX_LOSSES = 8;
const MAX_ANCESTORS = 1000;

type Outcome = Exclude<ReasoningCheck["outcome"], "lost"> | LossKind;

/** When a tool call may have come from several responses, the harness gets the benefit of the doubt. */
const BEST_FIRST: readonly Outcome[] = ["preserved", "none", "unknown", "reordered", "stripped", "altered", "dropped"];

/** A run of the model's own marks in a request. */
interface Run {
  number: number;
  positions: number[];
}

interface ReplayedCall {
  position: number;
  run: Run;
  producers: readonly DigestedCall[];
}

/** Whether the call's request handed back the reasoning that it owed. */
export function checkReasoning(call: DigestedCall, index: SessionIndex, factsOf: FactsOf): ReasoningCheck {
  const { api, prefix, keepsAll, refusal, removal } = call.digests;
  const facts = factsOf(call.model, api, prefix.tools !== NO_TOOLS);
  const history = index.historyOf(call);
  const lastOf = (kind: Mark["kind"]): number => history.marks.findLastIndex((mark) => mark.kind === kind);
  const usedAfter = (keepsAll ?? facts.keepsAll) || facts.owes === "all-turns" ? -1 : lastOf("turn");
  const owedAfter = facts.owes === "all-turns" ? -1 : lastOf("turn");

  const start = facts.owes === "nothing" ? history.marks.length : Math.max(usedAfter, lastOf("compaction"));
  const steps = judgeSteps(call, history, replayedCalls(call, history, start, index), index);
  const owed = steps.filter(({ position }) => position > owedAfter);
  const outcomes = [...owed.map(({ outcome }) => outcome), ...(lastOf("turn") < 0 ? [chainOutcome(call, index)] : [])];

  const damaged = owed.flatMap(({ loss }) => loss ?? []);
  const duplicated = duplicatedReasoning(call, history, index).filter(
    ({ stepId }) => !damaged.some((loss) => loss.stepId === stepId),
  );
  const losses = [...duplicated, ...damaged].slice(-MAX_LOSSES);
  const reported = refusal ?? (removal ? "dropped" : undefined);
  if (reported && losses.length === 0) losses.push({ kind: reported, stepId: "", step: 0 });
  const otherwise = (["unknown", "preserved"] as const).find((outcome) => outcomes.includes(outcome)) ?? "none";
  return {
    outcome: losses.length > 0 ? "lost" : otherwise,
    losses,
    omitsEarlierTurns: steps.some(({ position, loss }) => position <= owedAfter && loss),
  };
}

function replayedCalls(call: DigestedCall, { marks }: History, after: number, index: SessionIndex): ReplayedCall[] {
  const replayed: ReplayedCall[] = [];
  let [run, runs]: [Run | undefined, number] = [undefined, 0];
  for (const [position, mark] of marks.entries()) {
    if (isBoundary(mark.kind)) {
      run = undefined;
      continue;
    }
    run ??= { number: ++runs, positions: [] };
    run.positions.push(position);
    // A reference that is still one names an item that was never reported, which may be a call.
    if (position > after && (mark.kind === "call" || mark.kind === "reference")) {
      replayed.push({ position, run, producers: index.producersOf(mark, call) });
    }
  }
  // An id that one request uses for two calls tells neither apart.
  const isShared = sharedIds(marks);
  return replayed.map((each) => {
    const mark = marks[each.position];
    if (!isShared.has(mark?.id)) return each;
    const isAtPlace = ({ digests }: DigestedCall): boolean => digests.produced.some((own) => own.place === mark?.place);
    return { ...each, producers: each.producers.filter(isAtPlace) };
  });
}

function sharedIds(marks: readonly Mark[]): Set<string | undefined> {
  const [seen, shared] = [new Set<string>(), new Set<string | undefined>()];
  for (const { id } of marks) {
    if (id) (seen.has(id) ? shared : seen).add(id);
  }
  return shared;
}

interface JudgedStep {
  position: number;
  outcome: Outcome;
  loss?: Loss;
}

function judgeSteps(
  call: DigestedCall,
  history: History,
  replayed: readonly ReplayedCall[],
  index: SessionIndex,
): JudgedStep[] {
  // A harness may split a step's parallel calls, each with its result, over several runs.
  const runsOf = new Map<DigestedCall, Set<Run>>();
  for (const { run, producers } of replayed) {
    for (const producer of producers) runsOf.set(producer, (runsOf.get(producer) ?? new Set()).add(run));
  }
  const ranks = new Map<DigestedCall, number>();
  for (const [producer, runs] of runsOf) {
    const span = [...runs].flatMap(({ positions }) => positions);
    ranks.set(producer, BEST_FIRST.indexOf(judgeStep(call, producer, history, span, index)));
  }
  const judged = new Set<DigestedCall>();
  return replayed.flatMap(({ position, run, producers }): JudgedStep | [] => {
    const best = producers.toReversed().sort((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0))[0];
    if (!best) return { position, outcome: "unknown" };
    if (judged.has(best)) return [];
    judged.add(best);
    const outcome = BEST_FIRST[ranks.get(best) ?? 0] ?? "unknown";
    if (outcome === "preserved" || outcome === "none" || outcome === "unknown") return { position, outcome };
    return { position, outcome, loss: { kind: outcome, stepId: best.id, step: history.isWhole ? run.number : 0 } };
  });
}

function judgeStep(
  call: DigestedCall,
  producer: DigestedCall,
  history: History,
  span: readonly number[],
  index: SessionIndex,
): Outcome {
  if (!isUsable(producer, call)) return "none";
  const damage = compareStep({ ...history, producer, span }, index);
  if (!damage) return "preserved";
  // The step may begin in the part of the history that is not known.
  const first = producer.digests.produced.find(({ kind }) => kind === "call");
  const hasFirst = span.some((position) => first && isSameCall(first, history.marks[position] ?? first));
  if (!history.isWhole && (span[0] === 0 || !hasFirst)) return "unknown";
  return heldByProvider(call, producer, index) ?? damage;
}

function isUsable(producer: DigestedCall, call: DigestedCall): boolean {
  return producer.digests.api === call.digests.api && isSameModel(producer, call) && owedMarks(producer).length > 0;
}

/** Undefined when the provider is known not to hold the step for this request. */
function heldByProvider(call: DigestedCall, producer: DigestedCall, index: SessionIndex): Outcome | undefined {
  const { conversation } = call.digests;
  if (conversation) return producer.digests.conversation === conversation ? "preserved" : "unknown";
  let ancestor = call;
  for (let depth = 0; ancestor.digests.previousResponse; depth++) {
    const [parent] = index.find("response", ancestor.digests.previousResponse);
    if (parent === producer) return "preserved";
    if (!parent || depth > MAX_ANCESTORS) return "unknown";
    ancestor = parent;
  }
  // A step older than the chain may have been in the input of the chain's first request.
  return ancestor !== call && producer.time < ancestor.time ? "unknown" : undefined;
}

/** A request that goes on from a stored response or conversation leaves the last step with the provider. */
function chainOutcome(call: DigestedCall, index: SessionIndex): Outcome {
  const { previousResponse, conversation } = call.digests;
  if (!previousResponse && !conversation) return "none";
  const parent = previousResponse
    ? index.find("response", previousResponse)[0]
    : index.find("conversation", conversation).findLast(({ time }) => time < call.time);
  if (!parent) return "unknown";
  return isUsable(parent, call) ? "preserved" : "none";
}
