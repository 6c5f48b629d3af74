import { deserialize } from "node:v8";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { inBatches } from "../../shared/batches.ts";
import type { Body } from "../body/body.ts";
import { type Sender, VERY_LATE } from "../clock-correction.ts";
import type { Intake } from "../intake.ts";
import type { Observation } from "./observation.ts";
import { TraceCache } from "./trace-cache.ts";
import { type Encoding, encodeResponse, type Signal } from "./wire.ts";

interface ReceiverParts {
  intake: Intake;
  config?: { hiddenFailures: ResultRules };
}

/** A piece is copied to its worker for each slice of it. */
const EVENTS_PER_PIECE = 256;

/** HTTP and gRPC share what they have seen, since a harness may send its logs by one and its traces by the other. */
const cachesByIntake = new WeakMap<Intake, TraceCache>();

/** Stores the calls in an export request, and gives the response once they are durable. */
export async function receiveOtlp(
  { intake, config }: ReceiverParts,
  signal: Signal,
  encoding: Encoding,
  body: Body,
  sender?: Sender,
): Promise<Buffer> {
  if (signal === "metrics") return encodeResponse(signal, encoding, undefined);
  const traces = cachesByIntake.get(intake) ?? new TraceCache(config?.hiddenFailures);
  cachesByIntake.set(intake, traces);

  return intake.inTurn(body, async (turn) => {
    const request = { ...turn.packed, signal, encoding };
    const { parts, reasons, unrecognised } = await turn.run("readExport", request, turn.size);
    const changes = new Set<string>();
    for (const part of parts) {
      const updates = traces.add(Array.isArray(part) ? part : (deserialize(part) as Observation[]));
      // A later request may change an update's event while this one waits for a worker.
      const values = updates.map(({ event, certainty }) => ({ event: { ...event }, certainty }));
      const pieces = [...inBatches(values, EVENTS_PER_PIECE)].map((batch, place) => ({
        values: batch,
        firstIndex: place * EVENTS_PER_PIECE,
      }));
      const encoded = await intake.encodePieces(turn, pieces, values.length);
      const receipt = await intake.store(encoded, { sender });
      for (const { line, reason } of encoded.rejected) if (updates[line - 1]?.isFromBatch) reasons.push(reason);
      for (const { reason } of receipt.refusals) reasons.push(reason);
      for (const update of updates) update.markDurable();
      // OTLP has no way to mark history, so old spans are no fault.
      for (const { reason } of receipt.warnings) if (reason !== VERY_LATE) changes.add(reason);
    }
    // With a count of zero, OTLP's partial success is a warning, which exporters log.
    const warning = unrecognised
      ? `Nothing was stored: the request has ${unrecognised}`
      : [...changes].slice(0, 3).join("; ");
    const reason = [...new Set(reasons)].slice(0, 3).join("; ") || warning;
    return encodeResponse(signal, encoding, reason ? { count: reasons.length, reason } : undefined);
  });
}
