import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { evaluateHistory } from "../../src/alerts/history.ts";
import { ERASURE, erasureJob } from "../../src/data/erasure.ts";
import { retentionJob } from "../../src/data/retention.ts";
import { ALERT } from "../../src/model/alert.ts";
import { ALL_TIME, DAY_MS, HOUR_MS, iso } from "../../src/shared/time.ts";
import { listTables } from "../../src/store/catalog.ts";
import { dumpTables } from "../../src/store/dump.ts";
import { listGroups } from "../../src/store/groups.ts";
import { put } from "../../src/store/records.ts";
import { listTools } from "../../src/store/tools.ts";
import { call, timedOut } from "../support/calls.ts";
import { START, testApp } from "../support/runtime.ts";

const withJobsStopped = (work: () => Promise<void>) => work();

async function service() {
  const { app, runtime } = await testApp({ now: START + 2 * HOUR_MS });
  const later = { time: iso(START + HOUR_MS) };
  const toolState = { files: { "notes.txt": "my poems" } };
  await runtime.send([
    call("a1", { sessionId: "alpha", userId: "user-a" }),
    call("a2", { sessionId: "alpha", ...later, ...timedOut, arguments: { path: "/private/diary" }, toolState }),
    { type: "model_call", id: "a3", sessionId: "alpha", usage: { inputTokens: 5 } },
    call("a4", { sessionId: "alpha-child", parentSessionId: "alpha" }),
    call("a5", { sessionId: "alpha-grandchild", parentSessionId: "alpha-child", ...later }),
    call("a6", { sessionId: "shared", userId: "user-a" }),
    call("b1", { sessionId: "shared", userId: "user-b" }),
    call("b2", { sessionId: "beta", userId: "user-b" }),
  ]);
  const job = erasureJob({ ...runtime, withJobsStopped });
  return {
    runtime,
    run: () => job.run(runtime.time.now),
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
  const traces = new RegExp(`alpha|diary|poems|${runtime.identifiers.user("user-a")}`);
  expect(await everything()).toContain("my poems");

  const { id } = await ask({ userId: "user-a" });
  await run();
  expect(await state(id)).toEqual({ id, requestedAt: expect.any(String), finishedAt: expect.any(String), events: 6 });
  expect(await calls()).toBe(2);
  expect(await listGroups(runtime.store.db, ALL_TIME)).toEqual([]);
  expect(await everything()).not.toMatch(traces);
});

/** A real alert that names one user's label and error, among the calls of others. */
async function alertOnOneUser() {
  const whole = await service();
  const { runtime } = whole;
  const calls = Array.from({ length: 3000 }, (_, n) => {
    const isHers = n % 4 === 0;
    const error = { message: "quillwort overflowed in the reader", type: "TypeError" };
    return call(`c${n}`, {
      ...{ time: iso(START + n * 2000), sessionId: isHers ? `zelda-session-${n % 200}` : `other-${n % 200}` },
      ...{ userId: isHers ? "zelda" : `u${n % 7}`, labels: { user: isHers ? "zelda.z" : `u${n % 7}`, os: "linux" } },
      ...(isHers && n > 2000 && { status: "error", error }),
    });
  });
  await runtime.send(calls);
  await evaluateHistory(runtime);
  const alerts = () => runtime.store.records.list(ALERT);
  expect(JSON.stringify(await alerts())).toMatch(/user=zelda\.z/);
  return { ...whole, alerts };
}

/** Every stored row, replaced ones too, and every byte of the data folder. Parts are compressed, so both are needed. */
async function remains({ store: { db }, folder }) {
  let text = "";
  for (const { name } of await listTables(db)) text += JSON.stringify(await db.tuples(`SELECT * FROM ${name}`));
  text += await db.tuples("SELECT command FROM system.mutations WHERE database = currentDatabase()");
  if (!db.isEmbedded) return text;
  const active = (await db.tuples("SELECT path FROM system.parts WHERE active")).map(([path]) => join(path, "x"));
  for (const file of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(file.parentPath, file.name);
    if (file.isFile()) text += readFileSync(path, "latin1");
    if (basename(path) === "checksums.txt" && !active.some((part) => dirname(part) === file.parentPath))
      text += "old part";
  }
  return text;
}

test("erasing a user leaves no trace in any record or on disk, and the alert about them stays", async () => {
  const { runtime, run, ask, alerts } = await alertOnOneUser();
  const { db, records } = runtime.store;
  const before = await alerts();
  const future = { name: "not_yet_invented", id: () => "1" };
  await records.save(put(future, { sessionId: "zelda-session-4", note: "Seen on user=zelda.z with os=linux" }));
  await db.command("ALTER TABLE tool_calls ADD CONSTRAINT picky CHECK tool != 'odd'");
  await runtime.send([call("set-aside", { tool: "odd", sessionId: "zelda-refused", userId: "zelda" })]);
  const traces = new RegExp(`zelda|quillwort|old part|${runtime.identifiers.user("zelda")}`);
  expect(await remains(runtime)).toMatch(/zelda-refused/);

  await ask({ userId: "zelda" });
  await run();
  const left = await remains(runtime);
  expect(traces.exec(left)?.[0]).toBeUndefined();
  expect(left).toContain("Seen on user=[erased] with os=linux");
  expect((await alerts()).map(({ id, evidence }) => [id, evidence])).toEqual(
    before.map(({ id, evidence }) => [id, evidence]),
  );
});

test("a label's value leaves the records when its last event expires, and not before", async () => {
  const { runtime, alerts } = await alertOnOneUser();
  const job = retentionJob({ ...runtime, withJobsStopped });
  const [alert] = await alerts();
  const suspects = [
    { dimension: "team", value: "long-gone" },
    { dimension: "harnessVersion", value: "0.1.0" },
  ];
  const summary = "Mostly on team=long-gone, os=linux.";
  await runtime.store.records.save(put(ALERT, { ...alert, id: "old", suspects, summary }));
  await job.run(START + 29 * DAY_MS);
  expect(JSON.stringify(await alerts())).toMatch(/zelda/);

  runtime.time.now = START + 29 * DAY_MS;
  await runtime.send([call("later", { labels: { os: "linux" } })]);
  await job.run(START + 32 * DAY_MS);
  expect(JSON.stringify(await runtime.store.db.tuples("SELECT body FROM records"))).not.toMatch(/zelda|long-gone/);
  expect(await runtime.store.records.get(ALERT, "old")).toMatchObject({
    summary: "Mostly on team=[erased], os=linux.",
    suspects: [{ value: "[erased]" }, { value: "0.1.0" }],
  });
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
  await erasureJob({ ...runtime, withJobsStopped, completeUpTo: async () => runtime.time.now - 1 }).run(
    runtime.time.now,
  );
  expect(await state(id)).toMatchObject({ finishedAt: null, events: 0 });
});

test("a request must name one user or one session", async () => {
  const { ask } = await service();
  expect((await ask({})).error).toContain("give either userId or sessionId");
  expect((await ask({ userId: "a", sessionId: "b" })).error).toContain("give either userId or sessionId");
  expect((await ask({ userId: "" })).error).toContain("userId");
});
