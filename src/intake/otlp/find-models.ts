import type { Sighting } from "./sighting.ts";
import type { Ancestors } from "./span-tree.ts";

/** How a call's model was found. A higher one replaces a lower. */
export const EVIDENCE = { none: 0, guessed: 1, adjacent: 2, stated: 3 } as const;

export interface Attribution {
  model: string | undefined;
  evidence: number;
  /** The model request that made the call. */
  request?: Sighting;
}

/** The model behind each tool sighting. Of those that began in the same millisecond, the first to arrive is earlier. */
export function findModels(sightings: readonly Sighting[], ancestorsOf: Ancestors): Map<Sighting, Attribution> {
  const inOrder = sightings.filter(({ role }) => role === "tool" || role === "model").sort((a, b) => a.start - b.start);
  const requests = new Requests(inOrder, ancestorsOf);
  const found = new Map<Sighting, Attribution>();
  for (const sighting of inOrder) {
    if (sighting.role === "tool") found.set(sighting, attribute(sighting, ancestorsOf(sighting), requests));
    else requests.begin(sighting);
  }
  return found;
}

function attribute(tool: Sighting, ancestors: Sighting[], requests: Requests): Attribution {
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

const from = (request: Sighting, evidence: number): Attribution => ({ model: request.model, evidence, request });

/** The agent, or the tool that runs one, whose loop a span is part of. */
const ownerOf = (ancestors: Sighting[]): string =>
  ancestors.find(({ role }) => role === "agent" || role === "tool")?.key ?? "";

/** The model requests that have begun so far. */
class Requests {
  readonly latestUnder = new Map<string, Sighting>();
  readonly latestWithin = new Map<string, Sighting>();
  latest: Sighting | undefined;
  readonly #byReference = new Map<string | undefined, Sighting>();
  readonly #ancestorsOf: Ancestors;

  constructor(inOrder: readonly Sighting[], ancestorsOf: Ancestors) {
    this.#ancestorsOf = ancestorsOf;
    // Starts that are worked out from a log record's duration can put a request just after its call.
    for (const sighting of inOrder.toReversed()) this.#list(sighting);
  }

  begin(request: Sighting): void {
    // Where ids repeat from one response to the next, the latest use is the one meant.
    this.#list(request);
    if (!request.model || request.isSideRequest) return;
    if (request.parent) this.latestUnder.set(request.parent, request);
    this.latestWithin.set(ownerOf(this.#ancestorsOf(request)), request);
    this.latest = request;
  }

  listing({ references = [] }: Sighting): Sighting | undefined {
    return references.map((reference) => this.#byReference.get(reference)).find(Boolean);
  }

  #list(request: Sighting): void {
    if (request.role !== "model" || !request.model) return;
    for (const reference of request.references ?? []) if (reference) this.#byReference.set(reference, request);
  }
}
