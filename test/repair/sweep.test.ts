import { expect, test } from "vitest";
import { changeOf } from "../../src/repair/sweep/find-changes.ts";
import { latestDue } from "../../src/repair/sweep/schedule.ts";
import { DAY_MS, HOUR_MS, iso } from "../../src/shared/time.ts";
import { editCalls } from "../support/bugs.ts";
import { outbound } from "../support/outbound.ts";
import { START, testConfig } from "../support/runtime.ts";
import { slackStandIn } from "../support/slack.ts";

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
  const { sweep } = testConfig({ repair: { sweep: { timeZone } } }).repair;
  expect(iso(latestDue(sweep, START, Date.parse(now)) ?? 0)).toBe(due);
});

test("a new store has missed no sweep, and runs missed while down happen once", async () => {
  const slack = await slackStandIn();
  const { runtime, pass, restart, get, post, time } = await outbound({ notify: { slack: slack.settings } });
  await pass();
  expect(slack.messages).toEqual([]);

  time.now += 15 * DAY_MS;
  await runtime.send([
    ...editCalls(time.now - 8 * DAY_MS, { every: Number.POSITIVE_INFINITY }),
    ...editCalls(time.now, { every: 150 }),
  ]);
  expect((await post("sweeps", { dryRun: true })).json().groups).toMatchObject([
    { change: "new", since: iso(time.now - 151_000), failures: 2, getsTask: true },
  ]);
  expect((await get("repairs")).repairs).toEqual([]);
  for (const waitMs of [0, HOUR_MS]) {
    restart();
    await pass(waitMs);
  }
  expect(slack.messages).toMatchObject([{ text: "The week's sweep: 1 new or spiking error group" }]);
  expect(JSON.stringify(slack.messages)).toContain("edit_file  2.2 nines in 300 calls, from ≥ 1.9");
  expect((await get("repairs")).repairs).toMatchObject([{ origin: "sweep", errorClass: "Unknown" }]);

  await post("sweeps", {});
  await pass();
  expect((await get("repairs")).repairs).toMatchObject([{ history: [{ event: "opened" }, { event: "recurred" }] }]);
});
