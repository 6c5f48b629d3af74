import { serialize } from "node:v8";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { inBatches } from "../../shared/batches.ts";
import { groupBy } from "../../shared/group-by.ts";
import { inflate, type Packed } from "../body/body.ts";
import { withResultJudged } from "../results.ts";
import type { Observation } from "./observation.ts";
import { readObservations, whyNoCalls } from "./read-observations.ts";
import { decodeRequest, type Encoding } from "./wire.ts";

/** Several times what an exporter sends at once by default. Joining so many to their traces takes tens of milliseconds. */
const OBSERVATIONS_PER_PART = 2500;

export interface ExportRequest extends Packed {
  signal: "traces" | "logs";
  encoding: Encoding;
}

export interface ExportContents {
  /** A large request's parts are serialized, so that the main thread can take them in one at a time. */
  parts: (Observation[] | Uint8Array)[];
  /** A reason for each call that cannot be told from others. */
  reasons: string[];
  /** Why the request gave no call, if nothing in it is of a kind that is read. */
  unrecognised: string | undefined;
}

/** All that can be read from an export request without the traces that came before it. */
export function readExport(request: ExportRequest, rules: ResultRules): ExportContents {
  const batch = decodeRequest(request.signal, request.encoding, inflate(request));
  const { observations, reasons, isRecognised } = readObservations(batch);
  for (const observation of observations) {
    const { event } = observation;
    if (event?.type === "tool_call") observation.event = withResultJudged(event, rules);
  }
  const unrecognised = isRecognised ? undefined : whyNoCalls(batch.spans.length, batch.logs.length);
  if (observations.length <= OBSERVATIONS_PER_PART) return { parts: [observations], reasons, unrecognised };
  const byTrace = groupBy(observations, ({ traceKey }) => traceKey).flat();
  return {
    parts: [...inBatches(byTrace, OBSERVATIONS_PER_PART)].map((part) => serialize(part)),
    reasons,
    unrecognised,
  };
}
