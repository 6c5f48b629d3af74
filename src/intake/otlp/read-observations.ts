import type { HarnessDialect } from "./dialects/dialect.ts";
import { HARNESS_DIALECTS } from "./dialects/dialects.ts";
import type { Observation } from "./observation.ts";
import type { Batch } from "./records.ts";
import { spanObservations } from "./span-observations.ts";

/** What a batch shows, and a reason for each call in it that cannot be told from others. */
export function readObservations({ spans, logs }: Batch): { observations: Observation[]; reasons: string[] } {
  const reasons: string[] = [];
  const ofSpans = spans.flatMap((span) => {
    const found = byHarness((dialect) => dialect.readSpan?.(span)) ?? spanObservations(span);
    if (span.traceId && span.spanId) return found;
    if (found.some(({ event }) => event)) reasons.push("a span needs a traceId and a spanId");
    return [];
  });
  const ofLogs = logs.flatMap((record) => byHarness((dialect) => dialect.readLog(record)) ?? []);
  return { observations: [...ofSpans, ...numberLookalikes(ofLogs)], reasons };
}

function byHarness(read: (dialect: HarnessDialect) => Observation[] | undefined): Observation[] | undefined {
  for (const dialect of HARNESS_DIALECTS) {
    const observations = read(dialect);
    if (observations) return observations;
  }
  return undefined;
}

/** Parallel calls that fail alike in one millisecond have records that are the same in every field. */
function numberLookalikes(observations: Observation[]): Observation[] {
  const seen = new Map<string, number>();
  return observations.map((observation) => {
    const { key, event, isAnonymous } = observation;
    if (!isAnonymous || !event) return observation;
    const count = (seen.get(key) ?? 0) + 1;
    seen.set(key, count);
    return count === 1
      ? observation
      : { ...observation, key: `${key}:${count}`, event: { ...event, id: `${event.id}-${count}` } };
  });
}
