import { LRUCache } from "lru-cache";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { groupBy } from "../../shared/group-by.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import { isObject } from "../json/values.ts";
import { withResultJudged } from "../results.ts";
import type { Observation } from "./observation.ts";
import { type CallUpdate, TraceBuffer } from "./trace-buffer.ts";

const MAX_BYTES = 64 * 2 ** 20;
/** A tool's span is sent when it ends, which for a build or a test run is long after its model's. */
const IDLE_MS = 30 * MINUTE_MS;
/** An observation with its event and bookkeeping on the heap, without arguments or error text. */
const BYTES = { link: 400, call: 1500 };

/** The traces and sessions that this process has seen lately. Forgetting one loses no call, only a late correction. */
export class TraceCache {
  readonly #buffers = new LRUCache<string, TraceBuffer>({ maxSize: MAX_BYTES, ttl: IDLE_MS, ttlAutopurge: true });
  readonly #sizes = new WeakMap<Observation, number>();
  readonly #resultRules: ResultRules | undefined;

  constructor(resultRules?: ResultRules) {
    this.#resultRules = resultRules;
  }

  add(observations: readonly Observation[]): CallUpdate[] {
    for (const observation of observations) {
      const { event } = observation;
      if (event?.type === "tool_call") observation.event = withResultJudged(event, this.#resultRules);
      this.#sizes.set(observation, sizeOf(observation));
    }
    return groupBy(observations, ({ traceKey }) => traceKey).flatMap((ofTrace) => {
      const name = ofTrace[0].traceKey;
      const buffer = this.#buffers.get(name) ?? new TraceBuffer();
      const updates = buffer.add(ofTrace);
      let size = BYTES.call;
      for (const observation of buffer.observations) size += this.#sizes.get(observation) ?? 0;
      // The cache takes a new size only with a new entry.
      this.#buffers.delete(name);
      this.#buffers.set(name, buffer, { size });
      return updates;
    });
  }
}

function sizeOf({ event, context, references }: Observation): number {
  const content = event?.type === "tool_call" ? [event.arguments, event.error, event.hiddenError] : event?.toolsCalled;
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
