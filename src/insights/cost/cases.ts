import type { Outcome, UnknownReason } from "../../model/cost.ts";
import { type Group, groupBy, sumOf } from "../../shared/group-by.ts";
import type { SessionCall, SessionRecord } from "../../store/insights/session-events.ts";
import { MIN_REPEATS } from "../../store/stuck-sessions.ts";
import { type Horizon, IDLE_MS, MIN_MODEL_MS, type Step, type Turn, turnsOf } from "./turns.ts";

/** Room to read a file or fix a cause first. A call of the tool after more responses than this is other work. */
const MAX_STEPS_TO_RETRY = 5;

interface Effort {
  calls: number;
  durationMs: number | null;
  tokens: number | null;
}

export interface KnownCase extends Effort {
  outcome: Outcome;
  failedTries: number;
  /** The tool whose call worked in the end. */
  workedWith: string | undefined;
  isStuck: boolean;
  isUnfinished: boolean;
}

/** A failure with its failed retries, and what came of it. */
export type Case = { session: number; groupId: string; failures: number } & (KnownCase | { reason: UnknownReason });

/** Each program that a shell runs counts as a tool of its own. */
const toolOf = ({ tool, program }: SessionCall): string => (program ? `${tool} (${program})` : tool);
const hasFailed = ({ errorClass }: SessionCall): boolean => errorClass !== "";

interface Trail {
  /** The failed calls of each try, beginning with the first. */
  tries: SessionCall[][];
  lastTry: number;
  worked?: { step: number; call: SessionCall };
  /** The step in which the tool both failed and worked. */
  mixed?: Step;
  /** Whatever comes later cannot change it. */
  isSettled: boolean;
}

function follow(steps: readonly Step[], first: number, failures: Group<SessionCall>): Trail {
  const [failure] = failures;
  const trail: Trail = { tries: [failures], lastTry: first, isSettled: true };
  for (let index = first + 1; index < steps.length; index++) {
    const step = steps[index] as Step;
    const own = step.calls.filter((call) => toolOf(call) === toolOf(failure));
    const [failed, passed] = [own.filter(hasFailed), own.find((call) => !hasFailed(call))];
    const isRepeat = failed.some(({ attempt }) => trail.tries.at(-1)?.some((call) => call.attempt === attempt));
    if (passed && failed.length === 0) return { ...trail, worked: { step: index, call: passed } };
    if (passed && !isRepeat) return { ...trail, mixed: step };
    if (failed.length > 0) {
      trail.tries.push(failed);
      trail.lastTry = index;
      delete trail.worked;
      continue;
    }
    const others = step.calls.filter((call) => !hasFailed(call));
    // Another way of editing takes an edit's place for certain, where a read may only prepare the retry.
    const edit = others.find(({ isEdit }) => isEdit && failure.isEdit);
    if (edit) return { ...trail, worked: { step: index, call: edit } };
    if (others[0]) trail.worked ??= { step: index, call: others[0] };
    if (trail.worked && index - trail.lastTry >= MAX_STEPS_TO_RETRY) return trail;
  }
  return { ...trail, isSettled: false };
}

const hasNoOrder = ({ isNamed, calls }: Step, call: SessionCall): boolean =>
  !isNamed && calls.some((other) => other !== call && other.time === call.time);

const isOpen = ({ ending }: Turn): boolean => ending === "still_running" || ending === "too_long";

function whyUnknown(session: SessionRecord, turn: Turn, first: number, trail: Trail): UnknownReason | undefined {
  const [step, failure] = [turn.steps[first] as Step, trail.tries[0]?.[0] as SessionCall];
  if (!session.hasId) return "no_session";
  if (hasNoOrder(step, failure)) return "same_time";
  if (trail.tries.length > 1) return undefined;
  const { mixed } = trail;
  if (mixed) return mixed.calls.some((call) => hasNoOrder(mixed, call)) ? "same_time" : "parallel";
  if (trail.isSettled) return undefined;
  if (turn.ending === "still_running" || turn.ending === "too_long") return turn.ending;
  if (trail.worked) return undefined;

  // Nothing worked afterwards, which is giving up only if the agent had its chance and all of it was seen.
  const isLast = step === turn.steps.at(-1);
  const wasStopped = isLast && turn.closing.length === 0 && failure.errorClass === "UserAborted";
  if (turn.ending === "interrupted" || wasStopped) return "interrupted";
  // Only an answer shows that the turn was over before a subagent began.
  const lastAsked = turn.closing.at(-1)?.toolsCalled;
  const until = turn.end + (lastAsked?.length === 0 ? 0 : IDLE_MS);
  if (session.isSubagent || session.subagents.some(({ from }) => step.end <= from && from <= until)) return "subagent";
  if (lastAsked?.length) return "interrupted";
  const hasCallsAfter = step.calls.some((call) => call.time > failure.time);
  return !step.isNamed && hasCallsAfter ? "parallel" : undefined;
}

