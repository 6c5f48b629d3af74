import { expect, test, vi } from "vitest";
import { ERASURE, erasureJobs } from "../../src/data/erasure.ts";
import { ALL_TIME, HOUR_MS, iso } from "../../src/shared/time.ts";
import { dumpTables } from "../../src/store/dump.ts";
import { listGroups } from "../../src/store/groups.ts";
import { listTools } from "../../src/store/tools.ts";
import { call, timedOut } from "../support/calls.ts";
import { START, testApp } from "../support/runtime.ts";

async function service() {
  const { app, runtime } = await testApp({ now: START + 2 * HOUR_MS });
  const later = { time: iso(START + HOUR_MS) };
  await runtime.send([
    call("a1", { sessionId: "alpha", userId: "user-a" }),
    call("a2", { sessionId: "alpha", ...later, ...timedOut, arguments: { path: "/private/diary" } }),
    { type: "model_call", id: "a3", sessionId: "alpha", usage: { inputTokens: 5 } },
    call("a4", { sessionId: "alpha-child", parentSessionId: "alpha" }),
    call("a5", { sessionId: "alpha-grandchild", parentSessionId: "alpha-child", ...later }),
    call("a6", { sessionId: "shared", userId: "user-a" }),
    call("b1", { sessionId: "shared", userId: "user-b" }),
    call("b2", { sessionId: "beta", userId: "user-b" }),
  ]);
  const [job] = erasureJobs(runtime);
  return {
    runtime,
    run: () => job?.run(runtime.time.now),
    ask: async (payload: object) => (await app.inject({ method: "POST", url: "/api/v1/erasures", payload })).json(),
    state: async (id: string) => (await app.inject(`/api/v1/erasures/${id}`)).json(),
    calls: async () => (await listTools(runtime.store.db, ALL_TIME))[0]?.calls,
    async everything() {
      let text = "";
      for await (const { rows } of dumpTables(runtime.store.db)) text += rows;
      return text;
    },
  };
}

test("erasing a user takes their sessions and subagents out of every table and total, and spares others", async () => {
  const { runtime, run, ask, state, calls, everything } = await service();
  const traces = new RegExp(`alpha|diary|${runtime.identifiers.user("user-a")}`);
  expect(await everything()).toMatch(traces);

  const { id } = await ask({ userId: "user-a" });
  await run();
  expect(await state(id)).toEqual({ id, requestedAt: expect.any(String), finishedAt: expect.any(String), events: 6 });
  expect(await calls()).toBe(2);
  expect(await listGroups(runtime.store.db, ALL_TIME)).toEqual([]);
  expect(await everything()).not.toMatch(traces);
});

test("erasing a session takes every user's events in it, and no other session's", async () => {
  const { run, ask, calls } = await service();
  await ask({ sessionId: "shared" });
  await run();
  expect(await calls()).toBe(5);
});

test("an erasure that was cut off between deleting and counting again still corrects the totals", async () => {
  const { runtime, run, ask, calls } = await service();
  await ask({ sessionId: "alpha" });
  vi.spyOn(runtime.store.rollups, "recompute").mockRejectedValueOnce(new Error("killed"));
  await expect(run()).rejects.toThrow("killed");
  expect(await calls()).toBe(7);
  await run();
  expect(await calls()).toBe(3);
  expect(await runtime.store.records.list(ERASURE, { activeOnly: true })).toEqual([]);
});

test("an erasure waits for the events that were acknowledged before it", async () => {
  const { runtime, ask, state } = await service();
  const { id } = await ask({ sessionId: "beta" });
  await erasureJobs({ ...runtime, completeUpTo: async () => runtime.time.now - 1 })[0]?.run(runtime.time.now);
  expect(await state(id)).toMatchObject({ finishedAt: null, events: 0 });
});

test("a request must name one user or one session", async () => {
  const { ask } = await service();
  expect((await ask({})).error).toContain("give either userId or sessionId");
  expect((await ask({ userId: "a", sessionId: "b" })).error).toContain("give either userId or sessionId");
  expect((await ask({ userId: "" })).error).toContain("userId");
});
