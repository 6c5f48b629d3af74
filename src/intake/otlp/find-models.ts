import type { Observation } from "./observation.ts";
import type { FindAncestors } from "./span-tree.ts";

/** How a call's model was found. A higher one replaces a lower. */
export const EVIDENCE = { none: 0, guessed: 1, adjacent: 2, stated: 3 } as const;

export interface Attribution {
  model: string | undefined;
  evidence: number;
  /** The model request that made the call. */
  request?: Observation;
}

/** The model behind each tool observation. Of those that began in the same millisecond, the first to arrive is earlier. */
export function findModels(
  observations: readonly Observation[],
  ancestorsOf: FindAncestors,
): Map<Observation, Attribution> {
  const inOrder = observations
    .filter(({ role }) => role === "tool" || role === "model")
    .sort((a, b) => a.start - b.start);
  const requests = new Requests(inOrder, ancestorsOf);
  const found = new Map<Observation, Attribution>();
  for (const observation of inOrder) {
    if (observation.role === "tool") found.set(observation, attribute(observation, ancestorsOf(observation), requests));
    else requests.begin(observation);
  }
  return found;
}

function attribute(tool: Observation, ancestors: Observation[], requests: Requests): Attribution {
  if (tool.model) return { model: tool.model, evidence: EVIDENCE.stated };
  const listing = requests.listing(tool);
  if (listing) return from(listing, EVIDENCE.stated);

  const [parent] = ancestors;
  const adjacent = parent?.role === "model" && parent.model ? parent : requests.latestUnder.get(tool.parent);
  if (adjacent) return from(adjacent, EVIDENCE.adjacent);

  // An agent's span keeps its first model after a switch, so a request that it made counts for more.
  const guess =
    requests.latestWithin.get(ownerOf(ancestors)) ??
    ancestors.find(({ model }) => model !== undefined) ??
    requests.latest;
  const model = guess?.model ?? tool.likelyModel;
  return { model, evidence: model ? EVIDENCE.guessed : EVIDENCE.none };
}

const from = (request: Observation, evidence: number): Attribution => ({ model: request.model, evidence, request });

/** The agent, or the tool that runs one, whose loop a span is part of. */
const ownerOf = (ancestors: Observation[]): string =>
  ancestors.find(({ role }) => role === "agent" || role === "tool")?.key ?? "";

/** The model requests that have begun so far. */
class Requests {
  readonly latestUnder = new Map<string, Observation>();
  readonly latestWithin = new Map<string, Observation>();
  latest: Observation | undefined;
  readonly #byReference = new Map<string | undefined, Observation>();
  readonly #ancestorsOf: FindAncestors;

  constructor(inOrder: readonly Observation[], ancestorsOf: FindAncestors) {
    this.#ancestorsOf = ancestorsOf;
    // Starts that are worked out from a log record's duration can put a request just after its call.
    for (const observation of inOrder.toReversed()) this.#list(observation);
  }

  begin(request: Observation): void {
    // Where ids repeat from one response to the next, the latest use is the one meant.
    this.#list(request);
    if (!request.model || request.isSideRequest) return;
    if (request.parent) this.latestUnder.set(request.parent, request);
    this.latestWithin.set(ownerOf(this.#ancestorsOf(request)), request);
    this.latest = request;
  }

  listing({ references = [] }: Observation): Observation | undefined {
    return references.map((reference) => this.#byReference.get(reference)).find(Boolean);
  }

  #list(request: Observation): void {
    if (request.role !== "model" || !request.model) return;
    for (const reference of request.references ?? []) if (reference) this.#byReference.set(reference, request);
  }
}
