import type { ReleaseMeasure } from "../../model/release.ts";
import type { Entry, Failure, Sample } from "./samples.ts";

/** Something that is counted in the calls of both sides. */
export interface Measure {
  name: ReleaseMeasure;
  errorClass: string | null;
  groupId: string | null;
  /** The calls that it applies to. */
  of: "calls" | "timed" | "sized";
}

const measure = (name: ReleaseMeasure, fields: Partial<Measure> = {}): Measure => ({
  name,
  errorClass: null,
  groupId: null,
  of: "calls",
  ...fields,
});

export const FAILURES = measure("failures");
export const LATENCY = measure("latency", { of: "timed" });
export const EMPTY_RESULTS = measure("empty_results", { of: "sized" });
export const MODEL_CHECKS = { reasoning: measure("reasoning"), cache: measure("cache") };
export const failuresOf = (errorClass: string): Measure => measure("failures", { errorClass });
export const newGroup = ([errorClass, groupId]: Failure): Measure => measure("new_group", { errorClass, groupId });

export const isMeasured = ({ errorClass, groupId }: Measure, failure: Failure): boolean =>
  (errorClass === null || failure[0] === errorClass) && (groupId === null || failure[1] === groupId);

export const sizeOf = ({ of }: Measure, sample: Pick<Sample, Measure["of"]>): number =>
  of === "calls" ? sample.calls : of === "timed" ? sample.timed : sample.sized;

/** How many of the calls had it or, for latency, the sum of their logarithms. */
export function amountOf(measured: Measure, sample: Sample): number {
  if (measured.of !== "calls") return measured.of === "timed" ? sample.logMs : sample.empty;
  let count = 0;
  for (const failure of sample.failures) if (isMeasured(measured, failure)) count++;
  return count;
}

/**
 * How alike two calls of one session are taken to be. It only sets the weights, so that no session counts for more
 * than 10 calls, or 2 durations. How much sessions really differ is measured.
 */
const CORRELATION = { rate: 0.1, time: 0.5 };

export const rateWeight = ({ use }: Entry): number => 1 / (1 + CORRELATION.rate * (use.calls - 1));
export const timeWeight = ({ use }: Entry): number => 1 / (1 + CORRELATION.time * (use.calls - 1));
export const weightOf = ({ of }: Measure, entry: Entry): number => (of === "timed" ? timeWeight : rateWeight)(entry);
