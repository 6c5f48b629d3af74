import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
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

test("bodies under way share a bounded budget: past it callers get 429, and after it they are served", async () => {
  const { app } = await testApp();
  const url = `${await app.listen({ port: 0, host: "127.0.0.1" })}/v1/events`;
  const sockets: Socket[] = [];
  app.server.on("connection", (socket) => sockets.push(socket));
  const line = JSON.stringify(call("a")).padEnd(5 * 2 ** 20);
  const held = [new PassThrough(), new PassThrough()];
  const answers = held.map((body) => fetch(url, { method: "POST", body, duplex: "half" }));
  const heldBytes = LIMITS.bodyBytes - 2 ** 20;
  for (const body of held) body.write(line.padEnd(heldBytes));

  // Only once both have arrived, or one of them might be the one that is refused.
  await expect.poll(() => sockets.filter(({ bytesRead }) => bytesRead >= heldBytes)).toHaveLength(2);
  const probe = () => fetch(url, { method: "POST", body: line });
  const refused = await probe();
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
  for (const body of held) body.end();
  await Promise.all(answers);
  await expect.poll(async () => (await probe()).status).toBe(200);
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
