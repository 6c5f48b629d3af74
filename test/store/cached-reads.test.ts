import { expect, test } from "vitest";
import { z } from "zod";
import { withCachedReads } from "../../src/store/cached-reads.ts";
import { endOfEvents } from "../../src/store/latest-event.ts";
import { watchOtherWriters } from "../../src/store/other-writers.ts";
import { changeStamp } from "../../src/store/record-changes.ts";
import { put } from "../../src/store/records.ts";
import { START, testRuntime } from "../support/runtime.ts";

const kindNamed = (name: string) => ({
  name,
  schema: z.object({ at: z.number() }),
  id: ({ at }) => `${at}`,
  time: ({ at }) => at,
});
const [NOTE, OTHER] = [kindNamed("note"), kindNamed("other")];

test("a job's reads are kept until their own table or kind is written, by this process or by another", async () => {
  const { store, send } = await testRuntime();
  const asked: string[] = [];
  const tuples = (sql: string, params) => {
    if (!sql.includes("system.tables")) asked.push(sql);
    return store.db.tuples(sql, params);
  };
  const db = withCachedReads({ ...store.db, tuples }, watchOtherWriters(store.db));
  const records = store.records.through(db);
  const read = async (from = START) => [await endOfEvents(db, "tool_calls"), await records.list(NOTE, { from })];

  expect(await read()).toEqual([1, []]);
  expect(await read(START + 1)).toEqual([1, []]);
  expect(asked).toHaveLength(2);

  await records.save(put(NOTE, { at: START }));
  expect(await read()).toEqual([1, [{ at: START }]]);
  expect(await read(START + 1)).toEqual([1, []]);

  const stamp = await changeStamp(db, [NOTE, "tool_calls"]);
  await records.save(put(OTHER, { at: START }));
  expect(await changeStamp(db, [NOTE, "tool_calls"])).toBe(stamp);

  // These writes go past `db`, as another process's do.
  await send([{ tool: "grep", status: "ok" }]);
  await store.records.save(put(NOTE, { at: START + 1 }));
  await expect.poll(read).toEqual([START + 1, [{ at: START + 1 }, { at: START }]]);
  expect(await changeStamp(db, [NOTE, "tool_calls"])).not.toBe(stamp);
});

test("the settled time stands still only between writes of events", async () => {
  let now = 0;
  const db = withCachedReads({ settlingMs: 0, settledAt: async () => ++now, insert: async () => {} });
  await expect.poll(async () => new Set([await db.settledAt(), await db.settledAt()]).size).toBe(1);
  const settled = await db.settledAt();
  await db.insert("records", [], Buffer.alloc(0));
  expect(await db.settledAt()).toBe(settled);
  await db.insert("tool_calls", [], Buffer.alloc(0));
  expect(await db.settledAt()).toBeGreaterThan(settled);
});
