import { LRUCache } from "lru-cache";
import { MINUTE_MS } from "../../shared/time.ts";
import { isObject } from "../json/values.ts";
import type { Sighting } from "./sighting.ts";
import { type Draft, Thread } from "./thread.ts";

const MEMORY_BYTES = 64 * 2 ** 20;
/** A tool's span is sent when it ends, which for a build or a test run is long after its model's. */
const QUIET_MS = 30 * MINUTE_MS;
/** A sighting with its event and bookkeeping on the heap, without arguments or error text. */
const BYTES = { link: 400, call: 1500 };

/** The traces and sessions that this process has seen lately. Forgetting one loses no call, only a late correction. */
export class Threads {
  readonly #threads = new LRUCache<string, Thread>({ maxSize: MEMORY_BYTES, ttl: QUIET_MS, ttlAutopurge: true });
  readonly #sizes = new WeakMap<Sighting, number>();

  add(sightings: readonly Sighting[]): Draft[] {
    const byThread = new Map<string, Sighting[]>();
    for (const sighting of sightings) {
      const ofThread = byThread.get(sighting.thread) ?? [];
      byThread.set(sighting.thread, ofThread);
      ofThread.push(sighting);
      this.#sizes.set(sighting, sizeOf(sighting));
    }
    return [...byThread].flatMap(([name, ofThread]) => {
      const thread = this.#threads.get(name) ?? new Thread();
      const drafts = thread.add(ofThread);
      let size = BYTES.call;
      for (const sighting of thread.sightings) size += this.#sizes.get(sighting) ?? 0;
      // The cache takes a new size only with a new entry.
      this.#threads.delete(name);
      this.#threads.set(name, thread, { size });
      return drafts;
    });
  }
}

function sizeOf({ event, context, references }: Sighting): number {
  const content = event?.type === "tool_call" ? [event.arguments, event.error] : event?.toolsCalled;
  return (event ? BYTES.call : BYTES.link) + bytesOf([content, references, context?.labels, context?.experiments]);
}

function bytesOf(value: unknown): number {
  if (typeof value === "string") return 16 + value.length;
  if (!isObject(value) && !Array.isArray(value)) return 8;
  let bytes = 32;
  if (Array.isArray(value)) for (const item of value) bytes += bytesOf(item);
  else for (const key in value) bytes += key.length + bytesOf(value[key]);
  return bytes;
}
