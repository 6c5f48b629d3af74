import type { FieldFault } from "../../model/invalid-arguments.ts";
import { groupBy } from "../../shared/group-by.ts";
import { keysOf } from "./fields.ts";

const MIN_CALLS = 3;
const ABSENT = "absent";

/** The shapes of one tool's arguments. */
export interface Shapes {
  failing: readonly unknown[];
  passingBefore: readonly unknown[];
  passingNow: readonly unknown[];
}

/** The field's type, `absent`, or undefined when what would hold it is not there either. */
function typeAt(shape: unknown, field: string): string | undefined {
  let value = shape;
  for (const part of field.match(/[^.[\]]+|\[\]/g) ?? []) {
    if (typeof value !== "object" || value === null) return undefined;
    const key = part === "[]" ? "0" : part;
    value = Object.hasOwn(value, key) ? (value as Record<string, unknown>)[key] : undefined;
  }
  if (value === undefined) return ABSENT;
  return typeof value === "string" ? value.replace(/\(.*/, "") : Array.isArray(value) ? "array" : "object";
}

/** The type that most failing calls give the field, if it passed before the release and no longer does. */
function typeNowRefused({ failing, passingBefore, passingNow }: Shapes, field: string): string | undefined {
  const [commonest] = groupBy(failing, (shape) => typeAt(shape, field) ?? null).sort((a, b) => b.length - a.length);
  const type = commonest && typeAt(commonest[0], field);
  if (!commonest || !type || commonest.length < failing.length / 2) return undefined;
  const count = (shapes: readonly unknown[]): number => shapes.filter((shape) => typeAt(shape, field) === type).length;
  const [before, now] = [count(passingBefore), count(passingNow)];
  // Without calls that pass now, only the message says that this field is the cause.
  const hasStopped = now * passingBefore.length <= (before * passingNow.length) / 10;
  return before >= MIN_CALLS && hasStopped ? type : undefined;
}

/** Whether calls passed before with what the message now blames. Shapes say nothing of values. */
export function passedBefore(shapes: Shapes, { field, fault }: FieldFault): boolean {
  return fault !== "bad_value" && fault !== "no_match" && typeNowRefused(shapes, field) !== undefined;
}

/** For messages that name no field: those whose absence, presence or type used to pass, and is now only in failures. */
export function fieldsNowRefused(shapes: Shapes): FieldFault[] {
  const { failing, passingNow } = shapes;
  if (passingNow.length < 4 * MIN_CALLS) return [];
  return [...new Set([...failing, ...passingNow].flatMap(keysOf))].flatMap((field): FieldFault[] => {
    const type = typeNowRefused(shapes, field);
    if (!type) return [];
    const isStillGiven = passingNow.some((shape) => keysOf(shape).includes(field));
    return [{ field, fault: type === ABSENT ? "missing" : isStillGiven ? "wrong_type" : "unexpected" }];
  });
}
