import type { HarnessDialect } from "./dialects/dialect.ts";
import { HARNESS_DIALECTS } from "./dialects/dialects.ts";
import type { Batch } from "./records.ts";
import type { Sighting } from "./sighting.ts";
import { spanSightings } from "./span-sightings.ts";

/** What a batch shows, and a reason for each call in it that cannot be told from others. */
export function readSightings({ spans, logs }: Batch): { sightings: Sighting[]; reasons: string[] } {
  const reasons: string[] = [];
  const ofSpans = spans.flatMap((span) => {
    const found = byHarness((dialect) => dialect.readSpan?.(span)) ?? spanSightings(span);
    if (span.traceId && span.spanId) return found;
    if (found.some(({ event }) => event)) reasons.push("a span needs a traceId and a spanId");
    return [];
  });
  const ofLogs = logs.flatMap((record) => byHarness((dialect) => dialect.readLog(record)) ?? []);
  return { sightings: [...ofSpans, ...ofLogs], reasons };
}

function byHarness(read: (dialect: HarnessDialect) => Sighting[] | undefined): Sighting[] | undefined {
  for (const dialect of HARNESS_DIALECTS) {
    const sightings = read(dialect);
    if (sightings) return sightings;
  }
  return undefined;
}
