import { expect, test, vi } from "vitest";
import { replayBatches } from "../../src/service/replay.ts";
import { ALL_TIME, DAY_MS, iso } from "../../src/shared/time.ts";
import { BlockWriter } from "../../src/store/encode-rows.ts";
import { expire } from "../../src/store/retention.ts";
import { listTools } from "../../src/store/tools.ts";
import { call } from "../support/calls.ts";
import { START, testApp } from "../support/runtime.ts";

/** A constraint stands for the next fault, whatever it is: no code knows of it. */
async function pickyService() {
  const { app, runtime } = await testApp();
  const { db, rollups } = runtime.store;
  await db.command("ALTER TABLE tool_calls ADD CONSTRAINT picky CHECK tool != 'odd'");
  return {
    app,
    runtime,
    post: (payload: object, url = "/v1/events") => app.inject({ method: "POST", url, payload }),
    async calls() {
      await rollups.refresh();
      return (await listTools(db, ALL_TIME)).reduce((sum, { calls }) => sum + calls, 0);
    },
  };
}
const odd = (id: string) => call(id, { tool: "odd" });
const reason = expect.stringMatching(/^The store refused it: .*picky.*VIOLATED_CONSTRAINT/);

test("a row that the store refuses is set aside alone, and its sender is told, on every path", async () => {
  const { app, runtime, post, calls } = await pickyService();
  const modelCall = { type: "model_call", id: "m", sessionId: "s" };
  const answers = await Promise.all([
    post([call("a")]),
    post([{ tool: 1 }, modelCall, call("b"), odd("x"), call("c")]),
    post([call("d")]),
    post([odd("y")]),
  ]);
  expect(answers.map((answer) => [answer.statusCode, answer.json()])).toMatchObject([
    [200, { accepted: 1, rejected: [] }],
    [200, { accepted: 3, rejected: [{ line: 1 }, { line: 4, reason }] }],
    [200, { accepted: 1, rejected: [] }],
    [400, { accepted: 0, rejected: [{ line: 1, reason }] }],
  ]);
  expect(await calls()).toBe(4);
  expect((await app.inject("/readyz")).statusCode).toBe(200);
  const metrics = (await app.inject("/metrics")).body;
  expect(metrics).toContain("toolnines_refused_events_total 2");
  expect(metrics).toContain('toolnines_intake_events_total{outcome="accepted"} 5');
  const setAside = async () => (await app.inject("/api/v1/refused-events")).json().refusedEvents;
  expect(await setAside()).toContainEqual(
    expect.objectContaining({ reason, refusedAt: iso(START), row: expect.objectContaining({ id: "x", tool: "odd" }) }),
  );

  const attribute = (key: string, stringValue: string) => ({ key, value: { stringValue } });
  const spans = ["grep", "odd"].map((tool, n) => ({
    ...{ traceId: "1".repeat(32), spanId: `${n + 1}`.repeat(16), name: `execute_tool ${tool}` },
    ...{ startTimeUnixNano: `${START}000000`, endTimeUnixNano: `${START + 5}000000` },
    attributes: [attribute("gen_ai.operation.name", "execute_tool"), attribute("gen_ai.tool.name", tool)],
  }));
  const exported = await post({ resourceSpans: [{ scopeSpans: [{ spans }] }] }, "/v1/traces");
  expect(Number(exported.json().partialSuccess.rejectedSpans)).toBe(1);
  expect(exported.json().partialSuccess.errorMessage).toEqual(reason);
  expect(await calls()).toBe(5);

  const told = vi.fn();
  const events = [call("r"), odd("z")].map((event) => ({ type: "tool_call", ...event }));
  const batches = [{ events, duplicates: 0, rejected: [], warnings: [] }];
  expect(await replayBatches(runtime, batches, told)).toEqual({ accepted: 1, duplicates: 0, rejected: 1 });
  expect(told.mock.calls).toEqual([["z", reason]]);

  // An import does not remember what was refused, so it can be sent again once the cause is gone.
  const imported = async () => (await post([call("i"), odd("j")], "/v1/events?import=backfill")).json();
  expect(await imported()).toEqual({ accepted: 1, duplicates: 0, rejected: [{ line: 2, reason }] });
  await runtime.store.db.command("ALTER TABLE tool_calls DROP CONSTRAINT picky");
  expect(await imported()).toEqual({ accepted: 2, duplicates: 1, rejected: [] });

  await expire(runtime.store, runtime.config.retention, START + 32 * DAY_MS);
  expect(await setAside()).toEqual([]);
});

test("a fault of the store is never blamed on the rows, and a flood of bad rows ends", async () => {
  const { runtime, post, calls } = await pickyService();
  const { db } = runtime.store;
  const flood = (await post([call("a"), ...Array.from({ length: 500 }, (_, n) => odd(`${n}`))])).json();
  expect(flood.accepted).toBe(1);
  expect(flood.rejected).toHaveLength(500);
  expect(flood.rejected.at(-1).reason).toContain("too many events beside it");

  vi.spyOn(db, "insert").mockRejectedValueOnce(new Error("once")).mockRejectedValueOnce(new Error("twice"));
  expect((await post([call("b")])).json()).toEqual({ accepted: 1, rejected: [] });

  await db.command("ALTER TABLE tool_calls ADD CONSTRAINT broken CHECK id = ''");
  expect((await post([call("c"), call("d")])).statusCode).toBe(503);
  await db.command("ALTER TABLE tool_calls DROP CONSTRAINT broken");
  await db.command("ALTER TABLE tool_calls DROP COLUMN program");
  expect((await post([call("c")])).statusCode).toBe(503);
  expect(await calls()).toBe(2);
});

test("an event that cannot be made into a row is refused alone", async () => {
  const { post, calls } = await pickyService();
  const { add } = BlockWriter.prototype;
  vi.spyOn(BlockWriter.prototype, "add").mockImplementation(function (row) {
    if (row.common.userHash) throw new RangeError("too deep");
    return add.call(this, row);
  });
  expect((await post([call("a"), call("b", { userId: "u" })])).json()).toEqual({
    accepted: 1,
    rejected: [{ line: 2, reason: "toolnines failed on it: too deep" }],
  });
  expect(await calls()).toBe(1);
});
