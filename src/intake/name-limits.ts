import { z } from "zod";
import { type NameKind, OTHER } from "../model/intake-warning.ts";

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
    })
    .prefault({}),
};

export type NameLimits = z.output<typeof nameLimitSettings.distinctNames>;

/** Bounds the distinct names of one kind, since each makes series of its own in rollups, baselines and metrics. */
export class NameLimit {
  readonly #max: number;
  #admitted = new Set<string>();

  constructor(max: number) {
    this.#max = max;
  }

  /**
   * Models invent tool names, and a call to one always fails. Names that arrive on a failure get only half of the
   * room, so that a flood of them cannot shut out a real tool.
   */
  admit(name: string, onFailure = false): string {
    if (this.#admitted.has(name)) return name;
    if (this.#admitted.size >= (onFailure ? this.#max / 2 : this.#max)) return OTHER;
    this.#admitted.add(name);
    return name;
  }

  /** Makes room by forgetting every name but these, which are given with the most used first. */
  keepOnly(names: readonly string[]): void {
    this.#admitted = new Set(names.filter((name) => name !== OTHER).slice(0, this.#max));
  }
}

export function createNameLimits(limits: NameLimits): Record<NameKind, NameLimit> {
  const entries = Object.entries(limits).map(([kind, max]) => [kind, new NameLimit(max)]);
  return Object.fromEntries(entries) as Record<NameKind, NameLimit>;
}
