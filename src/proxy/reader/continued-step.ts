import { isRandomId } from "../../model/imported-id.ts";
import type { ReadRequest } from "../../sdk/exchange/reduce.ts";
import { idOf, type Results, type Run } from "./history.ts";
import {
  answerIn,
  type Call,
  type CallPart,
  type CallTraits,
  callTraitsOf,
  isCall,
  type ResultPart,
  type Step,
  type Traits,
  traitsOf,
} from "./step.ts";
import { callKey, keysOf, responseKey } from "./step-memory.ts";

export interface Conversation extends ReadRequest {
  runs: Run[];
  results: Results;
  /** A header or the client names the session, so every step that can be found belongs to it. */
  isNamed: boolean;
  find(keys: readonly string[]): Step[];
}

export interface Continuation {
  step: Step;
  /** The results that the request holds for the step's calls, whether or not they have been counted. */
  answers: Map<Call, ResultPart>;
}

/** The latest response that the request goes on from, of those that the proxy saw. */
export function continuedStep(conversation: Conversation): Continuation | undefined {
  const { runs, prefix } = conversation;
  // A harness may add a step of its own after the model's, such as a note that the user interrupted it.
  for (let back = 1; back <= prefix.earlier.length; back++) {
    const found = bestMatch(conversation, runs.length - back, prefix.earlier.at(-back));
    if (found) return found;
  }
  return heldByProvider(conversation);
}

function heldByProvider({ prompt, results, isNamed, find }: Conversation): Continuation | undefined {
  const ids = results.alone.flatMap((result) => idOf(result) ?? []).filter((id) => isNamed || isRandomId(id));
  const [chained] = prompt.previousResponse ? find([responseKey(prompt.previousResponse)]).slice(-1) : [];
  const step = chained ?? find(ids.slice(-1).map(callKey)).at(-1);
  return step && { step, answers: answersById(step.calls, results) };
}

function answersById(calls: readonly Call[], { alone }: Results): Map<Call, ResultPart> {
  const byId = new Map(alone.map((result) => [idOf(result), result]));
  return new Map(
    calls.flatMap((call) => {
      const result = call.id && byId.get(call.id);
      return result ? [[call, result]] : [];
    }),
  );
}

function bestMatch(
  conversation: Conversation,
  position: number,
  history: string | undefined,
): Continuation | undefined {
  const traits = traitsOf(conversation.runs[position] ?? []);
  const sent = sentCalls(conversation.runs, position);
  const isLastRun = position === conversation.runs.length - 1;
  function bestOf(keys: readonly string[]): Match | undefined {
    let best: Match | undefined;
    for (const step of conversation.find(keys)) {
      const pairs = pairCalls(step, sent, traits);
      // After a restart, each request meets every other conversation's like call here, and none of them fits.
      if (pairs.size === 0 && step.calls.length > 0 && !isMarkedAs(step, traits)) continue;
      const answers = answersById(step.calls, conversation.results);
      for (const [call, { part }] of pairs) {
        const result = conversation.results.ofCall.get(part);
        if (result) answers.set(call, result);
      }
      const evidence = weigh({ step, answers }, pairs, traits, history, conversation);
      const rank = rankOf(evidence, isLastRun);
      // Of equals the latest wins, since an earlier one was most likely given up and tried again.
      if (rank !== undefined && rank >= (best?.rank ?? 0)) best = { step, answers, evidence, rank };
    }
    return best;
  }
  const { rare, common } = keysOf(traits, history);
  const likely = bestOf(rare);
  return likely?.evidence.isProven || likely?.evidence.sameContent ? likely : bestOf([...rare, ...common]);
}

interface Match extends Continuation {
  evidence: Evidence;
  rank: number;
}

interface SentCall extends CallTraits {
  part: CallPart;
  isInRun: boolean;
}

/** The calls of this run and of those before it, latest first. Each is digested only when it is reached. */
function sentCalls(runs: readonly Run[], position: number): (index: number) => SentCall | undefined {
  const parts = runs
    .slice(0, position + 1)
    .flat()
    .filter(isCall)
    .reverse();
  const inRun = runs[position]?.filter(isCall).length ?? 0;
  const calls: SentCall[] = [];
  return (index) => {
    const part = inRun > 0 ? parts[index] : undefined;
    if (part) calls[index] ??= { ...callTraitsOf(part), part, isInRun: index < inRun };
    return calls[index];
  };
}

