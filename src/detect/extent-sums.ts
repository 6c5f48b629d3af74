import type { Observation } from "./onset.ts";
import type { CellObservation } from "./rise.ts";

/** How much of their baselines' error the cells of a tool or a model have in common. The rest averages out. */
const SHARED_DOUBT = 0.3;

const [CALLS, EXPECTED, DOUBT, OWN_DOUBT, FIELDS] = [0, 1, 2, 3, 4];
const NO_FAILURES: Observation["failures"] = [];

/** One class's minute, summed for every extent. A replay spends most of its evaluating here, hence the flat array. */
export class ExtentSums {
  #sums = new Float64Array(0);
  /** Only these are cleared for the next minute, so that its cost does not follow the number of extents. */
  readonly #filled: number[] = [];
  readonly #failures: (Observation["failures"] | undefined)[] = [];

  fill(cells: readonly CellObservation[], extentCount: number): void {
    for (const key of this.#filled.splice(0)) {
      for (let field = 0; field < FIELDS; field++) this.#sums[key * FIELDS + field] = 0;
      this.#failures[key] = undefined;
    }
    if (this.#sums.length < extentCount * FIELDS) this.#sums = new Float64Array(2 * extentCount * FIELDS);
    while (this.#failures.length < extentCount) this.#failures.push(undefined);
    const sums = this.#sums;
    for (const { extents, calls, expected, doubt, failures } of cells) {
      for (const { key } of extents) {
        const at = key * FIELDS;
        if (sums[at + CALLS] === 0) this.#filled.push(key);
        sums[at + CALLS] = (sums[at + CALLS] ?? 0) + calls;
        sums[at + EXPECTED] = (sums[at + EXPECTED] ?? 0) + expected;
        sums[at + DOUBT] = (sums[at + DOUBT] ?? 0) + doubt;
        sums[at + OWN_DOUBT] = (sums[at + OWN_DOUBT] ?? 0) + doubt * expected;
        if (failures.length === 0) continue;
        const own = this.#failures[key] ?? [];
        for (const failure of failures) own.push(failure);
        this.#failures[key] = own;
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
    return { calls, expected, doubt: shared + own, failures: this.#failures[key] ?? NO_FAILURES };
  }
}
