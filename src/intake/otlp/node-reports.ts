import type { Observation } from "./observation.ts";
import type { SpanTree } from "./span-tree.ts";

type Test = (report: Observation, span: Observation) => boolean;

const errorOf = ({ event }: Observation): string | undefined =>
  event?.type === "tool_call" && event.error ? (event.error.message ?? "") : undefined;

const toolOf = ({ event }: Observation): string => (event?.type === "tool_call" ? event.tool : "");

/** A span whose tool threw has no result, and so does not know its call's id. */
const threw = (span: Observation): boolean => errorOf(span) !== undefined && !span.references?.some(Boolean);

/** The surest first, so that of two calls to one tool each gets its own span. */
const TESTS: Test[] = [
  ({ callId }, span) => callId !== undefined && span.references?.includes(callId) === true,
  (report, span) => threw(span) && errorOf(report)?.includes(errorOf(span)?.split("\n", 1)[0] || "\0") === true,
  (report, span) => threw(span) && report.mayHaveRun === true,
];

/** For each failure that a graph's node reports, the span of that call inside the node, if it has one. */
export function matchNodeReports(observations: readonly Observation[], tree: SpanTree): Map<Observation, Observation> {
  const matches = new Map<Observation, Observation>();
  const reports = observations.filter(({ isNodeReport }) => isNodeReport);
  if (reports.length === 0) return matches;

  const spansByNode = new Map<string, Observation[]>(reports.map(({ parent }) => [parent, []]));
  for (const span of observations) {
    if (span.role !== "tool" || span.isNodeReport) continue;
    for (const { key, role } of tree.ancestorsOf(span)) {
      if (role === "tool") break;
      spansByNode.get(key)?.push(span);
    }
  }
  const taken = new Set<Observation>();
  for (const test of TESTS) {
    for (const report of reports.filter((report) => !matches.has(report))) {
      const inNode = spansByNode.get(report.parent) ?? [];
      const span = inNode.find((span) => !taken.has(span) && toolOf(span) === toolOf(report) && test(report, span));
      if (!span) continue;
      matches.set(report, span);
      taken.add(span);
    }
  }
  return matches;
}
