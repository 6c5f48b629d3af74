import { expect, test } from "vitest";
import { CHECKPOINT, CHECKPOINT_ID } from "../../src/alerts/checkpoint.ts";
import { Evaluator } from "../../src/alerts/evaluator.ts";
import { sweepMessage } from "../../src/notify/slack/sweep-message.ts";
import { iso, MINUTE_MS } from "../../src/shared/time.ts";
import { put } from "../../src/store/records.ts";
import { testApp } from "../support/runtime.ts";
import { at } from "./fleet.ts";

const HOURS = 60;

/** Every call of search fails for 15 minutes in every 5 hours, and throughout the last 2 hours. */
const events = Array.from({ length: HOURS * 60 }, (_, minute) => ({
  type: "tool_call",
  id: `${minute}`,
  time: iso(at(0) + minute * MINUTE_MS),
  sessionId: `${minute}`,
  tool: "search",
  model: "gpt-5",
  ...(minute % 300 >= 285 || minute % 97 === 0 || minute >= (HOURS - 2) * 60
    ? { status: "error", error: { class: "Timeout", message: "No answer" } }
    : { status: "ok" }),
}));

test("a habit is in the API and the digest, and state of an older shape is rebuilt with no new alert", async () => {
  const { app, runtime } = await testApp({ now: at(HOURS) });
  const get = async (path: string) => (await app.inject(`/api/v1/${path}`)).json();
  expect(await get("habits")).toEqual({ asOf: null, habits: [] });
  await runtime.send(events);
  await new Evaluator(runtime).evaluate(at(HOURS));

  const { habits } = await get("habits?tool=search");
  expect(habits).toMatchObject([{ errorClass: "Timeout", pattern: "any_time", bursts: { length: 11 } }]);
  expect(habits[0].extraFailures).toBeCloseTo(11 * 15, -1);
  expect((await get("habits?tool=grep")).habits).toEqual([]);
  const sweep = await app.inject({ method: "POST", url: "/api/v1/sweeps", payload: { dryRun: true } });
  const digest = JSON.stringify(sweepMessage(sweep.json(), {}));
  expect(digest).toContain("`Timeout` in `search on gpt-5`. At any hour: ");
  expect(digest).toContain(`It cost ${habits[0].extraFailures} extra failures in 11 bursts`);

  const alertsNow = async () =>
    (await get(`alerts?from=${iso(at(0))}`)).alerts.map(({ id, incidentId, resolvedAt }) => [
      id,
      incidentId,
      resolvedAt,
    ]);
  const before = await alertsNow();
  expect(before.filter(([, , resolvedAt]) => resolvedAt === null)).toHaveLength(1);
  // The five before it was learned are one incident, and the outage is another.
  expect(new Set(before.map(([, incidentId]) => incidentId)).size).toBe(2);
  const { records } = runtime.store;
  await records.save(put(CHECKPOINT, { ...(await records.get(CHECKPOINT, CHECKPOINT_ID)), version: 2, state: "" }));
  await new Evaluator(runtime).evaluate(at(HOURS));
  expect(await alertsNow()).toEqual(before);
});
