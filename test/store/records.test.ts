import { expect, test, vi } from "vitest";
import { z } from "zod";
import type { RecordKind } from "../../src/model/record-kind.ts";
import { SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { put, remove } from "../../src/store/records.ts";
import { testRuntime } from "../support/runtime.ts";

const schema = z.object({ id: z.string(), at: z.number(), state: z.string() });
const NOTE: RecordKind<z.infer<typeof schema>> = {
  name: "note",
  schema,
  id: ({ id }) => id,
  time: ({ at }) => at,
  isActive: ({ state }) => state === "open",
};

test("the last save of a record wins, and filters never bring back an earlier one", async () => {
  const { records } = (await testRuntime()).store;
  await records.save(...["a", "b", "c"].map((id, at) => put(NOTE, { id, at, state: "open" })));
  await records.save(put(NOTE, { id: "a", at: 9, state: "done" }), remove(NOTE, "b"));
  const ids = async (filter = {}) => (await records.list(NOTE, filter)).map(({ id }) => id);
  expect(await ids()).toEqual(["a", "c"]);
  expect(await ids({ activeOnly: true })).toEqual(["c"]);
  expect(await ids({ where: { state: "open" } })).toEqual(["c"]);
  expect(await ids({ to: 5 })).toEqual(["c"]);
  expect(await ids({ limit: 1, offset: 1 })).toEqual(["c"]);
});

test("a save after a restart wins even if the machine's clock was set back", async () => {
  const first = await testRuntime();
  await first.store.records.save(put(NOTE, { id: "a", at: 0, state: "open" }));
  await first.close();
  const { records } = (await testRuntime({ folder: first.folder })).store;
  vi.spyOn(Date, "now").mockReturnValueOnce(1000);
  await records.save(put(NOTE, { id: "a", at: 0, state: "done" }));
  expect(await records.get(NOTE, "a")).toMatchObject({ state: "done" });
});

test("a store that is newer than the program is refused, with what to do", async () => {
  const { store, close, folder } = await testRuntime();
  await store.db.command(`INSERT INTO schema_migrations (version) SELECT ${SCHEMA_VERSION + 1}`);
  await close();
  await expect(testRuntime({ folder })).rejects.toThrow(/schema version \d+, and this toolnines knows only .* Upgrade/);
});

test("a repeated read sees every insert and command that came before it", async () => {
  const { records, db } = (await testRuntime()).store;
  const states = async () => (await records.list(NOTE)).map(({ state }) => state);
  expect([await states(), await states()]).toEqual([[], []]);
  for (const state of ["open", "done"]) {
    // The read that races the save may see either, and must not be remembered.
    await Promise.all([records.save(put(NOTE, { id: "a", at: 0, state })), states()]);
    expect(await states()).toEqual([state]);
  }
  await db.command("TRUNCATE TABLE records");
  expect(await states()).toEqual([]);
});
