import { expect, test } from "vitest";
import { repairSettings } from "../../src/repair/settings.ts";
import { changeOf } from "../../src/repair/sweep/find-changes.ts";
import { mayCover, notCovered } from "../../src/repair/sweep/known-problems.ts";
import { latestDue } from "../../src/repair/sweep/schedule.ts";
import { iso } from "../../src/shared/time.ts";
import { START } from "../support/example-alert.ts";
import { aRepair } from "../support/example-repair.ts";
import { cell } from "./cells.ts";

const period = (failures: number, sessions = failures, calls = 10_000) => ({ failures, sessions, calls });

test.each([
  ["one new Unknown failure", "Unknown", period(1), period(0), "new"],
  ["one new timeout", "Timeout", period(1), period(0), undefined],
  ["timeouts in a store with no history", "Timeout", period(80), period(0, 0, 0), undefined],
  ["timeouts that were never seen before", "Timeout", period(80), period(0), "new"],
  ["three times the rate", "Timeout", period(90), period(30), "spiked"],
  ["three times the traffic", "Timeout", period(90, 90, 30_000), period(30), undefined],
  ["one stuck session", "Unknown", period(900, 31), period(30), undefined],
  ["a rise that is sure but small", "Timeout", period(3000), period(2000), undefined],
])("the sweep's view of %s", (_, errorClass, week, earlier, change) => {
  expect(changeOf(errorClass, week, earlier)).toBe(change);
});

const ofAlert = { id: "r1", kind: "error_rate_anomaly", errorClass: "Timeout" };
const verification = { closedAt: iso(START), verifiedAt: iso(START), calls: 9, failures: 0, expected: 5, summary: "" };

test.each([
  ["an alert on its class", ofAlert, "Timeout", true],
  ["an alert on every tool", { ...ofAlert, tool: null }, "Timeout", true],
  ["an alert on another class", ofAlert, "ProviderError", false],
  ["an alert in staging", { ...ofAlert, environment: "staging" }, "Timeout", false],
  ["the same error by another path, fixed", { verification }, "Unknown", true],
  ["the same error by another path, open", {}, "Unknown", false],
  ["a bug that a release gave this form", { otherGroupIds: ["g2"] }, "Timeout", true],
  ["another error, fixed", { verification, title: "edit_file: it hangs" }, "Unknown", false],
])("whether a group may belong to the repair of %s", (_, fields, errorClass, expected) => {
  const group = {
    id: "g2",
    service: "default",
    environment: "default",
    tool: "edit_file",
    errorClass,
    title: "it throws",
  };
  expect(mayCover(aRepair(fields), group)).toBe(expected);
});

test.each([
  ["old clients", null, [cell("1.1", 100, 30), cell("1.2", 100)], 0],
  ["a later release", null, [cell("1.2", 100, 30)], 30],
  ["another model than the repair's", "a", [cell("1.1", 100, 30, { model: "b" })], 30],
])("a repair leaves to the sweep, of the failures of %s", (_, model, outside, failures) => {
  expect(notCovered(aRepair({ model }), { inside: [cell("1.1", 100, 50)], outside }).failures).toBe(failures);
});

test.each([
  ["Europe/Berlin", "2026-03-28", "2026-03-23T08:00:00.000Z"],
  ["Europe/Berlin", "2026-04-04", "2026-03-30T07:00:00.000Z"],
  ["Asia/Kathmandu", "2026-03-28", "2026-03-23T03:15:00.000Z"],
])("in %s, the run before %s was due at %s", (timeZone, now, due) => {
  const { sweep } = repairSettings.repair.parse({ sweep: { timeZone } });
  expect(iso(latestDue(sweep, START, Date.parse(now)) ?? 0)).toBe(due);
});
