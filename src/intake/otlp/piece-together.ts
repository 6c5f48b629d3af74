import { joinLabels } from "./context.ts";
import { fillIn } from "./fill-in.ts";
import { type Attribution, EVIDENCE, findModels } from "./find-models.ts";
import { type CallEvent, type Context, SIDE_REQUEST_LABEL, type Sighting } from "./sighting.ts";
import { type Ancestors, ancestorsAmong } from "./span-tree.ts";

type CallSighting = Sighting & { event: CallEvent };

/** One tool call or model call, as far as the sightings so far show it. */
export interface Call {
  /** The outermost first. */
  sightings: Sighting[];
  event: CallEvent;
  /** Rises with what is known, by the same scale in every process. */
  certainty: number;
}

/** Each step of evidence for the model outweighs all else, and leaves room for corrections within it. */
export const CERTAINTY_PER_EVIDENCE = 48;
const CERTAINTY_PER_DETAIL = 3;
const MOST_DETAILS = 8;

/** The calls of one thread, each once however many spans and records show it. */
export function pieceTogether(sightings: readonly Sighting[]): Call[] {
  const ancestorsOf = ancestorsAmong(sightings);
  const models = findModels(sightings, ancestorsOf);
  const byIdentity = new Map<string, CallSighting[]>();
  // Spans come before log records, whose tool names may be masked, and an outer span before those in it.
  const inOrder = sightings.filter(isCall).sort((a, b) => +!a.isSpan - +!b.isSpan);
  for (const sighting of inOrder) {
    const outermost = outermostTwin(sighting, ancestorsOf);
    const { type, sessionId, id } = outermost.event;
    const identity = `${type} ${sessionId} ${id}`;
    const twins = byIdentity.get(identity) ?? [outermost];
    if (twins[0] !== sighting) twins.push(sighting);
    byIdentity.set(identity, twins);
  }
  return [...byIdentity.values()].map((twins) => toCall(twins, models, ancestorsOf));
}

const isCall = (sighting: Sighting): sighting is CallSighting => sighting.event !== undefined;

function outermostTwin(sighting: CallSighting, ancestorsOf: Ancestors): CallSighting {
  let outermost = sighting;
  for (const ancestor of ancestorsOf(sighting)) {
    if (ancestor.role === "link") continue;
    if (!isCall(ancestor) || !wraps(ancestor, outermost)) break;
    outermost = ancestor;
  }
  return outermost;
}

/** Whether a span and the next call inside it are one call, seen by a framework and again by a client or server. */
function wraps({ event: outer, callId }: CallSighting, seen: CallSighting): boolean {
  const inner = seen.event;
  if (outer.type === "model_call") {
    return inner.type === "model_call" && outer.usage?.outputTokens === inner.usage?.outputTokens;
  }
  if (inner.type === "model_call" || (callId && seen.callId && callId !== seen.callId)) return false;
  return seen.isMcp ? outer.tool.endsWith(inner.tool) : outer.tool === inner.tool;
}

function toCall(twins: CallSighting[], models: Map<Sighting, Attribution>, ancestorsOf: Ancestors): Call {
  const { model, evidence, request } = twins
    .map((twin) => models.get(twin) ?? { model: twin.model, evidence: twin.model ? EVIDENCE.stated : EVIDENCE.none })
    .reduce<Attribution>((best, next) => (next.evidence > best.evidence ? next : best), NO_MODEL);
  const event = {} as CallEvent;
  for (const twin of twins) fillIn(event, twin.event);
  event.model = model;
  if (twins.some((twin) => twin.isSideRequest))
    event.labels = joinLabels(event.labels, { [SIDE_REQUEST_LABEL]: "true" });
  // A framework's span may look successful where the transport's shows the failure.
  if (event.type === "tool_call" && event.error) event.status = "error";

  const around = [...twins.slice(0, 1).flatMap(ancestorsOf), ...(request ? [request] : [])];
  for (const { context } of around) if (context) inherit(event, context);
  const details = twins.length - 1 + INHERITED.filter((field) => event[field] !== undefined).length;
  const certainty = evidence * CERTAINTY_PER_EVIDENCE + Math.min(details, MOST_DETAILS) * CERTAINTY_PER_DETAIL;
  return { sightings: twins, event, certainty };
}

const NO_MODEL: Attribution = { model: undefined, evidence: EVIDENCE.none };
const INHERITED = ["parentSessionId", "userId", "experiments", "labels"] as const;

/** The session is part of a call's identity, so one that only another span names becomes its parent session. */
function inherit(event: CallEvent, context: Context): void {
  if (context.sessionId !== event.sessionId) event.parentSessionId ??= context.sessionId;
  event.userId ??= context.userId;
  if (context.experiments) event.experiments = joinLabels(event.experiments, context.experiments);
  if (context.labels) event.labels = joinLabels(event.labels, context.labels);
}
