/** The value under `key`, which is made and stored if there is none. */
export function entryOf<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: NoInfer<Value>): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** One key for two names, whatever characters they hold. Null stands for all. */
export function pairKey(first: string | null, second: string | null): string {
  return `${first?.length ?? 0}:${first ?? ""}${second ?? ""}`;
}
