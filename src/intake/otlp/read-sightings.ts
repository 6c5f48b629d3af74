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
  return { sightings: [...ofSpans, ...numberLookalikes(ofLogs)], reasons };
}

function byHarness(read: (dialect: HarnessDialect) => Sighting[] | undefined): Sighting[] | undefined {
  for (const dialect of HARNESS_DIALECTS) {
    const sightings = read(dialect);
    if (sightings) return sightings;
  }
  return undefined;
}

/** Parallel calls that fail alike in one millisecond have records that are the same in every field. */
function numberLookalikes(sightings: Sighting[]): Sighting[] {
  const seen = new Map<string, number>();
  return sightings.map((sighting) => {
    const { key, event, isAnonymous } = sighting;
    if (!isAnonymous || !event) return sighting;
    const count = (seen.get(key) ?? 0) + 1;
    seen.set(key, count);
    return count === 1
      ? sighting
      : { ...sighting, key: `${key}:${count}`, event: { ...event, id: `${event.id}-${count}` } };
  });
}
