import { type NameKind, OTHER } from "../../model/intake-warning.ts";
import { pairKey } from "../../shared/maps.ts";
import type { Redact } from "../redact.ts";

/** A redacted name that events bore. */
export interface NameUse {
  kind: NameKind;
  name: string;
  /** A variant's experiment. Empty for other kinds. */
  within: string;
  onFailure: boolean;
  /** The first event that bore it so. */
  index: number;
}

/** By `foldedKey`, the names that are past a limit, each with the index of the event from which it no longer is. */
export type Folded = ReadonlyMap<string, number>;

/** How often names of one kind were written as (other), and in which event first. */
export interface Folds {
  kind: NameKind;
  count: number;
  firstIndex: number;
}

export const foldedKey = ({ kind, within, name }: NameUse): string => kind + pairKey(within, name);

/** Gives a name as it is stored. `index` is its event's. */
export type StoreName = (name: string, index: number) => string;

/** The names in one draft: each is redacted and noted once, and those that are known to be past a limit are replaced. */
export class DraftNames {
  /** In the order in which they were first met. */
  readonly uses: NameUse[] = [];
  readonly folds: Folds[] = [];
  readonly #redact: Redact;
  readonly #folded: Folded | undefined;

  constructor(redact: Redact, folded: Folded | undefined) {
    this.#redact = redact;
    this.#folded = folded;
  }

  of(kind: NameKind, within = "", onFailure = false): StoreName {
    let known: Map<string, { name: string; foldedUntil: number }> | undefined;
    return (given, index) => {
      known ??= new Map();
      let entry = known.get(given);
      if (!entry) {
        const use = { kind, name: this.#redact(given), within, onFailure, index };
        this.uses.push(use);
        entry = { name: use.name, foldedUntil: this.#folded?.get(foldedKey(use)) ?? 0 };
        known.set(given, entry);
      }
      const stored = index < entry.foldedUntil ? OTHER : entry.name;
      if (stored === OTHER && given !== OTHER) this.#noteFold(kind, index);
      return stored;
    };
  }

  #noteFold(kind: NameKind, firstIndex: number): void {
    const folds = this.folds.find((one) => one.kind === kind);
    if (folds) folds.count++;
    else this.folds.push({ kind, count: 1, firstIndex });
  }
}
