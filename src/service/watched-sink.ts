import type { Logger } from "pino";
import { Counter, Gauge, type Registry } from "prom-client";
import { UnavailableError } from "../shared/errors.ts";
import { sumOf } from "../shared/group-by.ts";
import type { Health } from "../shared/health.ts";
import { type Clock, SECOND_MS } from "../shared/time.ts";
import type { RowSink } from "../store/encode-rows.ts";
import type { Refusal } from "../store/rows.ts";

/** A process that is not ready gets no traffic, so nothing but time can show that its writes work again. */
const FAILURE_REMEMBERED_MS = 15 * SECOND_MS;

interface Watchers {
  clock: Clock;
  log: Logger;
  metrics: Registry;
  health: Health;
}

/** The same sink, with what becomes of its writes shown in the metrics, the health checks and the log. */
export function watchedSink(
  sink: () => RowSink,
  { clock, log, metrics, health }: Watchers,
  onFull: () => void,
): RowSink {
  const events = new Counter({
    name: "toolnines_intake_events_total",
    help: "Valid events, resent ones too: accepted, or turned away because the queue was full or the write failed",
    labelNames: ["outcome"],
    registers: [metrics],
  });
  for (const outcome of ["accepted", "full", "failed"]) events.inc({ outcome }, 0);
  new Gauge({
    name: "toolnines_write_queue_bytes",
    help: "Events that wait to be made durable",
    registers: [metrics],
    collect() {
      this.set(sink().queuedBytes);
    },
  });

  let failedAt: number | undefined;
  health.add({
    name: "writes",
    problem: "Events could not be made durable",
    stopsWork: true,
    passes: () => failedAt === undefined || clock() - failedAt > FAILURE_REMEMBERED_MS,
  });

  return {
    get queuedBytes() {
      return sink().queuedBytes;
    },
    async write(blocks) {
      const count = sumOf(blocks, ({ eventIndexes = [] }) => eventIndexes.length);
      if (count === 0) return [];
      return sink()
        .write(blocks)
        .then(
          (refusals) => accepted(count, refusals),
          (error: unknown) => turnedAway(count, error),
        );
    },
    close: () => sink().close(),
  };

  function accepted(count: number, refusals: Refusal[]): Refusal[] {
    if (failedAt !== undefined) log.info("writes work again");
    failedAt = undefined;
    events.inc({ outcome: "accepted" }, count - refusals.length);
    return refusals;
  }

  function turnedAway(count: number, error: unknown): never {
    const isFull = error instanceof UnavailableError && error.statusCode === 429;
    events.inc({ outcome: isFull ? "full" : "failed" }, count);
    if (isFull) {
      onFull();
      throw error;
    }
    if (failedAt === undefined) log.error({ err: error }, "writes fail, and callers are told to send again");
    failedAt = clock();
    throw error;
  }
}
