import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { fleetTraffic } from "../../src/demo/scenario.ts";
import { wholeBody } from "../../src/intake/body/pieces.ts";
import { drafterSetup } from "../../src/intake/open-intake.ts";
import { TaskRunner } from "../../src/intake/threads/task-runner.ts";
import { WorkerPool } from "../../src/intake/threads/worker-pool.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { START, scratchFolder, testApp, testConfig } from "../support/runtime.ts";
import { rowsOf } from "./support.ts";

const lines = (events) => events.map((event) => JSON.stringify(event)).join("\n");
/** Blank space makes a body too large for the main thread, and changes no event. */
const padded = (body: string) => body + " ".repeat(70_000);
const failure = (id: string, message: string, more = {}) => ({
  id,
  tool: "job",
  status: "error",
  error: { message },
  ...more,
});

async function service(options = {}) {
  const { app, runtime } = await testApp(options);
  const write = vi.spyOn(runtime.intake, "write");
  const post = async (payload, headers = {}) =>
    (await app.inject({ method: "POST", url: "/v1/events", payload, headers })).json();
  return { app, runtime, post, written: () => rowsOf(write.mock.calls.splice(0).flatMap(([blocks]) => blocks)) };
}

test("the same body gives the same rows and the same answer on the main thread and on a worker", async () => {
  const exchange = (id: string, turns: number) => ({
    ...{ type: "model_exchange", id, sessionId: "s", api: "anthropic-messages" },
    request: {
      model: "m",
      messages: Array.from({ length: turns }, (_, n) => [
        { role: "user", content: `ask ${n}` },
        { role: "assistant", content: [{ type: "thinking", thinking: `think ${n}`, signature: `sign ${n}` }] },
      ]).flat(),
    },
    response: { content: [{ type: "text", text: "done" }] },
  });
  const traffic = fleetTraffic(START)({ from: START - 2 * MINUTE_MS, to: START })
    .filter((event) => JSON.stringify(event).length < 1000)
    .slice(0, 40);
  const body = lines([
    ...traffic,
    failure("decided", "shard 3 is cold"),
    failure("secret", "password=hunter2 é\t😀", { userId: "ann", arguments: { token: "x" }, note: 1 }),
    { id: "hidden", tool: "fetch", status: "ok", result: "Error: connect ETIMEDOUT" },
    ...["a", "b", "c"].map((name) => failure(name, "x", { environment: name })),
    ...[exchange("first", 2), exchange("second", 3)],
    { type: "deploy", id: "d", harnessVersion: "2" },
    { tool: 7, status: "maybe" },
  ]);
  const onWorker = vi.spyOn(WorkerPool.prototype, "run");
  onTestFinished(() => onWorker.mockRestore());
  const folder = scratchFolder();
  const settings = { distinctNames: { environment: 3 } };

  const earlier = await service({ folder, settings });
  await earlier.runtime.send([failure("earlier", "shard 1 is cold")]);
  const [{ groupId }] = earlier.written();
  await earlier.app.inject({
    method: "PUT",
    url: `/api/v1/groups/${groupId}/class`,
    payload: { errorClass: "Timeout" },
  });
  await earlier.runtime.close();

  async function take(payload, headers = {}) {
    const { post, written, runtime } = await service({ folder, settings });
    onWorker.mockClear();
    const result = { answer: await post(payload, headers), rows: written() };
    await runtime.close();
    return { result, usedWorker: onWorker.mock.calls.length > 0 };
  }
  const here = await take(body);
  // Two gzip streams in a row, of which the last states the size.
  const there = await take(Buffer.concat([gzipSync(padded(body)), gzipSync("\n")]), { "content-encoding": "gzip" });

  expect([here.usedWorker, there.usedWorker]).toEqual([false, true]);
  expect(there.result).toEqual(here.result);
  const row = (id: string) => here.result.rows.find((one) => one.id === id);
  expect([row("decided").rule, row("hidden").hidden, row("c").environment]).toEqual(["(decision)", "1", "(other)"]);
  expect(JSON.parse(row("second").digests).sent.length).toBeLessThan(JSON.parse(row("first").digests).sent.length);
  expect(here.result.answer).toMatchObject({ accepted: traffic.length + 9, rejected: [{ line: traffic.length + 10 }] });
});

