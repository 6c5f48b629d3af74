import type { Clock } from "../../shared/time.ts";
import type { Intake } from "../intake.ts";
import { parseEvent } from "../parse-event.ts";
import { readSightings } from "./read-sightings.ts";
import { Threads } from "./threads.ts";
import { decodeRequest, type Encoding, encodeResponse, type Signal } from "./wire.ts";

interface ReceiverParts {
  intake: Intake;
  clock: Clock;
}

/** HTTP and gRPC share what they have seen, since a harness may send its logs by one and its traces by the other. */
const threadsByIntake = new WeakMap<Intake, Threads>();

/** Stores the calls in an export request, and gives the response once they are durable. */
export async function receiveOtlp(
  { intake, clock }: ReceiverParts,
  signal: Signal,
  encoding: Encoding,
  body: Buffer,
): Promise<Buffer> {
  if (signal === "metrics") return encodeResponse(signal, encoding, undefined);
  const threads = threadsByIntake.get(intake) ?? new Threads();
  threadsByIntake.set(intake, threads);

  const { sightings, reasons } = readSightings(decodeRequest(signal, encoding, body));
  const drafts = threads.add(sightings);
  const now = clock();
  const rows = drafts.flatMap((draft) => {
    const { event, reason } = parseEvent(draft.event, now);
    if (event) return intake.toRows([event], { certainty: draft.certainty });
    if (draft.isFromBatch) reasons.push(reason);
    return [];
  });
  await intake.write(rows);
  for (const draft of drafts) draft.markDurable();
  const reason = [...new Set(reasons)].slice(0, 3).join("; ");
  return encodeResponse(signal, encoding, reason ? { count: reasons.length, reason } : undefined);
}
