import { UNKNOWN } from "../events/error-classes.ts";
import { formatCount } from "../shared/format.ts";

type ByClass = Record<string, number>;

/** What the source reported, and beside it the failures that it reported as ok. */
export interface FailureCounts {
  byClass: ByClass;
  hiddenByClass?: ByClass;
}

export function addByClass(counts: readonly ByClass[]): ByClass {
  const sums = new Map<string, number>();
  for (const [name, count] of counts.flatMap(Object.entries<number>)) sums.set(name, (sums.get(name) ?? 0) + count);
  return Object.fromEntries(sums);
}

/** Failures by class, hidden or not. */
export const allByClass = ({ byClass, hiddenByClass = {} }: FailureCounts): ByClass =>
  addByClass([byClass, hiddenByClass]);

/** Failures of one class, hidden or not. */
export const failuresOfClass = ({ byClass, hiddenByClass }: FailureCounts, name: string): number =>
  (byClass[name] ?? 0) + (hiddenByClass?.[name] ?? 0);

/** What nines count. */
export const unknownOf = (counts: FailureCounts): number => failuresOfClass(counts, UNKNOWN);

/** "hidden" or "3 hidden", for a count of failures. Empty when none of them is. */
export function hiddenText(hidden: number, all: number): string {
  if (hidden === 0) return "";
  return hidden === all ? "hidden" : `${formatCount(hidden)} hidden`;
}

/** " (3 hidden)", to follow a count of failures. */
export const hiddenNote = (hidden: number, all: number): string =>
  hidden === 0 ? "" : ` (${hiddenText(hidden, all)})`;
