import { joinLabels } from "./context.ts";
import { applyDefaults } from "./defaults.ts";
import { type Attribution, EVIDENCE, ModelFinder } from "./find-models.ts";
import { matchNodeReports } from "./node-reports.ts";
import { type CallEvent, type Context, type Observation, SIDE_REQUEST_LABEL } from "./observation.ts";
import { SpanTree } from "./span-tree.ts";

type CallObservation = Observation & { event: CallEvent };

/** One tool call or model call, as far as the observations so far show it. */
export interface Call {
  /** Its type, session and id. */
  identity: string;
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

/** Which call an observation shows. */
interface Sighting {
  observation: CallObservation;
  outermost: CallObservation;
  identity: string;
}

/** The calls of one trace, each once however many spans and records show it. A batch costs only what it changes. */
export class TraceCalls {
  readonly tree = new SpanTree();
  readonly #models = new ModelFinder(this.tree);
  readonly #nodesWithReports = new Set<string>();
  readonly #sightingsByKey = new Map<string, Sighting>();
  readonly #sightingsByIdentity = new Map<string, Set<Sighting>>();

  /** Takes observations with different keys. Gives the identities of the calls that they show or may change. */
  add(observations: readonly Observation[]): Set<string> {
    const replaced = observations.flatMap((observation) => this.tree.add(observation) ?? []);
    for (const { isNodeReport, parent } of observations) if (isNodeReport) this.#nodesWithReports.add(parent);
    const changed = this.tree.withDescendants(observations);
    for (const tool of this.#models.update(changed, replaced)) changed.add(tool);
    const inNodes = this.#inNodesAround([...changed, ...replaced]);
    const spansOfReports = matchNodeReports(inNodes, this.tree);
    for (const observation of inNodes) if (observation.isNodeReport) changed.add(observation);

    const identities = new Set<string>();
    for (const observation of changed) {
      const before = this.#sightingsByKey.get(observation.key);
      if (before) {
        this.#sightingsByKey.delete(observation.key);
        this.#sightingsByIdentity.get(before.identity)?.delete(before);
        identities.add(before.identity);
      }
      const sighting = isCall(observation) && this.#sightingOf(observation, spansOfReports.get(observation));
      if (!sighting) continue;
      const { identity } = sighting;
      this.#sightingsByKey.set(observation.key, sighting);
      this.#sightingsByIdentity.set(
        identity,
        (this.#sightingsByIdentity.get(identity) ?? new Set<Sighting>()).add(sighting),
      );
      identities.add(identity);
    }
    return identities;
  }

  /** Those of these calls that some observation still shows. */
  calls(identities: Iterable<string>): Call[] {
    // Spans come before log records, whose tool names may be masked, and an outer span before those in it.
    const inOrder = ({ observation: a }: Sighting, { observation: b }: Sighting): number =>
      +!a.isSpan - +!b.isSpan || this.tree.byArrival(a, b);
    const found = [...identities].flatMap((identity) => {
      const sightings = [...(this.#sightingsByIdentity.get(identity) ?? [])].sort(inOrder);
      return sightings[0] ? { first: sightings[0], sightings } : [];
    });
    return found
      .sort((a, b) => inOrder(a.first, b.first))
      .map(({ first: { identity, outermost }, sightings }) => {
        const others = sightings.map(({ observation }) => observation).filter((seen) => seen !== outermost);
        return toCall(identity, [outermost, ...others], this.#models, this.tree);
      });
  }

  #sightingOf(observation: CallObservation, span: Observation | undefined): Sighting | undefined {
    // A process that missed the request for a call may have missed its span too, which then counts elsewhere.
    if (!span && observation.mayHaveRun && this.#models.find(observation).evidence !== EVIDENCE.stated) return;
    const outermost = outermostDuplicate(span && isCall(span) ? span : observation, this.tree);
    const { type, sessionId, id } = outermost.event;
    return { observation, outermost, identity: `${type} ${sessionId} ${id}` };
  }

  /** All that is inside the nodes that hold any of these and report a failure. */
  #inNodesAround(observations: readonly Observation[]): Observation[] {
    if (this.#nodesWithReports.size === 0) return [];
    const nodes = observations
      .flatMap((observation) => this.tree.ancestorsOf(observation))
      .filter(({ key }) => this.#nodesWithReports.has(key));
    return [...this.tree.withDescendants(nodes)].sort(this.tree.byArrival);
  }
}

const isCall = (observation: Observation): observation is CallObservation => observation.event !== undefined;

function outermostDuplicate(observation: CallObservation, tree: SpanTree): CallObservation {
  let outermost = observation;
  for (const ancestor of tree.ancestorsOf(observation)) {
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

function toCall(identity: string, duplicates: CallObservation[], models: ModelFinder, tree: SpanTree): Call {
  const { model, evidence, request } = duplicates
    .map((duplicate) => models.find(duplicate))
    .reduce<Attribution>((best, next) => (next.evidence > best.evidence ? next : best), NO_MODEL);
  const event = {} as CallEvent;
  for (const duplicate of duplicates) applyDefaults(event, duplicate.event);
  event.model = model;
  if (duplicates.some((duplicate) => duplicate.isSideRequest))
    event.labels = joinLabels(event.labels, { [SIDE_REQUEST_LABEL]: "true" });
  // A framework's span may look successful where the transport's shows the failure.
  if (event.type === "tool_call" && event.error) event.status = "error";

  const around = [
    ...duplicates.slice(0, 1).flatMap((outermost) => tree.ancestorsOf(outermost)),
    ...(request ? [request] : []),
  ];
  for (const { context } of around) if (context) inherit(event, context);
  const details = duplicates.length - 1 + INHERITED.filter((field) => event[field] !== undefined).length;
  const certainty = evidence * CERTAINTY_PER_EVIDENCE + Math.min(details, MAX_DETAILS) * CERTAINTY_PER_DETAIL;
  return { identity, observations: duplicates, event, certainty };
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
