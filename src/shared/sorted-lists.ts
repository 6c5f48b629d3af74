/** A sorted list for each key. No two items may compare as equal. */
export class SortedLists<Item> {
  readonly #lists = new Map<string, Item[]>();
  readonly #compare: (a: Item, b: Item) => number;

  constructor(compare: (a: Item, b: Item) => number) {
    this.#compare = compare;
  }

  get(key: string): readonly Item[] {
    return this.#lists.get(key) ?? [];
  }

  add(key: string, item: Item): void {
    const list = this.#lists.get(key);
    if (list) list.splice(this.#countBefore(list, item), 0, item);
    else this.#lists.set(key, [item]);
  }

  delete(key: string, item: Item): void {
    const list = this.#lists.get(key) ?? [];
    const index = this.#countBefore(list, item);
    if (list[index] === item) list.splice(index, 1);
  }

  lastBefore(key: string, item: Item): Item | undefined {
    const list = this.get(key);
    return list[this.#countBefore(list, item) - 1];
  }

  from(key: string, item: Item): Item[] {
    const list = this.get(key);
    return list.slice(this.#countBefore(list, item));
  }

  #countBefore(list: readonly Item[], item: Item): number {
    let [low, high] = [0, list.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#compare(list[middle] as Item, item) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
