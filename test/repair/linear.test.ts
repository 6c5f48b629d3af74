import { expect, test } from "vitest";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { editCalls, raiseBug } from "../support/bugs.ts";
import { linearStandIn, refusal } from "../support/linear.ts";
import { outbound } from "../support/outbound.ts";

test("Linear gets one issue though an answer is lost, has it reopened when the fix fails, and can cancel it", async () => {
  const linear = await linearStandIn();
  const service = await outbound({ repair: { linear: linear.settings } });
  const { runtime, time, pass, restart, get } = service;
  linear.fail(/POST/, refusal("RATELIMITED", "Rate limit exceeded"));
  // The first request of a try looks up the team, and the second creates the issue.
  const id = await raiseBug(service);
  await pass();
  await pass(MINUTE_MS - 1);
  expect(linear.requests).toHaveLength(1);
  linear.fail(/POST/, { body: { data: { teams: { nodes: [{ id: "team" }] } } } });
  linear.fail(/POST/, { status: 502, afterWrite: true });
  await pass(1);
  restart();
  await pass(MINUTE_MS);
  expect(linear.issues).toMatchObject([{ description: expect.stringContaining("applyEdit") }]);
  expect((await get(`repairs/${id}`)).issue).toEqual({
    tracker: "linear",
    key: "ENG-1",
    url: "https://linear.example/ENG-1",
  });

  Object.assign(linear.issues[0] ?? {}, { state: { type: "completed" }, completedAt: iso(time.now) });
  await runtime.send(editCalls(time.now + HOUR_MS, { harnessVersion: "1.4.3" }));
  await pass(HOUR_MS);
  expect(linear.issues).toMatchObject([{ state: { type: "unstarted" } }]);
  expect(linear.comments).toMatchObject([
    { body: "It goes on: 60 failures in 300 calls and 60 sessions on harness 1.4.3." },
  ]);

  Object.assign(linear.issues[0] ?? {}, { state: { type: "canceled" } });
  await pass(HOUR_MS);
  expect((await get(`repairs/${id}`)).state).toBe("declined");
});
