import type { Observation } from "./observation.ts";

/** Deeper than any agent nests between a call and what explains it. It also ends a walk round a cycle. */
const MAX_ANCESTORS = 32;

/** The spans around an observation that have arrived, the nearest first. */
export type FindAncestors = (observation: Observation) => Observation[];

export function ancestorsAmong(observations: readonly Observation[]): FindAncestors {
  const byKey = new Map(observations.map((observation) => [observation.key, observation]));
  return (observation) => {
    const ancestors: Observation[] = [];
    let next = byKey.get(observation.parent);
    while (next && ancestors.length < MAX_ANCESTORS) {
      ancestors.push(next);
      next = byKey.get(next.parent);
    }
    return ancestors;
  };
}
