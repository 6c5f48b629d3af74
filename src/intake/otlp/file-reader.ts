import type { Event } from "../../events/event.ts";
import { readSightings } from "./read-sightings.ts";
import { readBatch } from "./records.ts";
import type { Draft } from "./thread.ts";
import { Threads } from "./threads.ts";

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
  const threads = new Threads();
  const best = new Map<string, Pick<Draft, "event" | "certainty">>();
  return {
    take(request) {
      const { sightings, reasons } = readSightings(readBatch(request));
      for (const { event, certainty, markDurable } of threads.add(sightings)) {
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
