import { UNKNOWN } from "../../events/error-classes.ts";
import type { ObservedArm } from "../../model/experiment.ts";

// Calls and failures by tool, model and Unknown group travel through the experiments' query as one map, so that the
// events are read once. A key's first letter says which of the three it names.
const [TOOL, MODEL, GROUP] = ["t", "m", "g"];

/** A count holds the calls in its low half and the failures in its high half, so that one sum adds both. */
const FAILURE = 2 ** 32;
const COUNT = `toUInt64(1 + ${FAILURE} * (errorClass != ''))`;
const BY_TOOL = `sumMap(map(toString(tool), ${COUNT}))`;
const BY_GROUP = `sumMapIf(map(groupId, ${COUNT}), errorClass = '${UNKNOWN}')`;
const prefixed = (letter: string, counts: string): string =>
  `arrayMap(key -> concat('${letter}', key), mapKeys(${counts}))`;

/** Aggregates over one model's tool calls. */
export const SLICE_MEASURES = {
  sliceKeys: `arrayConcat([concat('${MODEL}', raw.model)], ${prefixed(TOOL, BY_TOOL)}, ${prefixed(GROUP, BY_GROUP)})`,
  sliceCounts: `arrayConcat([sum(${COUNT})], mapValues(${BY_TOOL}), mapValues(${BY_GROUP}))`,
};
export const STORED_SLICES_SQL = "sliceKeys::Array(String) AS keysPart, sliceCounts AS countsPart";
export const NO_SLICES_SQL = "emptyArrayString() AS keysPart, emptyArrayUInt64() AS countsPart";

/** Aggregates that only string a session's slices together, which is far cheaper than adding them up. */
export const SESSION_SLICES_SQL =
  "groupArrayArray(keysPart) AS sessionKeys, groupArrayArray(countsPart) AS sessionCounts";
export const UNIT_SLICES_SQL = "sumMap(mapFromArrays(sessionKeys, sessionCounts)) AS unitSlices";

type Sums = number[];
export type SliceSums = [keys: string[], units: Sums, x: Sums, y: Sums, xx: Sums, yy: Sums, xy: Sums];

const overSlices = (term: string): string =>
  `arrayMap((x, y) -> ${term}, arrayMap(count -> toFloat64(count % ${FAILURE}), mapValues(unitSlices)),
    arrayMap(count -> toFloat64(intDiv(count, ${FAILURE})), mapValues(unitSlices)))`;

/** An aggregate over units that gives `SliceSums`. */
export const ARM_SLICES_SQL = `sumMap(mapKeys(unitSlices),
  ${["toFloat64(1)", "x", "y", "x * x", "y * y", "x * y"].map(overSlices).join(", ")})`;

export function toSlices(sums: SliceSums, titles: ReadonlyMap<string, string>): Pick<ObservedArm, "slices" | "groups"> {
  const [keys, ...columns] = sums;
  const found: Pick<ObservedArm, "slices" | "groups"> = { slices: [], groups: [] };
  for (const [index, key] of keys.entries()) {
    const [units = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0] = columns.map((column) => column[index]);
    const value = key.slice(1);
    if (key.startsWith(GROUP)) found.groups.push({ id: value, title: titles.get(value) ?? value, calls: x, units });
    else
      found.slices.push({
        dimension: key.startsWith(TOOL) ? "tool" : "model",
        value,
        errors: { units, x, y, xx, yy, xy },
      });
  }
  return found;
}

export const hasGroups = ([keys]: SliceSums): boolean => keys.some((key) => key.startsWith(GROUP));
