import { SortedLists } from "../../shared/sorted-lists.ts";
import type { Observation } from "./observation.ts";
import type { SpanTree } from "./span-tree.ts";

/** How a call's model was found. A higher one replaces a lower. */
export const EVIDENCE = { none: 0, guessed: 1, adjacent: 2, stated: 3 } as const;

export interface Attribution {
  model: string | undefined;
  evidence: number;
  /** The model request that made the call. */
  request?: Observation;
}

/** The names of the lists that a trace's model requests and tools are kept in. */
const LIST = {
  requests: "requests",
  requestsUnder: (parent: string) => `under ${parent}`,
  requestsWithin: (owner: string) => `within ${owner}`,
  requestsNaming: (reference: string) => `request ${reference}`,
  tools: "tools",
  toolsNaming: (reference: string) => `tool ${reference}`,
};

/** Finds the model behind each tool of a trace. Of those that began in the same millisecond, the first to arrive is earlier. */
export class ModelFinder {
  readonly #tree: SpanTree;
  readonly #lists: SortedLists<Observation>;
  readonly #listsByObservation = new Map<Observation, string[]>();
  readonly #byStart = (a: Observation, b: Observation): number => a.start - b.start || this.#tree.byArrival(a, b);

  constructor(tree: SpanTree) {
    this.#tree = tree;
    this.#lists = new SortedLists(this.#byStart);
  }

  /** Takes the observations that are new or have new ancestors, and gives the tools whose model that may change. */
  update(changed: Iterable<Observation>, replaced: readonly Observation[]): Observation[] {
    const listed = [...changed].filter(hasLists).sort(this.#byStart);
    const outdated = replaced.concat(listed);
    for (const observation of outdated) {
      for (const name of this.#listsByObservation.get(observation) ?? []) this.#lists.delete(name, observation);
      this.#listsByObservation.delete(observation);
    }
    for (const observation of listed) {
      const names = this.#listsFor(observation);
      for (const name of names) this.#lists.add(name, observation);
      this.#listsByObservation.set(observation, names);
    }
    const requests = outdated.filter(isRequest).sort(this.#byStart);
    const later = requests[0] ? this.#lists.from(LIST.tools, requests[0]) : [];
    const references = [...new Set(requests.flatMap(referencesOf))];
    return later.concat(references.flatMap((reference) => this.#lists.get(LIST.toolsNaming(reference))));
  }

  find(observation: Observation): Attribution {
    if (observation.model) return { model: observation.model, evidence: EVIDENCE.stated };
    if (observation.role !== "tool") return { model: undefined, evidence: EVIDENCE.none };
    const latest = (name: string): Observation | undefined => this.#lists.lastBefore(name, observation);
    for (const name of referencesOf(observation).map(LIST.requestsNaming)) {
      // Where ids repeat from one response to the next, the latest use is the one meant.
      // Starts that are worked out from a log record's duration can put a request just after its call.
      const listing = latest(name) ?? this.#lists.get(name)[0];
      if (listing) return from(listing, EVIDENCE.stated);
    }

    const ancestors = this.#tree.ancestorsOf(observation);
    const [parent] = ancestors;
    const adjacent = parent && isRequest(parent) ? parent : latest(LIST.requestsUnder(observation.parent));
    if (adjacent) return from(adjacent, EVIDENCE.adjacent);

    // An agent's span keeps its first model after a switch, so a request that it made counts for more.
    const guess =
      latest(LIST.requestsWithin(ownerOf(ancestors))) ??
      ancestors.find(({ model }) => model !== undefined) ??
      latest(LIST.requests);
    const model = guess?.model ?? observation.likelyModel;
    return { model, evidence: model ? EVIDENCE.guessed : EVIDENCE.none };
  }

  #listsFor(observation: Observation): string[] {
    const references = referencesOf(observation);
    if (observation.role === "tool") return [LIST.tools, ...references.map(LIST.toolsNaming)];
    const names = references.map(LIST.requestsNaming);
    if (observation.isSideRequest) return names;
    if (observation.parent) names.push(LIST.requestsUnder(observation.parent));
    names.push(LIST.requests, LIST.requestsWithin(ownerOf(this.#tree.ancestorsOf(observation))));
    return names;
  }
}

const isRequest = ({ role, model }: Observation): boolean => role === "model" && !!model;

/** A tool that states its model needs no request. */
const hasLists = (observation: Observation): boolean =>
  isRequest(observation) || (observation.role === "tool" && !observation.model);

const referencesOf = ({ references }: Observation): string[] =>
  references ? [...new Set(references)].filter((reference): reference is string => !!reference) : [];

const from = (request: Observation, evidence: number): Attribution => ({ model: request.model, evidence, request });

/** The agent, or the tool that runs one, whose loop a span is part of. */
const ownerOf = (ancestors: Observation[]): string =>
  ancestors.find(({ role }) => role === "agent" || role === "tool")?.key ?? "";
