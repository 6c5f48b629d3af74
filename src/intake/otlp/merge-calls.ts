import { joinLabels } from "./context.ts";
import { applyDefaults } from "./defaults.ts";
import { type Attribution, EVIDENCE, findModels } from "./find-models.ts";
import { matchNodeReports } from "./node-reports.ts";
import { type CallEvent, type Context, type Observation, SIDE_REQUEST_LABEL } from "./observation.ts";
import { ancestorsAmong, type FindAncestors } from "./span-tree.ts";

type CallObservation = Observation & { event: CallEvent };

/** One tool call or model call, as far as the observations so far show it. */
export interface Call {
  /** The outermost first. */
  observations: Observation[];
  event: CallEvent;
  /** Rises with what is known, by the same scale in every process. */
  certainty: number;
}

/** Each step of evidence for the model outweighs all else, and leaves room for corrections within it. */
export const CERTAINTY_PER_EVIDENCE = 48;
const CERTAINTY_PER_DETAIL = 3;
const MAX_DETAILS = 8;

/** The calls of one trace, each once however many spans and records show it. */
export function mergeCalls(observations: readonly Observation[]): Call[] {
  const ancestorsOf = ancestorsAmong(observations);
  const models = findModels(observations, ancestorsOf);
  const spansOfReports = matchNodeReports(observations, ancestorsOf);
  const byIdentity = new Map<string, CallObservation[]>();
  // Spans come before log records, whose tool names may be masked, and an outer span before those in it.
  const inOrder = observations.filter(isCall).sort((a, b) => +!a.isSpan - +!b.isSpan);
  for (const observation of inOrder) {
    const span = spansOfReports.get(observation);
    // A process that missed the request for a call may have missed its span too, which then counts elsewhere.
    if (!span && observation.mayHaveRun && models.get(observation)?.evidence !== EVIDENCE.stated) continue;
    const outermost = outermostDuplicate(span && isCall(span) ? span : observation, ancestorsOf);
    const { type, sessionId, id } = outermost.event;
    const identity = `${type} ${sessionId} ${id}`;
    const duplicates = byIdentity.get(identity) ?? [outermost];
    if (duplicates[0] !== observation) duplicates.push(observation);
    byIdentity.set(identity, duplicates);
  }
  return [...byIdentity.values()].map((duplicates) => toCall(duplicates, models, ancestorsOf));
}

const isCall = (observation: Observation): observation is CallObservation => observation.event !== undefined;

function outermostDuplicate(observation: CallObservation, ancestorsOf: FindAncestors): CallObservation {
  let outermost = observation;
  for (const ancestor of ancestorsOf(observation)) {
    if (ancestor.role === "link") continue;
    if (!isCall(ancestor) || !wraps(ancestor, outermost)) break;
    outermost = ancestor;
  }
  return outermost;
}

/** Whether a span and the next call inside it are one call, seen by a framework and again by a client or server. */
function wraps({ event: outer, callId }: CallObservation, seen: CallObservation): boolean {
  const inner = seen.event;
  if (outer.type === "model_call") {
    return inner.type === "model_call" && outer.usage?.outputTokens === inner.usage?.outputTokens;
  }
  if (inner.type === "model_call" || (callId && seen.callId && callId !== seen.callId)) return false;
  return seen.isMcp ? outer.tool.endsWith(inner.tool) : outer.tool === inner.tool;
}

function toCall(
  duplicates: CallObservation[],
  models: Map<Observation, Attribution>,
  ancestorsOf: FindAncestors,
): Call {
  const { model, evidence, request } = duplicates
    .map(
      (duplicate) =>
        models.get(duplicate) ?? {
          model: duplicate.model,
          evidence: duplicate.model ? EVIDENCE.stated : EVIDENCE.none,
        },
    )
    .reduce<Attribution>((best, next) => (next.evidence > best.evidence ? next : best), NO_MODEL);
  const event = {} as CallEvent;
  for (const duplicate of duplicates) applyDefaults(event, duplicate.event);
  event.model = model;
  if (duplicates.some((duplicate) => duplicate.isSideRequest))
    event.labels = joinLabels(event.labels, { [SIDE_REQUEST_LABEL]: "true" });
  // A framework's span may look successful where the transport's shows the failure.
  if (event.type === "tool_call" && event.error) event.status = "error";

  const around = [...duplicates.slice(0, 1).flatMap(ancestorsOf), ...(request ? [request] : [])];
  for (const { context } of around) if (context) inherit(event, context);
  const details = duplicates.length - 1 + INHERITED.filter((field) => event[field] !== undefined).length;
  const certainty = evidence * CERTAINTY_PER_EVIDENCE + Math.min(details, MAX_DETAILS) * CERTAINTY_PER_DETAIL;
  return { observations: duplicates, event, certainty };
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
