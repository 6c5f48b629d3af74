import { type Digests, extendChain } from "./digests.ts";

/** About 10 MB in all. Forgetting costs space and nothing else: the next call stores its whole history again. */
const CHAINS_PER_GENERATION = 40_000;

/**
 * Every request repeats the history before it, so a session's marks would grow with the square of its length.
 * This leaves out the first marks of a request when an earlier event of the session already holds them.
 */
export class HistoryShortener {
  /** For a session's list of marks, the id of the event that holds its last one. */
  #recent = new Map<string, string>();
  #older = new Map<string, string>();

  shorten(sessionId: string, eventId: string, digests: Digests): Digests {
    let chain = digests.base;
    const chains = digests.sent.map((mark) => {
      chain = extendChain(chain, mark);
      return chain;
    });
    // An event that is sent again must not refer to its own first copy, which may never have been stored.
    const lastKnown = chains.findLastIndex((known) => (this.#holderOf(known + sessionId) ?? eventId) !== eventId);
    for (const added of chains.slice(lastKnown + 1)) this.#remember(added + sessionId, eventId);
    return lastKnown < 0 ? digests : { ...digests, base: chains[lastKnown], sent: digests.sent.slice(lastKnown + 1) };
  }

  #holderOf(key: string): string | undefined {
    return this.#recent.get(key) ?? this.#older.get(key);
  }

  #remember(key: string, eventId: string): void {
    if (this.#recent.size >= CHAINS_PER_GENERATION) [this.#older, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(key, eventId);
  }
}
