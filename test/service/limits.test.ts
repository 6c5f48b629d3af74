import { once } from "node:events";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/events/limits.ts";
import { ALL_TIME, DAY_MS, iso } from "../../src/shared/time.ts";
import { listTools } from "../../src/store/tools.ts";
import { call } from "../support/calls.ts";
import { testApp, testRuntime } from "../support/runtime.ts";

const post = { method: "POST", url: "/v1/events" } as const;

test("a body past the limit is refused with 413, also when only its inflated size is", async () => {
  const { app } = await testApp();
  const huge = Buffer.alloc(LIMITS.bodyBytes + 1, " ");
  for (const sent of [{ payload: huge }, { payload: gzipSync(huge), headers: { "content-encoding": "gzip" } }]) {
    const answer = await app.inject({ ...post, ...sent });
    expect([answer.statusCode, answer.json().error]).toEqual([413, expect.stringContaining("may hold 32 MiB")]);
  }
});

test("with no room left for large bodies, they get 429 and /readyz says so, while small ones are served", async () => {
  const { app, runtime } = await testApp();
  const line = JSON.stringify(call("a"));
  const chunk = Buffer.alloc(LIMITS.bodyBytes - 1024);
  const work = new AbortController();
  const ended = once(work.signal, "abort");
  const held = [1, 2, 3, 4].map(() => runtime.uploads.hold(Readable.from([chunk]), LIMITS.bodyBytes, () => ended));
  const large = () => app.inject({ ...post, payload: line.padEnd(2 * 2 ** 20) });
  const ready = () => app.inject("/readyz").then((answer) => [answer.statusCode, answer.json().problems]);

  const refused = await large();
  expect([refused.statusCode, refused.headers["retry-after"]]).toEqual([429, "1"]);
  expect((await app.inject({ ...post, payload: line })).statusCode).toBe(200);
  expect(await ready()).toEqual([200, [expect.objectContaining({ check: "large-requests" })]]);
  work.abort();
  await Promise.all(held);
  runtime.time.now += 6000;
  expect((await large()).statusCode).toBe(200);
  expect(await ready()).toEqual([200, []]);
});

test("names past their limit are counted as (other), invented tools cannot shut out real ones, and room comes back", async () => {
  const { send, store, intake, time } = await testRuntime({ settings: { distinctNames: { tool: 4, model: 2 } } });
  const invented = { status: "error", error: { message: "No such tool" } };
  await send(Array.from({ length: 10 }, (_, n) => call(`i${n}`, { tool: `invented${n}`, ...invented })));
  await send(["a", "b", "c"].map((name) => call(name, { tool: name, model: name })));
  const counts = async () =>
    (await listTools(store.db, ALL_TIME)).map(({ tool, model, calls }) => `${tool} ${model} ${calls}`);
  const before = ["(other) m 8", "(other) (other) 1", "a a 1", "b (other) 1", "invented0 m 1", "invented1 m 1"];
  expect(await counts()).toEqual(before);

  time.now += 8 * DAY_MS;
  await intake.forgetUnusedNames(time.now);
  await send([call("later", { tool: "c", model: "c", time: iso(time.now) })]);
  expect(await counts()).toContain("c c 1");
});

test("experiments, their variants and label names are limited too, also across a restart", async () => {
  const settings = { distinctNames: { experiment: 2, variant: 2, label: 2 } };
  const first = await testRuntime({ settings });
  await first.send([
    call("1", { experiments: { a: "on", b: "x" }, labels: { os: "linux", region: "eu" } }),
    call("2", { experiments: { a: "off", c: "on" }, labels: { os: "mac", run17: "1" } }),
    call("3", { experiments: { a: "third", b: "y" }, labels: { sideRequest: "true" } }),
  ]);
  await first.close();
  const { send, store, intake, time } = await testRuntime({ settings, folder: first.folder });
  await intake.forgetUnusedNames(time.now);
  await send([call("4", { experiments: { d: "on", a: "off" }, labels: { run18: "1", os: "bsd" } })]);
  time.now += 8 * DAY_MS;
  await intake.forgetUnusedNames(time.now);
  await send([call("5", { experiments: { d: "on" }, labels: { run18: "1" } })]);

  const other = { "(other)": "(other)" };
  expect((await store.db.tuples("SELECT experiments, labels FROM tool_calls ORDER BY id")).slice(1)).toEqual([
    [
      { a: "off", ...other },
      { os: "mac", ...other },
    ],
    [{ a: "(other)", b: "y" }, { sideRequest: "true" }],
    [
      { a: "off", ...other },
      { os: "bsd", ...other },
    ],
    [{ d: "on" }, { run18: "1" }],
  ]);
});
