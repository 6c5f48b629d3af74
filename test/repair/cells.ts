import type { Symptom } from "../../src/model/repair-exposure.ts";
import type { Cell } from "../../src/store/repair-evidence.ts";
import type { OtherFailures, SliceCell } from "../../src/store/repair-slices.ts";

export type TestCell = Cell & SliceCell;

/** Calls in the slice, each from a session of its own unless `more` says otherwise. */
export const cell = (version: string, calls: number, failures = 0, more: Partial<TestCell> = {}): TestCell => ({
  version,
  model: "a",
  inSlice: true,
  calls,
  failures,
  sessions: failures,
  allSessions: calls,
  sizedResults: calls - failures,
  others: [],
  firstCallAt: 0,
  firstFailureAt: 0,
  lastFailureAt: 0,
  ...more,
});

export function other(symptom: Symptom, calls: number, groupId = "g2", sessions = calls): OtherFailures {
  const errorClass = { hidden: "Unknown", unknown: "Unknown", reclassed: "Timeout", expected: "Timeout", empty: "" }[
    symptom
  ];
  return { symptom, groupId: symptom === "empty" ? "" : groupId, errorClass, calls, sessions };
}
