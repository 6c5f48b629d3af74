import type { Sighting } from "./sighting.ts";

/** Deeper than any agent nests between a call and what explains it. It also ends a walk round a cycle. */
const FURTHEST_ANCESTOR = 32;

/** The spans around a sighting that have arrived, the nearest first. */
export type Ancestors = (sighting: Sighting) => Sighting[];

export function ancestorsAmong(sightings: readonly Sighting[]): Ancestors {
  const byKey = new Map(sightings.map((sighting) => [sighting.key, sighting]));
  return (sighting) => {
    const ancestors: Sighting[] = [];
    let next = byKey.get(sighting.parent);
    while (next && ancestors.length < FURTHEST_ANCESTOR) {
      ancestors.push(next);
      next = byKey.get(next.parent);
    }
    return ancestors;
  };
}
