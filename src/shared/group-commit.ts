import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "./errors.ts";

export interface GroupCommitOptions<Item, Result> {
  /** "The store", for messages. */
  destination: string;
  /** What it gives goes to every caller in the group. */
  commit(items: readonly Item[]): Promise<Result>;
  queueLimitBytes: number;
  maxGroupBytes: number;
  /** A group smaller than `bytes` waits until `spacingMs` after the last one began, to gather more. */
  small: { bytes: number; spacingMs: number };
  /** While more is known to be on its way, a group smaller than `bytes` waits for it, for `maxWaitMs` at most. */
  growth?: { bytes: number; maxWaitMs: number; isMoreComing(): boolean };
}

const GROWTH_CHECK_MS = 4;

interface Waiting<Item, Result> {
  item: Item;
  bytes: number;
  resolve(result: Result): void;
  reject(error: Error): void;
}

/** A bounded queue. Whatever arrives during one commit goes into the next, and its callers wait for that together. */
export class GroupCommit<Item, Result = void> {
  readonly #options: GroupCommitOptions<Item, Result>;
  readonly #waiting: Waiting<Item, Result>[] = [];
  #queuedBytes = 0;
  #draining: Promise<void> | undefined;
  #lastCommitAt = Number.NEGATIVE_INFINITY;

  constructor(options: GroupCommitOptions<Item, Result>) {
    this.#options = options;
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  /** Ask before the work of encoding an item, so that a refusal costs next to nothing. */
  refuseIfFull(): void {
    if (this.#queuedBytes >= this.#options.queueLimitBytes) throw new UnavailableError("The write queue is full", 429);
  }

  add(item: Item, bytes: number): Promise<Result> {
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
      for (const since = performance.now(); this.#shouldGrow(since); ) await sleep(GROWTH_CHECK_MS);
      this.#lastCommitAt = performance.now();
      await this.#commit(this.#takeGroup());
    }
    this.#draining = undefined;
  }

  #shouldGrow(since: number): boolean {
    const { growth } = this.#options;
    if (!growth || this.#queuedBytes >= growth.bytes) return false;
    return performance.now() - since < growth.maxWaitMs && growth.isMoreComing();
  }

  #takeGroup(): Waiting<Item, Result>[] {
    let bytes = 0;
    const end = this.#waiting.findIndex((waiting, index) => {
      bytes += waiting.bytes;
      return index > 0 && bytes > this.#options.maxGroupBytes;
    });
    const group = this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
    // Small items do not wait behind large ones.
    let room = this.#options.small.bytes;
    for (const waiting of this.#waiting.splice(0)) {
      const fits = waiting.bytes <= Math.min(room, this.#options.small.bytes / 2);
      if (fits) room -= waiting.bytes;
      (fits ? group : this.#waiting).push(waiting);
    }
    return group;
  }

  async #commit(group: Waiting<Item, Result>[]): Promise<void> {
    const { commit, destination } = this.#options;
    try {
      const result = await commit(group.map(({ item }) => item));
      for (const waiting of group) waiting.resolve(result);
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
