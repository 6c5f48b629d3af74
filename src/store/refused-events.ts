import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { stableId } from "../shared/digest.ts";
import { type Clock, iso } from "../shared/time.ts";
import { COLUMNS } from "./encode-rows.ts";
import type { RefusedRow } from "./insert-blocks.ts";
import { put, type Records } from "./records.ts";
import type { Refusal } from "./rows.ts";
import { decodeLine } from "./tsv.ts";

export const refusedEventSchema = z.object({
  id: z.string(),
  refusedAt: z.iso.datetime(),
  reason: z.string(),
  table: z.string(),
  row: z.record(z.string(), z.string()).describe("The redacted event, as the text that each column was given"),
});

/** Kept as long as raw events are, and erased with them. */
export const REFUSED_EVENT: RecordKind<z.infer<typeof refusedEventSchema>> = {
  name: "refused_event",
  schema: refusedEventSchema,
  id: ({ id }) => id,
  time: ({ refusedAt }) => Date.parse(refusedAt),
  isActive: () => false,
};

/** Of one write. All are counted. */
const MAX_KEPT = 1000;

/** A refusal with no row is of an event that could not be made into one. It was never redacted, so it is not kept. */
export type SetAside = (refusals: readonly (Refusal | RefusedRow)[]) => Promise<void>;

export function createSetAside(
  records: Records,
  { clock, log, metrics }: { clock: Clock; log: Logger; metrics: Registry },
): SetAside {
  const counter = new Counter({
    name: "toolnines_refused_events_total",
    help: "Valid events that could not be stored, whatever their source, and were set aside",
    registers: [metrics],
  });
  return async (refusals) => {
    if (refusals.length === 0) return;
    counter.inc(refusals.length);
    // The store's reasons may quote the rows, which erasure could not take out of a log.
    const reason = refusals.find((refusal) => !("line" in refusal))?.reason ?? "see /api/v1/refused-events";
    log.error({ events: refusals.length, reason }, "events could not be stored");
    const kept = refusals.slice(0, MAX_KEPT).flatMap((refusal) => {
      if (!("line" in refusal)) return [];
      const { block, line, reason } = refusal;
      const row = decodeLine(COLUMNS[block.table], `${line}`);
      const id = stableId(block.table, row.time ?? "", row.sessionId ?? "", row.id ?? "");
      return put(REFUSED_EVENT, { id, refusedAt: iso(clock()), reason, table: block.table, row });
    });
    // The sender is told either way, and failing here would have it send the same events for ever.
    await records.saveAll(kept).catch((err: unknown) => log.error({ err }, "refused events could not be kept"));
  };
}
