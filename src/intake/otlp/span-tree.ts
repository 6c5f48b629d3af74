import type { Observation } from "./observation.ts";

/** Deeper than any agent nests between a call and what explains it. It also ends a walk round a cycle. */
const MAX_ANCESTORS = 32;

/** The observations of one trace, by which is inside which. */
export class SpanTree {
  readonly #byKey = new Map<string, Observation>();
  readonly #children = new Map<string, Set<Observation>>();
  readonly #arrivals = new Map<string, number>();

  get size(): number {
    return this.#byKey.size;
  }

  /** In the order of their first arrival. */
  get observations(): Iterable<Observation> {
    return this.#byKey.values();
  }

  readonly byArrival = (a: Observation, b: Observation): number =>
    (this.#arrivals.get(a.key) ?? 0) - (this.#arrivals.get(b.key) ?? 0);

  /** Gives the copy that it replaces, if it was sent before. */
  add(observation: Observation): Observation | undefined {
    const { key, parent } = observation;
    const replaced = this.#byKey.get(key);
    if (replaced) this.#children.get(replaced.parent)?.delete(replaced);
    else this.#arrivals.set(key, this.#arrivals.size);
    this.#byKey.set(key, observation);
    this.#children.set(parent, (this.#children.get(parent) ?? new Set<Observation>()).add(observation));
    return replaced;
  }

  /** The spans around an observation that have arrived, the nearest first. */
  ancestorsOf(observation: Observation): Observation[] {
    const ancestors: Observation[] = [];
    let next = this.#byKey.get(observation.parent);
    while (next && ancestors.length < MAX_ANCESTORS) {
      ancestors.push(next);
      next = this.#byKey.get(next.parent);
    }
    return ancestors;
  }

  withDescendants(observations: Iterable<Observation>): Set<Observation> {
    const found = new Set(observations);
    // A set's iterator also visits what is added on the way.
    for (const { key } of found) for (const child of this.#children.get(key) ?? []) found.add(child);
    return found;
  }
}
