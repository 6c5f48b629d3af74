import { type Counts, rateOf } from "../../model/repair-exposure.ts";
import { sumOf } from "../../shared/group-by.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { TimeRange } from "../../shared/time.ts";

/** The run is picked from thousands of possible ones, so its interval is a wide one. */
const Z = 4;
const MIN_RATIO = 2;

/** `failures` counts each session once, so that one stuck session is no incident. */
export type Step = TimeRange & Counts;

const totalOf = (steps: readonly Step[]): Counts => ({
  calls: sumOf(steps, ({ calls }) => calls),
  failures: sumOf(steps, ({ failures }) => failures),
});

/** The run of steps with the most failures beyond this rate (Kadane's algorithm). */
function worstRun(steps: readonly Step[], rate: number): Step[] {
  let [start, excess, worst] = [0, 0, { start: 0, end: 0, excess: 0 }];
  for (const [index, { calls, failures }] of steps.entries()) {
    if (excess <= 0) [start, excess] = [index, 0];
    excess += failures - rate * calls;
    if (excess > worst.excess) worst = { start, end: index + 1, excess };
  }
  return steps.slice(worst.start, worst.end);
}

/** The time in which the failures clearly stand out from those around it, or else from the first of them to the last. */
export function findIncidentRange(steps: readonly Step[]): TimeRange | undefined {
  const all = totalOf(steps);
  const outside = (run: readonly Step[]): Counts => {
    const { calls, failures } = totalOf(run);
    return { calls: all.calls - calls, failures: all.failures - failures };
  };
  const rough = worstRun(steps, rateOf(all));
  // The edges are sharper against a rate between the incident's and the background's.
  const run = worstRun(steps, (3 * rateOf(outside(rough)) + rateOf(totalOf(rough))) / 4);
  const [inside, around] = [totalOf(run), outside(run)];
  const standsOut =
    wilsonInterval(inside.failures, inside.calls, Z).low >
    MIN_RATIO * wilsonInterval(around.failures, around.calls).high;
  const chosen = standsOut ? run : steps.filter(({ failures }) => failures > 0);
  const [first, last] = [chosen[0], chosen.at(-1)];
  return first && last && { from: first.from, to: last.to };
}
