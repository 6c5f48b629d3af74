import { expect, test } from "vitest";
import { ALL_TIME, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { listFailures, listSessionCalls } from "../../src/store/calls.ts";
import { EVERY_ROW } from "../../src/store/filter.ts";
import { listGroups } from "../../src/store/groups.ts";
import { expire } from "../../src/store/retention.ts";
import { listTools } from "../../src/store/tools.ts";
import { read, span, tool, traces } from "../otlp/support.ts";
import { call, timedOut } from "../support/calls.ts";
import { START, testRuntime } from "../support/runtime.ts";

test("an event that is sent again is counted once, and the same id in another session is another event", async () => {
  const { send, store } = await testRuntime();
  await send([call("a"), call("a"), call("b", timedOut)]);
  await send([call("b", timedOut), call("a", { sessionId: "s2" })]);
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ calls: 3, failures: 1, byClass: { Timeout: 1 } }]);
  expect(await listGroups(store.db, ALL_TIME)).toMatchObject([{ count: 1, sessions: 1, firstSeen: iso(START) }]);
});

test("a LangSmith call that was imported with its trace as the session is not imported again under its thread", async () => {
  const { intake, store } = await testRuntime();
  const inThread = tool("grep", { "langsmith.metadata.thread_id": "thread-9" });
  const backfill = (events) => intake.store(intake.encode(events, { backfill: true }), { isImport: true });
  await backfill(read(traces([span(1, tool("grep"))])).tools);
  const { tools } = read(traces([span(1, inThread), span(2, inThread)]));
  expect(tools).toMatchObject([{ sessionId: "thread-9" }, { sessionId: "thread-9" }]);
  expect(await backfill(tools)).toMatchObject({ duplicates: 1 });
  await store.rollups.refresh();
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ calls: 2 }]);
});

test("a more certain copy moves a call to its model and leaves nothing behind, and a weaker one cannot undo that", async () => {
  const { send, store } = await testRuntime();
  await send([call("a", { model: undefined })], { certainty: 10 });
  await send([call("a")], { certainty: 20 });
  await send([call("a", { model: undefined })], { certainty: 10 });
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ model: "m", calls: 1 }]);
  expect(await listTools(store.db, { from: START, to: START + MINUTE_MS })).toMatchObject([{ model: "m", calls: 1 }]);
});

test("a range that cuts through hours counts exactly its minutes", async () => {
  const { send, store } = await testRuntime({ now: START + DAY_MS });
  await send(Array.from({ length: 300 }, (_, n) => call(`c${n}`, { time: iso(START + n * MINUTE_MS), ...timedOut })));
  for (const [from, to] of [
    [0, 300],
    [7, 13],
    [50, 70],
    [59, 241],
    [60, 120],
  ] as const) {
    const range = { from: START + from * MINUTE_MS, to: START + to * MINUTE_MS };
    expect((await listTools(store.db, range))[0]?.calls).toBe(to - from);
    const newest = await listFailures(store.db, range, { limit: 5, offset: 1 });
    expect(newest.map(({ id }) => id)).toEqual([2, 3, 4, 5, 6].map((back) => `c${to - back}`));
  }
});

test("totals outlive their raw rows, a late event adds to them, and they expire in their turn", async () => {
  const { send, store, time, config } = await testRuntime();
  await send([call("a"), call("b", timedOut)]);
  time.now += 30 * DAY_MS;
  await expire(store, config.retention, time.now);
  expect(await listSessionCalls(store.db, "s1", EVERY_ROW)).toHaveLength(2);

  time.now += DAY_MS;
  await expire(store, config.retention, time.now);
  expect(await listSessionCalls(store.db, "s1", EVERY_ROW)).toEqual([]);
  await send([call("late")]);
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ calls: 3, failures: 1 }]);

  await expire(store, config.retention, START + 400 * DAY_MS);
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ calls: 1, failures: 0 }]);
});

test("retention counts from arrival, so old history that was just imported stays", async () => {
  const { send, store, config } = await testRuntime({ now: START + 500 * DAY_MS });
  await send([call("a")], { backfill: true });
  await expire(store, config.retention, START + 501 * DAY_MS);
  expect(await listSessionCalls(store.db, "s1", EVERY_ROW)).toHaveLength(1);
});

test("text is stored as it was sent, whatever it holds", async () => {
  const { send, store } = await testRuntime();
  const awkward = "a\tb\nc\\N 'q' \\' \"é\" 😀\r\0 {x:String}";
  await send([call(awkward, { sessionId: awkward, tool: awkward, labels: { [awkward]: awkward, lone: "\ud83d" } })]);
  expect(await listSessionCalls(store.db, awkward, EVERY_ROW)).toMatchObject([
    { id: awkward, tool: awkward, labels: { [awkward]: awkward, lone: "\ufffd" } },
  ]);
  expect(await listTools(store.db, { ...ALL_TIME, tool: awkward })).toHaveLength(1);
});

test("latency quantiles come within a tenth of the true ones, from the calls that gave a duration", async () => {
  const { send, store } = await testRuntime({ now: START + HOUR_MS });
  await send([call("untimed"), ...Array.from({ length: 1000 }, (_, n) => call(`c${n}`, { durationMs: n + 1 }))]);
  const { latency } = (await listTools(store.db, ALL_TIME))[0] ?? {};
  expect(latency?.calls).toBe(1000);
  expect(Math.abs((latency?.p50Ms ?? 0) / 500 - 1)).toBeLessThan(0.1);
  expect(Math.abs((latency?.p95Ms ?? 0) / 950 - 1)).toBeLessThan(0.1);
});
