import { expect, test } from "vitest";
import { regroupedText } from "../../src/alerts/regrouped.ts";
import type { Repair } from "../../src/model/repair.ts";
import { afterGroupChange } from "../../src/model/repair-group.ts";
import { afterIssue, afterRequest, declined } from "../../src/model/repair-lifecycle.ts";
import { sameVersionText } from "../../src/repair/verify/versions.ts";
import { anAlert, START } from "../support/example-alert.ts";
import { anIssue, aRepair } from "../support/example-repair.ts";

type Step = (repair: Repair) => Repair;
const classed =
  (errorClass?: string, mergedInto?: string): Step =>
  (repair) =>
    afterGroupChange(repair, { errorClass, mergedInto }, START);
const asked =
  (action): Step =>
  (repair) =>
    afterRequest(
      repair,
      { action, origin: "request", problem: repair, at: START, since: START, alertId: null, text: "" },
      START,
    );
const issue =
  (state): Step =>
  (repair) =>
    afterIssue(repair, anIssue({ state }), START);
const [merged, timeout, unknown] = [classed(undefined, "g2"), classed("Timeout"), classed("Unknown")];
const byFirstRelease: Step = (repair) => declined({ ...repair, errorClass: "Timeout" }, "reclassified", "", START);

test.each<[string, Step[], Repair["state"], string, string]>([
  ["an expected class, seen twice", [timeout, timeout], "declined", "Timeout", "reclassified"],
  ["another class", [timeout, classed("ProviderError")], "declined", "ProviderError", "reclassified reclassified"],
  ["an undone class", [timeout, unknown, unknown], "open", "Unknown", "reclassified restored"],
  ["an undone class of the first release", [byFirstRelease, unknown], "open", "Unknown", "reclassified restored"],
  [
    "an undone class of a closed one",
    [asked("close"), timeout, unknown],
    "verifying",
    "Unknown",
    "closed reclassified watched_again",
  ],
  [
    "an undone class of one that a person declined",
    [timeout, asked("decline"), unknown],
    "declined",
    "Unknown",
    "reclassified declined",
  ],
  [
    "a reopening under an expected class",
    [timeout, asked("reopen"), timeout],
    "open",
    "Timeout",
    "reclassified restored",
  ],
  ["a merge, seen twice", [merged, merged], "declined", "Unknown", "merged"],
  ["a split whose calls have yet to move", [merged, classed()], "declined", "Unknown", "merged"],
  ["a split", [merged, unknown], "open", "Unknown", "merged restored"],
  [
    "a split after its issue was tidied away",
    [issue("open"), merged, issue("declined"), unknown],
    "open",
    "Unknown",
    "filed merged restored",
  ],
  [
    "a reopening of a declined issue",
    [issue("declined"), asked("reopen"), issue("declined"), issue("open")],
    "open",
    "Unknown",
    "filed declined restored",
  ],
  ["a reopening of an open one", [asked("reopen"), asked("retry")], "open", "Unknown", ""],
])("%s", (_, steps, state, errorClass, events) => {
  const repair = steps.reduce((current, step) => step(current), aRepair());
  const history = repair.history.slice(1).map(({ event }) => event);
  expect([repair.state, repair.errorClass, history.join(" ")]).toEqual([state, errorClass, events]);
});

const decision = (errorClass, decidedAt = START + 1) => ({
  groupId: "g1",
  errorClass,
  classBefore: "",
  note: "",
  decidedAt,
});

test.each([
  ["a new class", decision("Timeout"), undefined, "Its error is now classed as Timeout."],
  ["an undone class", decision(null), undefined, "The class that its error was given has been undone."],
  ["its own class", decision("Unknown"), undefined, undefined],
  ["a decision from before it began", decision(null, 0), undefined, undefined],
  ["a merge of its subject", undefined, { groupId: "g1", intoId: "g2" }, "Its error is now counted in the group g2."],
  ["a merge of another of its errors", undefined, { groupId: "g3", intoId: "g2" }, undefined],
])("an alert without a problem, after %s", (_, decided, merge, text) => {
  expect(regroupedText(anAlert({ errorClass: "Unknown", subject: "g1" }), decided, merge)).toBe(text);
});

test("failures on the version that was out at the close are named", () => {
  const cells = [
    { version: "1.4.2", failures: 7 },
    { version: "1.4.1", failures: 0 },
  ];
  expect(sameVersionText(cells)).toMatch(/^ It goes on failing on harness 1.4.2: 7 failures since the close/);
  expect(sameVersionText(cells.slice(1))).toBe("");
});
