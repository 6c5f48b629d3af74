import { UNKNOWN } from "../../events/error-classes.ts";
import type { ObservedArm } from "../../model/experiment.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import type { InsightFilter } from "./scope.ts";

// Calls and failures by tool, model and Unknown group travel through the experiments' query as one map, so that the
// events are read once. A key's first letter says which of the three it names.
const [TOOL, MODEL, GROUP] = ["t", "m", "g"];

const KEYS = `arrayFilter(key -> length(key) > 1,
  [concat('${TOOL}', tool), concat('${MODEL}', model), if(errorClass = '${UNKNOWN}', concat('${GROUP}', groupId), '')])`;
const forEachKey = (value: string): string => `arrayWithConstant(length(${KEYS}), toFloat64(${value}))`;

/** An aggregate over tool calls: the keys, their calls and their failures. */
export const SLICES_SQL = `sumMap(CAST(${KEYS}, 'Array(String)'), ${forEachKey("1")}, ${forEachKey("errorClass != ''")})`;
export const NO_SLICES_SQL = "(emptyArrayString(), emptyArrayFloat64(), emptyArrayFloat64())";

export const mergedSlicesSql = (column: string): string => `sumMap(${column}.1, ${column}.2, ${column}.3)`;

type Sums = number[];
export type SliceSums = [keys: string[], units: Sums, x: Sums, y: Sums, xx: Sums, yy: Sums, xy: Sums];

/** An aggregate over units that gives `SliceSums`. */
export function armSlicesSql(column: string): string {
  const terms = ["toFloat64(1)", "x", "y", "x * x", "y * y", "x * y"];
  const arrays = terms.map((term) => `arrayMap((x, y) -> ${term}, ${column}.2, ${column}.3)`);
  return `sumMap(${column}.1, ${arrays.join(", ")})`;
}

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

/** The titles of the Unknown groups in the range, if any of the arms has one. */
export async function readGroupTitles(
  db: Database,
  filter: InsightFilter,
  arms: readonly SliceSums[],
): Promise<Map<string, string>> {
  if (!arms.some(([keys]) => keys.some((key) => key.startsWith(GROUP)))) return new Map();
  const { sql, params } = rawCondition(filter);
  return new Map(
    await db.tuples<[string, string]>(
      `SELECT groupId, min(title) FROM tool_calls WHERE errorClass = '${UNKNOWN}' AND ${sql} GROUP BY groupId`,
      params,
    ),
  );
}
