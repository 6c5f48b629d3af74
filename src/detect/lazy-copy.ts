/** A smaller Map is copied at once, which is quicker than keeping track of it. */
const MAX_EAGER_ENTRIES = 16;

/**
 * A deep copy of plain data and Maps, in which a large Map's entry is copied only when it is read. So its cost follows
 * what is used of it. The original must not change while the copy is in use.
 */
export function lazyCopy<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(lazyCopy) as Value;
  if (value instanceof Map) {
    if (value.size > MAX_EAGER_ENTRIES) return new LazyMap(value) as Value;
    const copy = new Map();
    for (const [key, entry] of value) copy.set(key, lazyCopy(entry));
    return copy as Value;
  }
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = lazyCopy(copy[key]);
  return copy;
}

/** A Map's values, for a caller that will not change them. None of a lazy copy's is copied for this. */
export function peekValues<Value>(map: Map<unknown, Value>): Readonly<Value>[] {
  return map instanceof LazyMap ? Array.from(map.keys(), (key) => map.peek(key)) : [...map.values()];
}

/** The Map that it extends holds the entries that were added, which come last as in any Map. */
class LazyMap<Key, Value> extends Map<Key, Value> {
  readonly #original: ReadonlyMap<Key, Value>;
  readonly #copies = new Map<Key, Value>();
  readonly #deleted = new Set<Key>();

  constructor(original: ReadonlyMap<Key, Value>) {
    super();
    this.#original = original;
  }

  #isOriginal(key: Key): boolean {
    return this.#original.has(key) && !this.#deleted.has(key);
  }

  peek(key: Key): Value | undefined {
    if (!this.#isOriginal(key)) return super.get(key);
    return (this.#copies.has(key) ? this.#copies : this.#original).get(key);
  }

  override get size(): number {
    return this.#original.size - this.#deleted.size + super.size;
  }

  override has(key: Key): boolean {
    return this.#isOriginal(key) || super.has(key);
  }

  override get(key: Key): Value | undefined {
    if (!this.#isOriginal(key)) return super.get(key);
    if (!this.#copies.has(key)) this.#copies.set(key, lazyCopy(this.#original.get(key) as Value));
    return this.#copies.get(key);
  }

  override set(key: Key, value: Value): this {
    if (!this.#isOriginal(key)) return super.set(key, value);
    this.#copies.set(key, value);
    return this;
  }

  override delete(key: Key): boolean {
    if (!this.#isOriginal(key)) return super.delete(key);
    this.#deleted.add(key);
    return true;
  }

  override clear(): void {
    for (const key of this.keys()) this.delete(key);
  }

  override *keys(): MapIterator<Key> {
    for (const key of this.#original.keys()) if (!this.#deleted.has(key)) yield key;
    yield* super.keys();
  }

  override *values(): MapIterator<Value> {
    for (const key of this.keys()) yield this.get(key) as Value;
  }

  override *entries(): MapIterator<[Key, Value]> {
    for (const key of this.keys()) yield [key, this.get(key) as Value];
  }

  override [Symbol.iterator](): MapIterator<[Key, Value]> {
    return this.entries();
  }

  override forEach(visit: (value: Value, key: Key, map: Map<Key, Value>) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }
}
