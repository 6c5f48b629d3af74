import { LRUCache } from "lru-cache";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { groupBy } from "../../shared/group-by.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import { withResultJudged } from "../results.ts";
import type { Observation } from "./observation.ts";
import { type CallUpdate, TraceBuffer } from "./trace-buffer.ts";

const MAX_BYTES = 64 * 2 ** 20;
/** A tool's span is sent when it ends, which for a build or a test run is long after its model's. */
const IDLE_MS = 30 * MINUTE_MS;

/** The traces and sessions that this process has seen lately. Forgetting one loses no call, only a late correction. */
export class TraceCache {
  readonly #buffers = new LRUCache<string, TraceBuffer>({ maxSize: MAX_BYTES, ttl: IDLE_MS, ttlAutopurge: true });
  readonly #resultRules: ResultRules | undefined;

  constructor(resultRules?: ResultRules) {
    this.#resultRules = resultRules;
  }

  add(observations: readonly Observation[]): CallUpdate[] {
    for (const observation of observations) {
      const { event } = observation;
      if (event?.type === "tool_call") observation.event = withResultJudged(event, this.#resultRules);
    }
    return groupBy(observations, ({ traceKey }) => traceKey).flatMap((ofTrace) => {
      const name = ofTrace[0].traceKey;
      const buffer = this.#buffers.get(name) ?? new TraceBuffer();
      const updates = buffer.add(ofTrace);
      // The cache takes a new size only with a new entry.
      this.#buffers.delete(name);
      this.#buffers.set(name, buffer, { size: buffer.bytes });
      return updates;
    });
  }
}
