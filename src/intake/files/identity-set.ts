const FIRST_SLOTS = 16;
const MAX_LOAD = 0.7;

/**
 * The identities seen so far, each as a 64-bit hash in an open-addressed table: about 20 bytes apiece, where a Set of
 * strings takes 100 and stops at 16 million. Among 100 million, the odds that any two collide are 1 in 3,700.
 */
export class IdentitySet {
  /** Two words a slot. The second is never 0 in a slot that is taken. */
  #words = new Int32Array(2 * FIRST_SLOTS);
  #size = 0;

  /** Whether the identity is new. */
  add(...parts: readonly string[]): boolean {
    const [low, high] = hashOf(parts);
    const at = slotOf(this.#words, low, high);
    if (this.#words[at + 1] !== 0) return false;
    this.#words[at] = low;
    this.#words[at + 1] = high;
    if (++this.#size > (MAX_LOAD * this.#words.length) / 2) this.#grow();
    return true;
  }

  has(...parts: readonly string[]): boolean {
    return this.#words[slotOf(this.#words, ...hashOf(parts)) + 1] !== 0;
  }

  #grow(): void {
    const old = this.#words;
    this.#words = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += 2) {
      const low = old[from] ?? 0;
      const high = old[from + 1];
      if (!high) continue;
      const at = slotOf(this.#words, low, high);
      this.#words[at] = low;
      this.#words[at + 1] = high;
    }
  }
}

function hashOf(parts: readonly string[]): [low: number, high: number] {
  let low = 0x243f6a88;
  let high = 0x13198a2e;
  for (const part of parts) {
    // The length goes in first, so that ("ab", "c") and ("a", "bc") differ.
    for (let index = -1; index < part.length; index++) {
      const unit = index < 0 ? part.length : part.charCodeAt(index);
      low = Math.imul(low ^ unit, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high + low, 0x85ebca77);
      high ^= high >>> 13;
      low = (low + high) | 0;
    }
  }
  return [low, high || 1];
}

/** The slot that holds the hash, or the free one where it belongs. */
function slotOf(words: Int32Array, low: number, high: number): number {
  const mask = words.length - 1;
  let at = (low << 1) & mask;
  while (words[at + 1] !== 0 && (words[at + 1] !== high || words[at] !== low)) at = (at + 2) & mask;
  return at;
}
