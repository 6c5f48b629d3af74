import { createHash } from "node:crypto";

/** Names for an even split, or names with their weights. */
export type Variants<Name extends string> = readonly Name[] | Readonly<Record<Name, number>>;

/**
 * The variant of an experiment that a user (or, failing that, a session) gets: the same on every machine, whatever
 * the order of the variants, and independent of other experiments. Raising one variant's weight only moves units
 * into that variant, so a rollout can widen without anyone losing the change.
 */
export function assignVariant<Name extends string = "control" | "treatment">(
  experiment: string,
  unitId: string,
  variants: Variants<Name> = ["control", "treatment"] as Name[],
): Name {
  if (!unitId) throw new TypeError(`Experiment "${experiment}" needs the id of a user or a session`);
  const weights: [string, number][] = Array.isArray(variants)
    ? variants.map((name) => [name, 1])
    : Object.entries(variants);
  let winner: { name: string; wait: number } | undefined;
  for (const [name, weight] of weights) {
    if (!(weight >= 0 && Number.isFinite(weight))) {
      throw new RangeError(`Variant "${name}" of "${experiment}" has the weight ${weight}`);
    }
    // Weighted rendezvous hashing: of exponential waits, each is the shortest in proportion to its rate.
    const wait = -Math.log(uniformDraw(`${experiment}\n${name}\n${unitId}`)) / weight;
    if (wait < (winner?.wait ?? Number.POSITIVE_INFINITY)) winner = { name, wait };
  }
  if (!winner) throw new RangeError(`Experiment "${experiment}" has no variant with a weight above 0`);
  return winner.name as Name;
}

/** Strictly between 0 and 1. */
function uniformDraw(key: string): number {
  return (createHash("sha256").update(key).digest().readUIntBE(0, 6) + 0.5) / 2 ** 48;
}