test("workers follow the user's rules when these are read again", async () => {
  const file = join(scratchFolder(), "rules.yaml");
  const useRule = (errorClass: string) =>
    writeFileSync(
      file,
      `rules: [{name: cold, class: ${errorClass}, reason: r, match: {message: cold}, examples: cold}]`,
    );
  useRule("Timeout");
  const { app, post, written } = await service({ settings: { rules: file } });
  await post(padded(lines([failure("a", "shard is cold")])));
  useRule("ProviderError");
  await app.inject({ method: "POST", url: "/api/v1/reclassifications", payload: {} });
  await post(padded(lines([failure("b", "shard is cold")])));
  expect(written().map(({ errorClass }) => errorClass)).toEqual(["Timeout", "ProviderError"]);
});

test("a worker that ends or hangs fails its task alone, and is replaced", async () => {
  const setup = drafterSetup(testConfig(), "key");
  // No user's pattern can take for ever, but one that passes for a shipped one can.
  const endless = { ...setup.rules[0], match: [{ message: ["^(a+)+$"] }], unless: [] };
  const options = { onFailure: vi.fn(), maxTaskMs: 60_000 };
  const pool = new WorkerPool({ ...setup, rules: [endless] }, options);
  onTestFinished(() => pool.close());
  function draft(message: string) {
    const piece = wholeBody(Buffer.from(lines([failure("a", message)])));
    const stamp = { receivedAt: START, backfill: false, firstArrivalIndex: 0 };
    return pool.run("draft", { piece, slice: { skip: 0 }, stamp }, { costMs: 0, requestNumber: 0, isLong: false });
  }
  const [works, hangs] = [{ output: { reading: { lines: [1] } } }, `${"a".repeat(60)}!`];

  expect(await pool.threads()).toEqual([]);
  const stuck = draft(hangs).catch((error) => error);
  expect(await draft("passes the stuck one")).toMatchObject(works);
  expect(pool.isReady).toBe(true);
  for (const thread of await pool.threads()) void thread.terminate();
  expect(await stuck).toMatchObject({ statusCode: 503, message: expect.stringContaining("exited") });

  await expect.poll(() => pool.isReady).toBe(false);
  expect(await draft("after the end")).toMatchObject(works);
  const { length } = await pool.threads();
  options.maxTaskMs = 50;
  await expect(draft(hangs)).rejects.toThrow("no result in 0.05 s");
  expect(options.onFailure).toHaveBeenCalledTimes(2);
  expect(await pool.threads()).toHaveLength(length - 1);
});

test("small requests go to a worker only while they have taken too much of the main thread's time", async () => {
  const runner = new TaskRunner(drafterSetup(testConfig(), "key"), { onFailure() {} });
  const onWorker = vi.spyOn(runner.pool, "run").mockResolvedValue({ output: [], ms: 1 });
  const isReady = vi.spyOn(runner.pool, "isReady", "get").mockReturnValue(false);
  const start = vi.spyOn(runner.pool, "start").mockReturnValue();
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  async function take(count: number, ms: number) {
    const slow = {
      get bytes() {
        now += ms;
        return new Uint8Array();
      },
    };
    for (let done = 0; done < count; done++) await runner.forRequest(100)("cut", slow, 100);
    return { starts: start.mock.calls.splice(0).length, onWorker: onWorker.mock.calls.splice(0).length };
  }
  expect(await take(1000, 0.4)).toEqual({ starts: 0, onWorker: 0 });
  expect(await take(10, 45)).toEqual({ starts: 4, onWorker: 0 });
  isReady.mockReturnValue(true);
  expect(await take(3, 45)).toEqual({ starts: 0, onWorker: 3 });
  now += 2000;
  expect(await take(3, 1)).toEqual({ starts: 0, onWorker: 0 });
});
