import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, iso } from "../../src/shared/time.ts";
import { editCalls } from "../support/bugs.ts";
import { outbound } from "../support/outbound.ts";
import { slackStandIn } from "../support/slack.ts";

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
