import { hash } from "node:crypto";

/** A stream of draws that depends on its key alone, so that any part of a simulation can be made without the rest. */
export class Random {
  #state: number;

  constructor(...key: readonly (string | number)[]) {
    this.#state = hash("md5", key.join("\n"), "buffer").readInt32LE();
  }

  /** In (0, 1). A Weyl sequence through a 32-bit mixing function. */
  uniform(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (((mixed ^ (mixed >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  /** With a median of 1. */
  logNormal(deviation: number): number {
    return Math.exp(deviation * this.normal());
  }

  exponential(mean: number): number {
    return -mean * Math.log(this.uniform());
  }

  poisson(mean: number): number {
    let count = 0;
    for (let left = mean - this.exponential(1); left > 0; left -= this.exponential(1)) count++;
    return count;
  }

  pick<Item>(items: readonly Item[], weightOf: (item: Item) => number = () => 1): Item {
    let left = this.uniform() * items.reduce((sum, item) => sum + weightOf(item), 0);
    for (const item of items) {
      left -= weightOf(item);
      if (left <= 0) return item;
    }
    throw new Error("There is nothing to pick from");
  }
}
