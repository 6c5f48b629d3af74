import { z } from "zod";
import { type NameKind, OTHER, SERIES_NAME_KINDS } from "../model/intake-warning.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { DAY_MS } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { latestEntries, namesInUse } from "../store/names.ts";
import { type Folded, foldedKey, type NameUse } from "./draft/draft-names.ts";
import { SIDE_REQUEST_LABEL } from "./otlp/observation.ts";

const limit = (names: string, max: number) =>
  z.int().min(2).default(max).describe(`Distinct ${names} in use at a time; further ones are counted as ${OTHER}`);

export const nameLimitSettings = {
  distinctNames: z
    .strictObject({
      tool: limit("tools", 5000),
      model: limit("models", 500),
      harnessVersion: limit("harness versions", 5000),
      service: limit("services", 500),
      environment: limit("environments", 200),
      experiment: limit("experiments", 500),
      variant: limit("variants of one experiment", 50),
      label: limit("label names", 500),
    })
    .prefault({}),
};

export type DistinctNames = z.output<typeof nameLimitSettings.distinctNames>;

/** A week, so that a tool that rests over the weekend keeps its place. */
const NAME_KEPT_MS = 7 * DAY_MS;

/** Bounds the distinct names of each kind, since each makes series of its own in totals, baselines or comparisons. */
export class NameLimits {
  readonly #max: DistinctNames;
  /** When each admitted name was last used, by its kind and, for a variant, its experiment. */
  readonly #admitted = new Map<string, Map<string, number>>();
  #hasReadEntries = false;

  constructor(max: DistinctNames) {
    this.#max = max;
  }

  /**
   * Models invent tool names, and a call to one always fails. Names that arrive on a failure get only half of the
   * room, so that a flood of them cannot shut out a real tool. Gives the names for which there was no room.
   */
  admit(uses: readonly NameUse[], now: number): Folded {
    const folded = new Map<string, number>();
    for (const use of uses) {
      if (this.#isFree(use)) continue;
      const names = entryOf(this.#admitted, pairKey(use.kind, use.within), () => new Map());
      const isNew = !names.has(use.name);
      if (isNew && names.size >= this.#max[use.kind] / (use.onFailure ? 2 : 1)) {
        folded.set(foldedKey(use), Number.POSITIVE_INFINITY);
        continue;
      }
      names.set(use.name, now);
      if (isNew && folded.has(foldedKey(use))) folded.set(foldedKey(use), use.index);
    }
    return folded;
  }

  /** Gives the room of names that have gone out of use to new ones. */
  async forgetUnused(db: Database, now: number): Promise<void> {
    const since = now - NAME_KEPT_MS;
    for (const kind of SERIES_NAME_KINDS) {
      const names = (await namesInUse(db, kind, since, this.#max[kind])).filter((name) => name !== OTHER);
      this.#admitted.set(pairKey(kind, ""), new Map(names.map((name) => [name, now])));
    }
    // The totals hold no experiments or labels, so their use is followed here, from what was stored last.
    for (const [key, names] of this.#admitted) {
      for (const [name, usedAt] of names) if (usedAt < since) names.delete(name);
      if (names.size === 0) this.#admitted.delete(key);
    }
    if (this.#hasReadEntries) return;
    const use = (kind: NameKind, name: string, within = ""): NameUse => ({
      kind,
      name,
      within,
      onFailure: false,
      index: 0,
    });
    for (const [name, variant] of await latestEntries(db, "experiments", since)) {
      this.admit([use("experiment", name), use("variant", variant, name)], now);
    }
    for (const [name] of await latestEntries(db, "labels", since)) this.admit([use("label", name)], now);
    this.#hasReadEntries = true;
  }

  /** Our own names take no room, nor do the variants of an experiment that is itself past the limit. */
  #isFree({ kind, name, within }: NameUse): boolean {
    if (name === OTHER || (kind === "label" && name === SIDE_REQUEST_LABEL)) return true;
    return kind === "variant" && !this.#admitted.get(pairKey("experiment", ""))?.has(within);
  }
}
