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
    if (!place(this.#words, low, high || 1)) return false;
    if (++this.#size > (MAX_LOAD * this.#words.length) / 2) this.#grow();
    return true;
  }

  #grow(): void {
    const old = this.#words;
    this.#words = new Int32Array(2 * old.length);
    for (let at = 0; at < old.length; at += 2) {
      const high = old[at + 1];
      if (high) place(this.#words, old[at] ?? 0, high);
    }
  }
}

function place(words: Int32Array, low: number, high: number): boolean {
  const mask = words.length - 1;
  for (let at = (low << 1) & mask; ; at = (at + 2) & mask) {
    if (words[at + 1] === high && words[at] === low) return false;
    if (words[at + 1] !== 0) continue;
    words[at] = low;
    words[at + 1] = high;
    return true;
  }
}
