import { expect, test } from "vitest";
import { START, testApp } from "../support/runtime.ts";

const at = (minutes: number) => new Date(START + minutes * 60_000).toISOString();
const call = (minutes: number, fields = {}) => ({
  time: at(minutes),
  sessionId: "s1",
  tool: "grep",
  model: "a",
  status: "ok",
  durationMs: 100,
  ...fields,
});
const failed = (errorClass: string) => ({ status: "error", error: { message: "it broke", class: errorClass } });

async function seeded() {
  const { app, runtime } = await testApp();
  await runtime.send([
    call(-170),
    call(-165, failed("Unknown")),
    call(-50, { ...failed("Timeout"), model: "b", sessionId: "s2", harnessVersion: "2" }),
    call(-49, { ...failed("Timeout"), model: "b", sessionId: "s2", harnessVersion: "2" }),
    call(-5, { tool: "read", sessionId: "s3", service: "cli" }),
  ]);
  return async (url: string) => (await app.inject(`/api/v1/${url}`)).json();
}

test("the status says when the first event has arrived, of whatever type", async () => {
  const { app, runtime } = await testApp();
  const status = async () => (await app.inject("/api/v1/status")).json();
  expect(await status()).toMatchObject({ mode: "live", now: at(0), span: null, services: [] });
  await runtime.send([{ type: "deploy", time: at(-3) }]);
  expect((await status()).span).toEqual({ from: at(-3), to: at(-3) });
});

test("the status gives the span of the events and the names to filter by", async () => {
  const get = await seeded();
  expect(await get("status")).toMatchObject({
    span: { from: at(-170), to: at(-5) },
    services: ["cli", "default"],
    models: ["a", "b"],
    harnessVersions: ["2"],
  });
});

test("a series counts each step and the whole, split or not, and is paged by key", async () => {
  const get = await seeded();
  const [whole] = (await get("series")).series;
  expect(whole.total).toMatchObject({ calls: 5, failures: 3, byClass: { Unknown: 1, Timeout: 2 } });
  expect(whole.total.latency.p50Ms).toBeCloseTo(100, -1);
  expect(whole.points.map(({ time, calls }) => [time, calls])).toEqual([
    [at(-180), 2],
    [at(-60), 3],
  ]);

  const first = await get("series?by=tool&stepMinutes=5&limit=1");
  expect(first).toMatchObject({ series: [{ key: "grep", total: { calls: 4 } }], nextOffset: 1 });
  expect(first.series[0].points.map(({ calls }) => calls)).toEqual([1, 1, 2]);
  expect(await get("series?by=tool&limit=1&offset=1")).toMatchObject({ series: [{ key: "read" }], nextOffset: null });
  expect((await get("series?by=harnessVersion")).series.map(({ key }) => key)).toEqual(["", "2"]);
  expect((await get("series?tool=none")).series).toEqual([]);
});

test("series can be asked for by key, such as a page of groups", async () => {
  const get = await seeded();
  const [timeouts] = (await get("groups?errorClass=Timeout")).groups;
  expect((await get(`series?by=groupId&key=${timeouts.id}`)).series).toMatchObject([{ key: timeouts.id }]);
  expect((await get("series?by=model&key=b&key=z")).series).toMatchObject([{ key: "b", total: { calls: 2 } }]);
});

test("deploys are listed newest first, with what they said of themselves", async () => {
  const { app, runtime } = await testApp();
  const said = { harnessVersion: "2", description: "Faster grep", url: "https://example.com/2" };
  await runtime.send([{ type: "deploy", time: at(-9) }, { type: "deploy", time: at(-3), ...said }, call(-1)]);
  expect((await app.inject("/api/v1/deploys")).json().deploys).toMatchObject([
    { time: at(-3), ...said },
    { time: at(-9), harnessVersion: null, description: null, url: null },
  ]);
});

test("too many steps, a key with no split and a backward range are refused, with the cause", async () => {
  const get = await seeded();
  expect((await get("series?from=2020-01-01&stepMinutes=1")).error).toMatch(/raise stepMinutes/);
  expect((await get("series?key=grep")).error).toMatch(/Give `by`/);
  expect((await get("tools?from=2026-03-02&to=2026-03-01")).error).toMatch(/ends at 2026-03-01.* before it starts/);
});

test("sessions are listed by their latest call or by their failures", async () => {
  const get = await seeded();
  const latest = await get("sessions");
  expect(latest.cutAt).toBeNull();
  expect(latest.sessions.map(({ id }) => id)).toEqual(["s3", "s2", "s1"]);
  expect((await get("sessions?order=failures")).sessions).toMatchObject([
    { id: "s2", calls: 2, failures: 2, unknownFailures: 0, model: "b", harnessVersion: "2" },
    { id: "s1", calls: 2, failures: 1, unknownFailures: 1, firstCallAt: at(-170), lastCallAt: at(-165) },
    { id: "s3", failures: 0 },
  ]);
});
