import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "./errors.ts";

export interface GroupCommitOptions<Item> {
  /** "The store", for messages. */
  destination: string;
  commit(items: readonly Item[]): Promise<void>;
  queueLimitBytes: number;
  largestGroupBytes: number;
  /** A group smaller than `bytes` waits until `spacingMs` after the last one began, to gather more. */
  small: { bytes: number; spacingMs: number };
}

interface Waiting<Item> {
  item: Item;
  bytes: number;
  resolve(): void;
  reject(error: Error): void;
}

/** A bounded queue. Whatever arrives during one commit goes into the next, and its callers wait for that together. */
export class GroupCommit<Item> {
  readonly #options: GroupCommitOptions<Item>;
  readonly #waiting: Waiting<Item>[] = [];
  #queuedBytes = 0;
  #draining: Promise<void> | undefined;
  #lastCommitAt = Number.NEGATIVE_INFINITY;

  constructor(options: GroupCommitOptions<Item>) {
    this.#options = options;
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  /** Ask before the work of encoding an item, so that a refusal costs next to nothing. */
  refuseIfFull(): void {
    if (this.#queuedBytes >= this.#options.queueLimitBytes) throw new UnavailableError("The write queue is full", 429);
  }

  add(item: Item, bytes: number): Promise<void> {
    this.#queuedBytes += bytes;
    return new Promise((resolve, reject) => {
      this.#waiting.push({ item, bytes, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async close(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    const { small } = this.#options;
    while (this.#waiting.length > 0) {
      const pause = this.#lastCommitAt + small.spacingMs - performance.now();
      if (pause > 0 && this.#queuedBytes < small.bytes) await sleep(pause);
      this.#lastCommitAt = performance.now();
      await this.#commit(this.#takeGroup());
    }
    this.#draining = undefined;
  }

  #takeGroup(): Waiting<Item>[] {
    let bytes = 0;
    const end = this.#waiting.findIndex((waiting, index) => {
      bytes += waiting.bytes;
      return index > 0 && bytes > this.#options.largestGroupBytes;
    });
    return this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
  }

  async #commit(group: Waiting<Item>[]): Promise<void> {
    const { commit, destination } = this.#options;
    try {
      await commit(group.map(({ item }) => item));
      for (const waiting of group) waiting.resolve();
    } catch (cause) {
      const error = new UnavailableError(`${destination} did not take the events: ${messageOf(cause)}`, 503, { cause });
      // Those behind would each sit out the same timeout, so they are told now.
      group.push(...this.#waiting.splice(0));
      for (const waiting of group) waiting.reject(error);
    } finally {
      for (const waiting of group) this.#queuedBytes -= waiting.bytes;
    }
  }
}
