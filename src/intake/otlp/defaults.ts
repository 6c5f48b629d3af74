/** Gives `target` what it lacks from `source`. On Node 20 this is several times as fast as a spread with more fields. */
export function applyDefaults<Value extends object>(target: Value, source: Partial<Value> | undefined): Value {
  for (const key in source) target[key] ??= source[key] as Value[typeof key];
  return target;
}
