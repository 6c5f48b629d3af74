import { expect, test } from "vitest";
import { repairSettings } from "../../src/repair/settings.ts";
import { changeOf } from "../../src/repair/sweep/find-changes.ts";
import { latestDue } from "../../src/repair/sweep/schedule.ts";
import { iso } from "../../src/shared/time.ts";
import { START } from "../support/example-alert.ts";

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

test.each([
  ["Europe/Berlin", "2026-03-28", "2026-03-23T08:00:00.000Z"],
  ["Europe/Berlin", "2026-04-04", "2026-03-30T07:00:00.000Z"],
  ["Asia/Kathmandu", "2026-03-28", "2026-03-23T03:15:00.000Z"],
])("in %s, the run before %s was due at %s", (timeZone, now, due) => {
  const { sweep } = repairSettings.repair.parse({ sweep: { timeZone } });
  expect(iso(latestDue(sweep, START, Date.parse(now)) ?? 0)).toBe(due);
});
