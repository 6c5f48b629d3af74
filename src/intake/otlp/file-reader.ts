import type { Event } from "../../events/event.ts";
import { readObservations } from "./read-observations.ts";
import { readBatch } from "./records.ts";
import type { CallUpdate } from "./trace-buffer.ts";
import { TraceCache } from "./trace-cache.ts";

export interface OtlpFileReader {
  /** Takes one export request. Gives a reason for each call that it leaves out; throws a UserError if it is misshapen. */
  take(request: object): string[];
  /** Every call, once and in its final form. They have not been through `parseEvent`. */
  end(): Event[];
}

/** Whether this is an export request, as on each line that the collector's file exporter writes. */
export function isOtlpJson(record: object): boolean {
  return "resourceSpans" in record || "resourceLogs" in record || "resourceMetrics" in record;
}

/** One reader should take all the files of a run, since a call and its model may be in different ones. */
export function createOtlpFileReader(): OtlpFileReader {
  const traces = new TraceCache();
  const best = new Map<string, Pick<CallUpdate, "event" | "certainty">>();
  return {
    take(request) {
      const { observations, reasons } = readObservations(readBatch(request));
      for (const { event, certainty, markDurable } of traces.add(observations)) {
        const identity = JSON.stringify([event.type, event.sessionId, event.id]);
        if (certainty > (best.get(identity)?.certainty ?? -1)) best.set(identity, { event, certainty });
        markDurable();
      }
      return reasons;
    },
    end() {
      const events = [...best.values()].map(({ event }) => event);
      best.clear();
      return events;
    },
  };
}
