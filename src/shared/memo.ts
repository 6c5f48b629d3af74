import { LRUCache } from "lru-cache";

/** V8 hashes a longer string by its length alone, so a map of them would be searched one by one. */
const LONGEST_KEY = 16_000;
/** What an entry costs beyond its key, in characters. */
const ENTRY_WEIGHT = 64;

/** Results by text, in bounded memory: the keys that are kept weigh at most `capacity` characters. */
export function memo<Value extends NonNullable<unknown>>(
  capacity: number,
): (key: string, compute: (key: string) => Value) => Value {
  const known = new LRUCache<string, Value>({ max: Math.ceil(capacity / ENTRY_WEIGHT), maxSize: capacity });
  return (key, compute) => {
    if (key.length > LONGEST_KEY) return compute(key);
    let value = known.get(key);
    if (value === undefined) {
      value = compute(key);
      known.set(key, value, { size: key.length + ENTRY_WEIGHT });
    }
    return value;
  };
}