/** From the failure to the step `last` or, without one, to the end of the turn. */
function effortOf(session: SessionRecord, turn: Turn, first: number, failure: SessionCall, last?: number): Effort {
  const failed = turn.steps[first] as Step;
  const steps = turn.steps.slice(first + 1, last === undefined ? undefined : last + 1);
  const requests = [...steps.flatMap((step) => step.requests), ...(last === undefined ? turn.closing : [])];
  const end = last === undefined ? turn.end : Math.max(failed.end, ...steps.map((step) => step.end));
  const subagents = session.subagents.filter(({ from }) => failed.end <= from && from <= end);
  const used = [...requests, ...subagents].map(({ tokens }) => tokens);
  const hasTokens =
    requests.length > 0 &&
    !used.includes(null) &&
    steps.every((step) => step.requests.length > 0) &&
    subagents.every(({ to }) => to <= end + MIN_MODEL_MS);
  // A file without times has its events set a millisecond apart.
  const responses = Math.max(steps.length, requests.length);
  const hasTime = responses > 0 ? end - failed.end >= responses * MIN_MODEL_MS : failure.durationMs !== null;
  return {
    calls: sumOf(steps, ({ calls }) => calls.length) + sumOf(subagents, ({ calls }) => calls),
    durationMs: hasTime ? Math.round(end - failed.start) : null,
    tokens: hasTokens ? sumOf(used, (tokens) => tokens ?? 0) : null,
  };
}

function hasStuckRun(failed: readonly SessionCall[]): boolean {
  let repeats = 0;
  return failed.some(({ attempt }, index) => {
    repeats = attempt === failed[index - 1]?.attempt ? repeats + 1 : 1;
    return repeats >= MIN_REPEATS;
  });
}

function knownCase(session: SessionRecord, turn: Turn, first: number, trail: Trail): KnownCase {
  const { tries, worked, mixed, lastTry, isSettled } = trail;
  const failure = tries[0]?.[0] as SessionCall;
  const workedWith = worked && toolOf(worked.call);
  const afterOneTry = workedWith === toolOf(failure) ? "recovered" : worked ? "went_round" : "gave_up";
  return {
    outcome: tries.length > 1 ? "looped" : afterOneTry,
    failedTries: tries.length,
    workedWith: mixed ? undefined : workedWith,
    isStuck: tries.length > 1 && hasStuckRun(tries.flat()),
    isUnfinished: mixed !== undefined || (!isSettled && isOpen(turn)),
    ...effortOf(session, turn, first, failure, mixed ? lastTry : worked?.step),
  };
}

/** What the agent did after each of the session's failures that were asked about. */
export function casesOf(session: SessionRecord, horizon: Horizon): Case[] {
  const cases: Case[] = [];
  const counted = new Set<SessionCall>();
  for (const turn of turnsOf(session, horizon)) {
    for (const [first, { calls }] of turn.steps.entries()) {
      const fresh = calls.filter((call) => hasFailed(call) && call.isAsked && !counted.has(call));
      for (const failures of groupBy(fresh, (call) => [call.groupId, toolOf(call)])) {
        const [{ groupId }] = failures;
        const trail = follow(turn.steps, first, failures);
        const own = trail.tries.flat().filter((call) => call.groupId === groupId && call.isAsked);
        for (const call of own) counted.add(call);
        const reason = whyUnknown(session, turn, first, trail);
        const result = reason ? { reason } : knownCase(session, turn, first, trail);
        cases.push({ session: session.key, groupId, failures: own.length, ...result });
      }
    }
  }
  return cases;
}
