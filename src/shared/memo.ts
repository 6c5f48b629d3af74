/** V8 hashes a longer string by its length alone, so a map of them would be searched one by one. */
const MAX_KEY_LENGTH = 16_000;
/** What an entry costs beyond its key, in characters. */
const ENTRY_WEIGHT = 64;

/**
 * Results by text, in bounded memory: the keys that are kept weigh at most `capacity` characters. It is asked several
 * times for every event, so it keeps no order of use, and starts afresh when it is full.
 */
export function memo<Value extends NonNullable<unknown>>(
  capacity: number,
): (key: string, compute: (key: string) => Value) => Value {
  const known = new Map<string, Value>();
  let weight = 0;
  return (key, compute) => {
    if (key.length > MAX_KEY_LENGTH) return compute(key);
    let value = known.get(key);
    if (value === undefined) {
      value = compute(key);
      if (weight + key.length + ENTRY_WEIGHT > capacity) {
        known.clear();
        weight = 0;
      }
      weight += key.length + ENTRY_WEIGHT;
      known.set(key, value);
    }
    return value;
  };
}
