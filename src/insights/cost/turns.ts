import { UNKNOWN_MODEL } from "../../events/common.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { SessionCall, SessionEvent, SessionRecord, SessionRequest } from "../../store/insights/session-events.ts";

/** No model reads a result and writes a call in less, so calls this close were asked for together. */
export const MIN_MODEL_MS = 100;
/** A session that has been silent for this long has stopped. */
export const IDLE_MS = 30 * MINUTE_MS;

export interface Span {
  start: number;
  end: number;
}

/** The calls of one response. The model had seen the result of none of them when it asked for the others. */
export interface Step extends Span {
  calls: SessionCall[];
  /** The model calls since the step before. */
  requests: SessionRequest[];
  /** One model call named all its calls, so that they belong together is no guess from their times. */
  isNamed: boolean;
}

export interface Turn {
  steps: Step[];
  /** The model calls after the last step. */
  closing: SessionRequest[];
  end: number;
  ending: "ended" | "interrupted" | "still_running" | "too_long";
}

export interface Horizon {
  /** Events were read up to here. */
  readUntil: number;
  /** The present or, in a replay, the end of the records. */
  now: number;
}

function spanOf(event: SessionEvent, isStampedAtEnd: boolean): Span {
  const durationMs = event.kind === "user" ? 0 : (event.durationMs ?? 0);
  const start = isStampedAtEnd ? event.time - durationMs : event.time;
  return { start, end: start + durationMs };
}

/** The SDK stamps a call's start, and transcripts and spans its end. The wrong reading makes more events overlap. */
function isStampedAtEnd({ events, isTranscript }: SessionRecord): boolean {
  const overlaps = (atEnd: boolean): number =>
    events.filter((event, index) => {
      const next = events[index + 1];
      return next && spanOf(next, atEnd).start < spanOf(event, atEnd).end - MIN_MODEL_MS;
    }).length;
  return isTranscript || overlaps(true) < overlaps(false);
}

/** Some transcripts note a model call only once its tools have answered. It is put back before them. */
function inCausalOrder({ events, isTranscript }: SessionRecord): SessionEvent[] {
  if (!isTranscript) return events;
  const ordered: SessionEvent[] = [];
  // The latest calls that no model call before them named, and the names that the last one has left.
  let [unnamed, awaited]: [SessionCall[], string[]] = [[], []];
  for (const event of events) {
    let place = ordered.length;
    if (event.kind === "request") {
      awaited = [...(event.toolsCalled ?? [])];
      const last = unnamed.at(-1);
      const isJustAfter = last !== undefined && last.durationMs !== null && event.time - last.time < MIN_MODEL_MS;
      while (isJustAfter && take(awaited, unnamed.pop()?.tool ?? "")) place--;
    }
    if (event.kind === "call" && !take(awaited, event.tool)) unnamed.push(event);
    else unnamed = [];
    ordered.splice(place, 0, event);
  }
  return ordered;
}

function take(names: string[], name: string): boolean {
  const index = names.indexOf(name);
  return index >= 0 && names.splice(index, 1).length > 0;
}

/** A request for a title or a summary calls no tool either, but goes to another model. */
function isAnswer({ toolsCalled, model }: SessionRequest, step: Step | undefined): boolean {
  const isAgents = step?.calls.some((call) => call.model === model || call.model === UNKNOWN_MODEL) ?? true;
  return toolsCalled?.length === 0 && isAgents;
}

/** Cuts a session into turns, and each turn into the model's responses. */
export function turnsOf(session: SessionRecord, { readUntil, now }: Horizon): Turn[] {
  const atEnd = isStampedAtEnd(session);
  const hasRequests = session.events.some(({ kind }) => kind === "request");
  const turns: Turn[] = [];
  let [steps, requests, awaited]: [Step[], SessionRequest[], string[]] = [[], [], []];
  let end = 0;

  function close(ending: Turn["ending"]): void {
    if (steps.length > 0) turns.push({ steps, closing: requests, end, ending });
    [steps, requests, awaited] = [[], [], []];
  }
  // A subagent at work keeps its parent from being idle.
  const isIdleAt = (time: number): boolean =>
    time - end >= IDLE_MS && !session.subagents.some(({ from, to }) => from < time && time - to < IDLE_MS);

  function addCall(call: SessionCall, span: Span): void {
    const step = steps.at(-1);
    const isNamed = take(awaited, call.tool);
    const isTooSoon = step !== undefined && span.start - step.end < MIN_MODEL_MS;
    if (step && requests.length === 0 && (isNamed || isTooSoon)) {
      step.calls.push(call);
      step.start = Math.min(step.start, span.start);
      step.end = Math.max(step.end, span.end);
      step.isNamed &&= isNamed;
      return;
    }
    // With several requests at the call's own time, any of them may have made it.
    const isOrdered = requests.filter(({ time }) => time === call.time).length <= 1;
    steps.push({ ...span, calls: [call], requests, isNamed: isNamed && isOrdered });
    requests = [];
  }

  for (const event of inCausalOrder(session)) {
    const span = spanOf(event, atEnd);
    if (isIdleAt(span.start)) close("ended");
    if (event.kind === "user") close(hasRequests && requests.length === 0 ? "interrupted" : "ended");
    end = Math.max(end, span.end);
    if (event.kind === "call") addCall(event, span);
    if (event.kind !== "request") continue;
    requests.push(event);
    if (isAnswer(event, steps.at(-1))) close("ended");
    else if (event.toolsCalled?.length) awaited = [...event.toolsCalled];
  }
  if (session.isCut) close("too_long");
  else if (isIdleAt(Math.min(readUntil, now))) close("ended");
  else close(readUntil < now ? "too_long" : "still_running");
  return turns;
}
