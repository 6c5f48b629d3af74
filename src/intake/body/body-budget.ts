import { UnavailableError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";

const [KIB, MIB] = [2 ** 10, 2 ** 20];

/**
 * Bodies wait only for others of about their size. Sizes are those once inflated. The rows of short events take ten
 * times their bytes, so a large body counts for `minBytes` at least.
 */
const SIZE_CLASSES = [
  { maxBytes: 2 * KIB, minBytes: 0, together: 2 * MIB },
  { maxBytes: 64 * KIB, minBytes: 0, together: 4 * MIB },
  { maxBytes: MIB, minBytes: 0, together: 16 * MIB },
  { maxBytes: Number.POSITIVE_INFINITY, minBytes: 20 * MIB, together: 64 * MIB },
];

/** Shorter than most clients and proxies wait for an answer. */
const MAX_WAIT_MS = 30 * SECOND_MS;

interface Waiting {
  bytes: number;
  start(): void;
}

/** Bounds the bodies that are inflated, parsed or waiting to be durable. The rest wait their turn as they came. */
export class BodyBudget {
  readonly #classes = SIZE_CLASSES.map((limits) => ({ ...limits, used: 0, waiting: new Set<Waiting>() }));
  readonly #onRefused: (size: number) => void;

  constructor(onRefused: (size: number) => void) {
    this.#onRefused = onRefused;
  }

  async within<Result>(size: number, work: () => Promise<Result>): Promise<Result> {
    const own = this.#classes.find(({ maxBytes }) => size <= maxBytes);
    if (!own) throw new RangeError(`Not a size: ${size}`);
    const bytes = Math.min(Math.max(size, own.minBytes), own.together);

    const startWaiting = (): void => {
      for (const next of own.waiting) {
        if (own.used + next.bytes > own.together) return;
        own.used += next.bytes;
        own.waiting.delete(next);
        next.start();
      }
    };

    if (own.waiting.size === 0 && own.used + bytes <= own.together) own.used += bytes;
    else {
      await new Promise<void>((resolve, reject) => {
        const timer = setTimeout(() => {
          own.waiting.delete(waiting);
          this.#onRefused(size);
          reject(new UnavailableError(`Other bodies of this size have been ahead for ${MAX_WAIT_MS / 1000} s`, 429));
          startWaiting();
        }, MAX_WAIT_MS);
        const waiting = { bytes, start: () => resolve(clearTimeout(timer)) };
        own.waiting.add(waiting);
      });
    }
    try {
      return await work();
    } finally {
      own.used -= bytes;
      startWaiting();
    }
  }
}
