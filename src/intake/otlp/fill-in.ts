/** A copy of `first`, with what it lacks taken from `second`. */
export function fillIn<Value extends object>(first: Value, second: Partial<Value> | undefined): Value {
  const filled = { ...first };
  for (const key in second) filled[key] ??= second[key] as Value[typeof key];
  return filled;
}
