import type { Event } from "../../events/event.ts";
import type { ResultRules } from "../../sdk/results/rules.ts";
import { readObservations, whyNoCalls } from "./read-observations.ts";
import { readBatch } from "./records.ts";
import type { CallUpdate } from "./trace-buffer.ts";
import { TraceCache } from "./trace-cache.ts";

export interface OtlpFileReader {
  /** Takes one export request. Gives a reason for each call that it leaves out; throws a UserError if it is misshapen. */
  take(request: object): string[];
  /** Says why, if the requests since it was last asked held no call. */
  endFile(): string | undefined;
  /** Every call, once and in its final form. They have not been through `parseEvent`. */
  end(): Event[];
}

/** One reader should take all the files of a run, since a call and its model may be in different ones. */
export function createOtlpFileReader(resultRules?: ResultRules): OtlpFileReader {
  const traces = new TraceCache(resultRules);
  const best = new Map<string, Pick<CallUpdate, "event" | "certainty">>();
  let inFile = { spans: 0, logs: 0, hasCall: false };
  return {
    take(request) {
      const batch = readBatch(request);
      const { observations, reasons } = readObservations(batch);
      inFile.spans += batch.spans.length;
      inFile.logs += batch.logs.length;
      inFile.hasCall ||= reasons.length > 0 || observations.some(({ event }) => event);
      for (const { event, certainty, markDurable } of traces.add(observations)) {
        const identity = JSON.stringify([event.type, event.sessionId, event.id]);
        if (certainty > (best.get(identity)?.certainty ?? -1)) best.set(identity, { event, certainty });
        markDurable();
      }
      return reasons;
    },
    endFile() {
      const { spans, logs, hasCall } = inFile;
      inFile = { spans: 0, logs: 0, hasCall: false };
      return hasCall ? undefined : `it has ${whyNoCalls(spans, logs)}`;
    },
    end() {
      const events = [...best.values()].map(({ event }) => event);
      best.clear();
      return events;
    },
  };
}
