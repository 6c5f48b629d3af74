import { uniqueBy } from "../../shared/group-by.ts";
import type { Refusal } from "../../store/rows.ts";
import { MAX_WARNINGS, type Reading, type Rejection } from "./read-piece.ts";

/** What a sender is told of a body's records. */
export type Remarks = Pick<Reading, "lines" | "rejected" | "warnings">;

export function joinReadings(readings: readonly Reading[]): Remarks {
  if (readings.length === 1 && readings[0]) return readings[0];
  const latestFirst = readings.flatMap(({ warnings }) => warnings).reverse();
  return {
    lines: readings.flatMap(({ lines }) => lines),
    rejected: readings.flatMap(({ rejected }) => rejected),
    warnings: uniqueBy(latestFirst, ({ reason }) => reason)
      .sort((a, b) => a.line - b.line)
      .slice(0, MAX_WARNINGS),
  };
}

/** The lines that were not valid and those whose events were then refused, in order. */
export function withRefusals(
  { lines, rejected }: Pick<Remarks, "lines" | "rejected">,
  refusals: readonly Refusal[],
): Rejection[] {
  // An event may have made several rows.
  const refused = new Map(refusals.map(({ index, reason }) => [index, { line: lines[index] ?? index + 1, reason }]));
  return [...rejected, ...refused.values()].sort((a, b) => a.line - b.line);
}
