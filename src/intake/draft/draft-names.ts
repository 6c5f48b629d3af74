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
}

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
  readonly #folded: ReadonlySet<string> | undefined;

  constructor(redact: Redact, folded: ReadonlySet<string> | undefined) {
    this.#redact = redact;
    this.#folded = folded;
  }

  of(kind: NameKind, within = "", onFailure = false): StoreName {
    let known: Map<string, string> | undefined;
    return (given, index) => {
      known ??= new Map();
      let stored = known.get(given);
      if (stored === undefined) {
        const use = { kind, name: this.#redact(given), within, onFailure };
        this.uses.push(use);
        stored = this.#folded?.has(foldedKey(use)) ? OTHER : use.name;
        known.set(given, stored);
      }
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
