import type { Condition, ShapeCondition, ValueCondition } from "../../model/repair-slice.ts";
import type { CallTraits } from "../../store/repair-slices.ts";

const SIZES = [2, 10, 100, 1000, 10_000, 100_000, 1_000_000];

/** Reads a shape as intake writes it: `{"path":"string(24)","edits":[{"line":"number"},"+2 more"]}`. */
function shapeConditions(shape: unknown, path: ShapeCondition["path"]): ShapeCondition[] {
  if (shape === null) return [];
  const at = { field: "arguments", path } as const;
  const typed = (type: string, size?: number): ShapeCondition[] => [
    { ...at, test: "given" },
    { ...at, test: "type", type },
    ...(size === 0 ? [{ ...at, test: "empty" } as const] : []),
    ...SIZES.filter((min) => (size ?? 0) >= min).map((min) => ({ ...at, test: "minSize", type, size: min }) as const),
  ];
  if (Array.isArray(shape)) {
    const length = 1 + Number(/\d+/.exec(`${shape[1] ?? ""}`)?.[0] ?? 0);
    return [...typed("array", length), ...shapeConditions(shape[0], [...path, null])];
  }
  if (typeof shape === "object") {
    const members = Object.entries(shape).flatMap(([key, inner]) => shapeConditions(inner, [...path, key]));
    return [...typed("object"), ...members];
  }
  const [, type, size] = /^(\w+)(?:\((\d+)\))?$/.exec(`${shape}`) ?? [];
  return type ? typed(type, size === undefined ? undefined : Number(size)) : [];
}

function valueConditions({ tool, model, harnessVersion, program, labels, experiments }: CallTraits): ValueCondition[] {
  const conditions = (field: ValueCondition["field"], values: Record<string, string | null>): ValueCondition[] =>
    Object.entries(values).flatMap(([dimension, value]) => (value ? { field, anyOf: [{ dimension, value }] } : []));
  return [
    ...conditions("tool", { tool }),
    ...conditions("model", { model }),
    ...conditions("harnessVersion", { harnessVersion }),
    ...conditions("program", { program }),
    ...conditions("labels", labels),
    ...conditions("experiments", experiments),
  ];
}

/** A call with every simple condition that it meets, by that condition's JSON. */
export interface DescribedCall {
  hasShape: boolean;
  conditions: ReadonlyMap<string, Condition>;
}

export function describeCall(call: CallTraits): DescribedCall {
  const conditions = [...valueConditions(call), ...shapeConditions(call.argumentShape, [])];
  return {
    hasShape: call.argumentShape !== null,
    conditions: new Map(conditions.map((condition) => [JSON.stringify(condition), condition])),
  };
}

/** Made once for a condition, since it is put to hundreds of calls. */
export function testOf(condition: Condition): (call: DescribedCall) => boolean {
  const { field } = condition;
  if (field !== "arguments") {
    const keys = condition.anyOf.map((one) => JSON.stringify({ field, anyOf: [one] }));
    return ({ conditions }) => keys.some((key) => conditions.has(key));
  }
  const { path, test, type, size } = condition;
  const key = JSON.stringify({ field, path, test: test === "absent" ? "given" : test, type, size });
  return ({ hasShape, conditions }) => hasShape && conditions.has(key) !== (test === "absent");
}
