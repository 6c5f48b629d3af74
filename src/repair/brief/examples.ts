import type { Slice } from "../../model/repair-slice.ts";
import type { StoredCall } from "../../store/calls.ts";
import { describeCall, testOf } from "./conditions.ts";

const EXAMPLES = 3;

/** What marks a failure as part of the incident, and not as one of the same class that would have happened anyway. */
export interface IncidentMarks {
  slice: Slice;
  /** Each is empty when it is not known. */
  groupIds: readonly string[];
  versions: readonly string[];
}

/** A mark that no failure has is passed over, since some example is better than none. */
export function ofIncident(
  failures: readonly StoredCall[],
  { slice, groupIds, versions }: IncidentMarks,
): readonly StoredCall[] {
  const tests = slice.map(testOf);
  const marks: ((call: StoredCall) => boolean)[] = [
    ({ error }) => groupIds.includes(error?.groupId ?? ""),
    ({ harnessVersion }) => versions.includes(harnessVersion ?? ""),
    (call) => tests.every((meets) => meets(describeCall(call))),
  ];
  return marks.reduce((left, hasMark) => (left.some(hasMark) ? left.filter(hasMark) : left), failures);
}

/** The newest, and then each time the one that shares the least with those chosen. */
export function pickExamples(newestFirst: readonly StoredCall[]): StoredCall[] {
  const facetsOf = (call: StoredCall): string[] => [
    call.sessionId,
    call.model,
    `${call.harnessVersion}`,
    `${call.error?.message}`,
    JSON.stringify(call.arguments),
    `${JSON.stringify(call.argumentShape)}`.replace(/\d+/g, ""),
  ];
  const rest = newestFirst.map((call) => ({
    call,
    facets: facetsOf(call).map((facet, index) => `${index}:${facet}`),
  }));
  const [seen, chosen] = [new Set<string>(), [] as StoredCall[]];
  while (chosen.length < EXAMPLES) {
    const novelty = rest.map(({ facets }) => facets.filter((facet) => !seen.has(facet)).length);
    const max = Math.max(0, ...novelty);
    const next = rest[novelty.indexOf(max)];
    if (!next || max === 0) break;
    chosen.push(next.call);
    for (const facet of next.facets) seen.add(facet);
  }
  return chosen;
}
