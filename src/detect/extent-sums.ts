import { entryOf } from "../shared/maps.ts";
import type { Observation } from "./onset.ts";
import type { CellObservation } from "./rise.ts";

/** How much of their baselines' error the cells of a tool or a model have in common. The rest averages out. */
const SHARED_DOUBT = 0.3;

const [CALLS, EXPECTED, DOUBT, OWN_DOUBT, FIELDS] = [0, 1, 2, 3, 4];
const NO_FAILURES: Observation["failures"] = [];

/** One class's minute, summed for every extent. A replay spends most of its evaluating here, hence the flat array. */
export class ExtentSums {
  readonly #sums: Float64Array;
  readonly #failures = new Map<number, Observation["failures"]>();

  constructor(extentCount: number) {
    this.#sums = new Float64Array(extentCount * FIELDS);
  }

  fill(cells: readonly CellObservation[]): void {
    const sums = this.#sums.fill(0);
    this.#failures.clear();
    for (const { extents, calls, expected, doubt, failures } of cells) {
      for (const { key } of extents) {
        const at = key * FIELDS;
        sums[at + CALLS] = (sums[at + CALLS] ?? 0) + calls;
        sums[at + EXPECTED] = (sums[at + EXPECTED] ?? 0) + expected;
        sums[at + DOUBT] = (sums[at + DOUBT] ?? 0) + doubt;
        sums[at + OWN_DOUBT] = (sums[at + OWN_DOUBT] ?? 0) + doubt * expected;
        for (const failure of failures) entryOf(this.#failures, key, () => []).push(failure);
      }
    }
  }

  /** Undefined when the extent had no calls. */
  of(key: number): Observation | undefined {
    const at = key * FIELDS;
    const calls = this.#sums[at + CALLS];
    if (!calls) return undefined;
    const expected = this.#sums[at + EXPECTED] ?? 0;
    const shared = SHARED_DOUBT * (this.#sums[at + DOUBT] ?? 0);
    const own = ((1 - SHARED_DOUBT) * (this.#sums[at + OWN_DOUBT] ?? 0)) / expected;
    return { calls, expected, doubt: shared + own, failures: this.#failures.get(key) ?? NO_FAILURES };
  }
}
