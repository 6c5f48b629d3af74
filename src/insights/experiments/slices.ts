import type { ObservedArm, SliceErrors } from "../../model/experiment.ts";
import { NO_MOMENTS, sequentialQuantile } from "../../shared/estimate.ts";
import { counted, formatCount } from "../../shared/format.ts";
import { type Counts, chanceOfExcess, effectiveCounts, smallestChance } from "./exact-test.ts";
import type { NewGroup, Slice } from "./schema.ts";

/** The chance below which one of `tests` differences counts, given the units on each side. */
export type Level = (tests: number, controlUnits: number, units: number) => number;

/** The chance of ever naming a tool or model wrongly in an experiment, and the same again for a new error group. */
const FALSE_FINDING_RATE = 0.01;
/** One tool or one error is met by far fewer units than a whole experiment has. */
const TUNED_FOR_UNITS = 200;

/** The normal tail beyond the boundary that holds at every look, by Gordon's lower bound. */
export function levelForAnyLooks(variantsCompared: number): Level {
  return (tests, controlUnits, units) => {
    const alpha = FALSE_FINDING_RATE / (tests * variantsCompared);
    const z = sequentialQuantile(controlUnits, units, alpha, TUNED_FOR_UNITS);
    return (Math.exp(-(z ** 2) / 2) / Math.sqrt(2 * Math.PI)) * (z / (1 + z ** 2));
  };
}

const keyOf = ({ dimension, value }: SliceErrors): string => `${dimension} ${value}`;
const RANKS = { worse: 0, better: 1, none: 2 };

/** The error rate of each tool and model on both sides: the harmed first, then the helped, then by failures. */
export function compareSlices(control: readonly SliceErrors[], arm: readonly SliceErrors[], level: Level): Slice[] {
  const byKey = (slices: readonly SliceErrors[]) => new Map(slices.map((slice) => [keyOf(slice), slice]));
  const [controlSlices, armSlices] = [byKey(control), byKey(arm)];
  const pairs = [...byKey([...control, ...arm])].map(([key, { dimension, value }]) => {
    const before = controlSlices.get(key)?.errors ?? NO_MOMENTS;
    const after = armSlices.get(key)?.errors ?? NO_MOMENTS;
    const levelAmong = (tests: number): number =>
      before.units > 0 && after.units > 0 ? level(tests, before.units, after.units) : 0;
    return { dimension, value, before, after, levelAmong, counts: effectiveCounts(before, after) };
  });
  // One with too few failures to show anything cannot be a false finding, so it takes none of the allowance (Tarone).
  const tests = Math.max(1, pairs.filter(({ counts, levelAmong }) => smallestChance(...counts) < levelAmong(1)).length);
  return pairs
    .map(({ dimension, value, before, after, levelAmong, counts: [controlCounts, counts] }): Slice => {
      const exceeds = (side: Counts, other: Counts): boolean => chanceOfExcess(side, other) < levelAmong(tests);
      const isWorse = exceeds(counts, controlCounts);
      const direction = isWorse ? "worse" : exceeds(controlCounts, counts) ? "better" : null;
      const wouldShowBreak = exceeds({ failed: after.units, total: after.units }, { failed: 0, total: before.units });
      return {
        dimension,
        value,
        controlCalls: before.x,
        controlFailures: before.y,
        calls: after.x,
        failures: after.y,
        judged: wouldShowBreak || direction !== null,
        direction,
      };
    })
    .sort(
      (a, b) =>
        RANKS[a.direction ?? "none"] - RANKS[b.direction ?? "none"] ||
        b.failures - a.failures ||
        a.value.localeCompare(b.value, "en"),
    );
}

/** Unknown error groups that only the variant has. A rare old bug may miss the control by chance, so each is tested. */
export function findNewGroups(control: ObservedArm, arm: ObservedArm, level: Level): NewGroup[] {
  const [controlUnits, armUnits] = [control.metrics.tool_error_rate.units, arm.metrics.tool_error_rate.units];
  if (controlUnits === 0 || armUnits === 0) return [];
  const unitsById = ({ groups }: ObservedArm) => new Map(groups.map(({ id, units }) => [id, units]));
  const [before, after] = [unitsById(control), unitsById(arm)];
  const countsOf = (id: string): [Counts, Counts] => [
    { failed: after.get(id) ?? 0, total: armUnits },
    { failed: before.get(id) ?? 0, total: controlUnits },
  ];
  const ids = [...new Set([...before.keys(), ...after.keys()])];
  const tests = ids.filter((id) => smallestChance(...countsOf(id)) < level(1, controlUnits, armUnits)).length;
  const limit = level(Math.max(1, tests), controlUnits, armUnits);
  return arm.groups
    .filter(({ id }) => !before.has(id))
    .map((group) => ({ ...group, significant: chanceOfExcess(...countsOf(group.id)) < limit }))
    .sort((a, b) => b.units - a.units || a.id.localeCompare(b.id, "en"));
}

/** "grep fails 20 of 20 calls, against 0 of 20". */
export function describeSlice({ dimension, value, failures, calls, controlFailures, controlCalls }: Slice): string {
  const subject = dimension === "tool" ? `${value} fails` : `tools on ${value} fail`;
  const usual = `${formatCount(controlFailures)} of ${formatCount(controlCalls)}`;
  return `${subject} ${formatCount(failures)} of ${counted(calls, "call")}, against ${usual}`;
}

export function describeNewGroup({ title, units }: NewGroup): string {
  return `a new Unknown error in ${counted(units, "user or session", "users or sessions")}: ${title}`;
}

/** What is said of a slice in a table. */
export function sliceResult({ direction, judged, calls, controlCalls }: Slice): string {
  if (direction) return direction === "worse" ? "harmed" : "helped";
  if (calls === 0) return "only in the control";
  if (controlCalls === 0) return "only in the variant";
  return judged ? "no clear change" : "too few sessions to tell";
}
