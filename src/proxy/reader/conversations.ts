import { randomUUID } from "node:crypto";
import { argumentsJson } from "../../sdk/arguments.ts";
import { digest } from "../../sdk/exchange/digests.ts";
import { asText } from "../../sdk/exchange/json.ts";
import type { ReadRequest, ReadResponse } from "../../sdk/exchange/reduce.ts";
import { type Continuation, type Conversation, continuedStep, lateAnswers } from "./continued-step.ts";
import { Delegations } from "./delegations.ts";
import { resultsIn, runsIn } from "./history.ts";
import { type Caller, childId, type SessionIds } from "./identify.ts";
import {
  answerIn,
  type Call,
  type CallPart,
  callTraitsOf,
  isCall,
  type ResultPart,
  type Step,
  traitsOf,
} from "./step.ts";
import { historyKey, StepMemory } from "./step-memory.ts";

/** A call whose result has come for the first time. */
export interface FinishedCall {
  step: Step;
  tool: string;
  /** As JSON. */
  arguments: string | undefined;
  result: ResultPart;
}

export interface Placement {
  session: SessionIds;
  /** In the order of the request. */
  finished: FinishedCall[];
  /** New results whose calls the proxy did not see. */
  unmatchedResults: number;
  remember(response: ReadResponse): void;
}

/**
 * Follows conversations from each response to the request that goes on from it. A result counts only against a call
 * that passed through here and has had no result yet, so no repeat of a history can count, even after a restart.
 */
export class Conversations {
  readonly #steps: StepMemory;
  readonly #delegations = new Delegations();

  constructor(steps = new StepMemory()) {
    this.#steps = steps;
  }

  place(request: ReadRequest, caller: Caller): Placement {
    const { session: named, fields } = caller;
    // A fork copies its parent's open calls with results that it makes up, so named sessions see only their own.
    const scope = digest(JSON.stringify([named?.id, fields.service, fields.environment, fields.userId]));
    const { history } = request.prompt;
    const find = (keys: readonly string[]): Step[] => this.#steps.find(scope, keys);
    const conversation = {
      ...request,
      runs: runsIn(history),
      results: resultsIn(history),
      isNamed: Boolean(named),
      find,
    };
    const continued = continuedStep(conversation);
    const namesAll = named !== undefined && !caller.hidesSubagents;
    const session = namesAll ? named : (continued?.step.session ?? this.#firstSession(conversation, named));
    const aside = { id: childId(session.id, "aside"), parentSessionId: session.parentSessionId ?? session.id };
    if (caller.isAside) return { session: aside, finished: [], unmatchedResults: 0, remember: () => undefined };

    const finished = continued ? this.#finish(continued) : [];
    finished.push(...lateAnswers(conversation, session.id).flatMap((late) => this.#finish(late)));
    finished.sort((a, b) => history.indexOf(a.result) - history.indexOf(b.result));
    const known = new Set([...(continued?.answers.values() ?? []), ...finished.map(({ result }) => result)]);
    const unmatchedResults = conversation.results.latest.filter((result) => !known.has(result)).length;
    if (continued && isAside(request, continued.step))
      return { session: aside, finished, unmatchedResults, remember: () => undefined };
    if (continued) continued.step.isContinued = true;
    const remember = (response: ReadResponse): void => {
      const step = stepOf(session, request, response);
      this.#steps.add(scope, step);
      if (!namesAll) this.#delegations.add(step, named?.id);
    };
    return { session, finished, unmatchedResults, remember };
  }

  #finish({ step, answers }: Continuation): FinishedCall[] {
    return [...answers].flatMap(([call, result]) => {
      if (call.answer !== undefined) return [];
      const finished = { step, tool: call.tool, arguments: call.arguments, result };
      Object.assign(call, { answer: answerIn(result), arguments: undefined });
      this.#delegations.remove(call);
      return finished;
    });
  }

  /** For a request that goes on from no known step. Two users can open with the same words, so those name no session. */
  #firstSession(conversation: Conversation, named: SessionIds | undefined): SessionIds {
    const tries = conversation.find([historyKey(conversation.prefix.history)]);
    const failed = tries.findLast(({ isEmpty, isContinued }) => isEmpty && !isContinued);
    if (failed) {
      failed.isContinued = true;
      return failed.session;
    }
    const parent =
      conversation.runs.length === 0 ? this.#delegations.parentOf(conversation, named?.id)?.session : undefined;
    if (named && !parent) return named;
    return { id: randomUUID(), parentSessionId: parent?.parentSessionId ?? parent?.id };
  }
}

/**
 * A title, a summary or a check of progress shows the model its history under other instructions and with no tools.
 * It owes no reasoning and shares no cache, so it is kept in a session beside the conversation.
 */
function isAside({ prompt, prefix }: ReadRequest, continued: Step): boolean {
  return (
    prompt.tools.length === 0 &&
    continued.hadTools &&
    prefix.system !== continued.prefix.system &&
    !prompt.previousResponse
  );
}

function stepOf(session: SessionIds, { asked, prompt, prefix }: ReadRequest, { response, reply }: ReadResponse): Step {
  const output = reply.output ?? [];
  const { history, opening, system, toolSet } = prefix;
  // A call that the provider ran has its result beside it, and counts from the response.
  const { ofCall } = resultsIn(output);
  function callOf(part: CallPart): Call {
    const result = ofCall.get(part);
    if (result) return { ...callTraitsOf(part), arguments: undefined, answer: answerIn(result) };
    return { ...callTraitsOf(part), arguments: argumentsJson(part.arguments) };
  }
  return {
    ...traitsOf(output),
    calls: output.filter(isCall).map(callOf),
    session,
    model: asked ?? reply.model,
    responseId: prompt.stored === undefined ? undefined : asText(response.id),
    prefix: { history, opening, system, toolSet },
    hadTools: prompt.tools.length > 0,
    isEmpty: output.length === 0,
    isContinued: false,
  };
}
