import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkBackup, restoreBackup } from "../../src/data/backup.ts";
import { ALL_TIME, DAY_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import type { Database } from "../../src/store/database.ts";
import { dumpTables } from "../../src/store/dump.ts";
import { openDatabase } from "../../src/store/open-database.ts";
import { expire } from "../../src/store/retention.ts";
import { planPages } from "../../src/store/scan.ts";
import { listTools } from "../../src/store/tools.ts";
import { call, timedOut } from "../support/calls.ts";
import { START, scratchFolder, storeConfig, testApp, testRuntime } from "../support/runtime.ts";

const awkward = "a\tb\nc\\N 'q' é 😀\r\0\u2028";

async function contents(db: Database) {
  const lines = [];
  for await (const { table, rows } of dumpTables(db)) lines.push(...rows.split("\n").map((row) => `${table} ${row}`));
  return lines.sort();
}

/** Totals whose raw rows have expired, raw rows of every kind, and some that the totals have yet to take in. */
async function backedUp() {
  const { app, runtime } = await testApp();
  await runtime.send([call("expired"), call("expired too", timedOut)]);
  runtime.time.now += 40 * DAY_MS;
  await expire(runtime.store, runtime.config.retention, runtime.time.now);
  await runtime.send([
    call(awkward, { userId: "u", labels: { [awkward]: awkward }, durationMs: 0.1, ...timedOut }),
    { type: "model_call", id: "m", usage: { inputTokens: 5 }, costUsd: 0.000123 },
    { type: "deploy", harnessVersion: "2" },
  ]);
  await runtime.intake.accept([{ ...call("not rolled up"), type: "tool_call", status: "ok" }]);

  const file = join(scratchFolder(), "backup.gz");
  writeFileSync(file, (await app.inject("/api/v1/backup")).rawPayload);
  const made = { file, rows: await contents(runtime.store.db), user: runtime.identifiers.user("u") };
  await runtime.close();
  return { ...made, folder: runtime.folder };
}

async function restore(file: string, folder: string) {
  const summary = await checkBackup(file);
  const db = await openDatabase(storeConfig(folder), folder, true);
  await restoreBackup(db, file, summary).finally(() => db.close());
}

function edited(file: string, edit: (text: string) => string) {
  const copy = join(scratchFolder(), "edited.gz");
  writeFileSync(copy, gzipSync(edit(gunzipSync(readFileSync(file)).toString())));
  return copy;
}

test("a restored store holds the same rows, hashes users alike, and goes on counting once", async () => {
  const { file, rows, user } = await backedUp();
  const folder = scratchFolder();
  await restore(file, folder);
  const { store, identifiers, send } = await testRuntime({ folder, now: START + 41 * DAY_MS });
  expect(await contents(store.db)).toEqual(rows);
  expect(identifiers.user("u")).toBe(user);
  await send([call(awkward), call("new")]);
  expect(await listTools(store.db, ALL_TIME)).toMatchObject([{ calls: 5, failures: 2 }]);
});

test("a restore overwrites no store, and one that was cut short is not served but can be run again", async () => {
  const { file, folder: inUse, rows } = await backedUp();
  await expect(restore(file, inUse)).rejects.toThrow("a restore overwrites nothing");

  const folder = scratchFolder();
  const foreign = edited(file, (text) => text.replace('"table":"tool_calls"', '"table":"x; DROP TABLE records"'));
  await expect(restore(foreign, folder)).rejects.toThrow("does not fit schema version");
  await expect(testRuntime({ folder })).rejects.toThrow("did not finish");
  await restore(file, folder);
  expect(await contents((await testRuntime({ folder })).store.db)).toEqual(rows);
});

test("a file that is cut off, is no backup, or is from a newer version is refused before anything is written", async () => {
  const { file } = await backedUp();
  const refusal = (edit: (text: string) => string) => expect(checkBackup(edited(file, edit))).rejects;
  await refusal((text) => text.replace(/.*\n$/, "")).toThrow("is not complete");
  await refusal((text) => text.replace(/\n.*/, "")).toThrow("is not complete");
  await refusal(() => '{"tool":"grep"}\n').toThrow("is not a toolnines backup");
  await refusal((text) => text.replace(/"schemaVersion":\d+/, '"schemaVersion":999')).toThrow("newer than this one");
  writeFileSync(file, readFileSync(file).subarray(0, -20));
  await expect(checkBackup(file)).rejects.toThrow("unexpected end of file");
  await expect(checkBackup(`${file}.absent`)).rejects.toThrow("no such file");
});

test("a minute that is larger than a page comes out whole, each row once", async () => {
  const { send, store } = await testRuntime();
  const labels = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`l${n}`, "word ".repeat(200)]));
  await send(Array.from({ length: 2000 }, (_, n) => call(`c${n}`, { labels, time: iso(START + n) })));
  const pages = [];
  for await (const page of dumpTables(store.db)) if (page.table === "tool_calls") pages.push(page.rows);
  expect(pages.length).toBeGreaterThan(1);
  const ids = pages.flatMap((rows) => rows.match(/\tc\d+\t/g) ?? []);
  expect([ids.length, new Set(ids).size]).toEqual([2000, 2000]);
});

test("pages cover every minute's every slice exactly once, and none is over its size", () => {
  const sizes = fc.uniqueArray(fc.tuple(fc.nat(200), fc.nat(300)), { selector: ([minute]) => minute });
  const property = fc.property(sizes, (given) => {
    const minutes = given.map(([at, bytes]): [number, number] => [at * MINUTE_MS, bytes]).sort(([a], [b]) => a - b);
    const pages = planPages(minutes, 100);
    for (const [minute] of minutes) {
      const own = pages.filter(({ from, to }) => from <= minute && minute < to);
      expect(own.map(({ slice }) => slice)).toEqual([...Array(own[0]?.slices).keys()]);
    }
    for (const { from, to, slices } of pages) {
      const bytes = minutes.reduce((sum, [at, size]) => sum + (from <= at && at < to ? size : 0), 0);
      expect(bytes / slices).toBeLessThanOrEqual(100);
    }
  });
  fc.assert(property, { seed: 1 });
});