/** A harness may split parallel calls, each with its result, over several runs, so the pairing can reach back. */
function pairCalls(step: Step, sent: (index: number) => SentCall | undefined, traits: Traits): Map<Call, SentCall> {
  const pairs = new Map<Call, SentCall>();
  const isSignedAlike = traits.isSigned && traits.reasoning === step.reasoning;
  for (let index = 0; pairs.size < step.calls.length; index++) {
    const other = sent(index);
    if (!other) break;
    const free = step.calls.filter((call) => !pairs.has(call) && call.tool === other.tool);
    const isSure = (call: Call): boolean => call.id === other.id && (call.input === other.input || isUnique(call.id));
    const call =
      free.findLast(isSure) ??
      free.findLast((own) => own.input === other.input && (isSignedAlike || mayBeSameId(own, other))) ??
      // A harness may correct the arguments.
      free.findLast((own) => other.isInRun && (isSignedAlike || (own.id !== undefined && own.id === other.id)));
    if (call) pairs.set(call, other);
    else if (!other.isInRun) break;
  }
  return pairs;
}

const isUnique = (id: string | undefined): boolean => id !== undefined && isRandomId(id);

/** Clients make up an id where the model gave none, and add to or clean up one that it gave. */
const mayBeSameId = ({ plainId: a }: CallTraits, { plainId: b }: CallTraits): boolean => a.includes(b) || b.includes(a);

/** Whether the run bears a signature or an item's id that only this step has. */
const isMarkedAs = (step: Step, { isSigned, reasoning, items }: Traits): boolean =>
  (isSigned && step.reasoning === reasoning) || step.items.some((item) => items.includes(item));

/** What speaks for a run being this step. */
interface Evidence {
  /** An id or a signature that no other response has. */
  isProven: boolean;
  hasCalls: boolean;
  sameContent: boolean;
  /** Neither contradicts the other: they have a call in common, or the step has none. */
  fits: boolean;
  sameReasoning: boolean;
  sameHistory: boolean;
  /** The same first messages, or the same named session. */
  sameConversation: boolean;
  /** These very results have come before, so the request is a retry or a fork. */
  isRepeat: boolean;
  isWaiting: boolean;
}

function weigh(
  { step, answers }: Continuation,
  pairs: ReadonlyMap<Call, SentCall>,
  traits: Traits,
  history: string | undefined,
  { prefix, isNamed }: Conversation,
): Evidence {
  const [sameReasoning, sameHistory] = [step.reasoning === traits.reasoning, step.prefix.history === history];
  const hasCalls = step.calls.length > 0;
  return {
    isProven: isMarkedAs(step, traits) || [...pairs].some(([call, sent]) => call.id === sent.id && isUnique(call.id)),
    hasCalls,
    sameContent: hasCalls ? [...pairs].some(([call, sent]) => call.input === sent.input) : step.text === traits.text,
    fits: !hasCalls || pairs.size > 0,
    sameReasoning,
    sameHistory,
    sameConversation: isNamed || step.prefix.opening === prefix.opening,
    isRepeat:
      sameHistory && answers.size > 0 && [...answers].every(([call, result]) => call.answer === answerIn(result)),
    isWaiting: !step.isContinued || [...answers.keys()].some((call) => call.answer === undefined),
  };
}

/** Higher is likelier. Undefined when the run cannot be taken for the step. */
function rankOf(evidence: Evidence, isLastRun: boolean): number | undefined {
  const { isProven, hasCalls, sameContent, fits, sameReasoning, sameHistory, sameConversation, isRepeat, isWaiting } =
    evidence;
  // Another conversation can start alike and make the same call. Taken for this one, its reasoning would look lost.
  const isFree = sameReasoning || isWaiting || isRepeat;
  // A harness that trims or edits its history leaves only the content to go by.
  const isPlaced = sameHistory || (sameContent && (sameConversation || (isLastRun && isWaiting && hasCalls)));
  if (!isProven && !(fits && isFree && isPlaced)) return undefined;
  const byWeight = [
    isProven,
    sameContent,
    sameReasoning,
    sameHistory,
    sameConversation,
    isRepeat && sameReasoning,
    isWaiting,
  ];
  return byWeight.reduce((rank, holds) => 2 * rank + Number(holds), 0);
}

/** Results of earlier steps that come late, as from a tool that ran in the background. Only a unique id can tell. */
export function lateAnswers({ results, find }: Conversation, sessionId: string): Continuation[] {
  return [...results.ofCall.values(), ...results.alone].flatMap((result) => {
    const id = idOf(result);
    if (!id || !isRandomId(id)) return [];
    const steps = find([callKey(id)]).filter((step) => step.session.id === sessionId);
    const calls = steps.map((step) => step.calls.find((call) => call.id === id));
    const [step, call] = [steps.at(-1), calls.at(-1)];
    // A cache in front of the provider answers a retry with the same ids.
    if (!step || !call || calls.some((each) => each?.answer !== undefined)) return [];
    return { step, answers: new Map([[call, result]]) };
  });
}
