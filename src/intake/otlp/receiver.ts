import type { ResultRules } from "../../sdk/results/rules.ts";
import type { Clock } from "../../shared/time.ts";
import type { Refusal } from "../../store/rows.ts";
import { type Sender, VERY_LATE } from "../clock-correction.ts";
import type { Intake } from "../intake.ts";
import { parseEvent } from "../parse-event.ts";
import { readObservations, whyNoCalls } from "./read-observations.ts";
import { TraceCache } from "./trace-cache.ts";
import { decodeRequest, type Encoding, encodeResponse, type Signal } from "./wire.ts";

interface ReceiverParts {
  intake: Intake;
  clock: Clock;
  config?: { hiddenFailures: ResultRules };
}

/** HTTP and gRPC share what they have seen, since a harness may send its logs by one and its traces by the other. */
const cachesByIntake = new WeakMap<Intake, TraceCache>();

/** Stores the calls in an export request, and gives the response once they are durable. */
export async function receiveOtlp(
  { intake, clock, config }: ReceiverParts,
  signal: Signal,
  encoding: Encoding,
  body: Buffer,
  sender?: Sender,
): Promise<Buffer> {
  if (signal === "metrics") return encodeResponse(signal, encoding, undefined);
  const traces = cachesByIntake.get(intake) ?? new TraceCache(config?.hiddenFailures);
  cachesByIntake.set(intake, traces);

  const batch = decodeRequest(signal, encoding, body);
  const { observations, reasons, isRecognised } = readObservations(batch);
  const updates = traces.add(observations);
  const now = clock();
  const refusals: Refusal[] = [];
  const rows = updates.flatMap((update) => {
    const { event, reason } = parseEvent(update.event, now);
    if (event) return intake.toRows([event], { certainty: update.certainty }, refusals);
    if (update.isFromBatch) reasons.push(reason);
    return [];
  });
  const receipt = await intake.writeFrom(sender, rows);
  for (const { reason } of refusals.concat(receipt.refusals)) reasons.push(reason);
  for (const update of updates) update.markDurable();
  // OTLP has no way to mark history, so old spans are no fault.
  const changes = receipt.warnings.map(({ reason }) => reason).filter((reason) => reason !== VERY_LATE);
  // With a count of zero, OTLP's partial success is a warning, which exporters log.
  const warning = isRecognised
    ? changes.slice(0, 3).join("; ")
    : `Nothing was stored: the request has ${whyNoCalls(batch.spans.length, batch.logs.length)}`;
  const reason = [...new Set(reasons)].slice(0, 3).join("; ") || warning;
  return encodeResponse(signal, encoding, reason ? { count: reasons.length, reason } : undefined);
}
