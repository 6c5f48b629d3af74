import fc from "fast-check";
import { expect, test } from "vitest";
import { ERASURE, erasureJob } from "../../src/data/erasure.ts";
import { listExperiments } from "../../src/insights/experiments/experiments.ts";
import { readCacheHealth } from "../../src/insights/spend/cache-costs.ts";
import { pricesFor, pricingOf } from "../../src/insights/spend/prices.ts";
import { readSpend } from "../../src/insights/spend/spend.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { ALL_TIME, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { dumpTables, loadTables } from "../../src/store/dump.ts";
import { listGroups } from "../../src/store/groups.ts";
import { correctGroup } from "../../src/store/groups-history.ts";
import { moveGroups } from "../../src/store/groups-parts.ts";
import { HourlyCounter } from "../../src/store/hourly/counter.ts";
import { findCounted } from "../../src/store/hourly/read.ts";
import { HOURLY_TOTALS } from "../../src/store/hourly/tables.ts";
import { countSql, inRangesSql } from "../../src/store/hourly/totals.ts";
import { cardsAsJson } from "../../src/store/insights/priced-calls.ts";
import { SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { openDatabase } from "../../src/store/open-database.ts";
import { put } from "../../src/store/records.ts";
import { expire } from "../../src/store/retention.ts";
import { listSlices } from "../../src/store/series.ts";
import { call } from "../support/calls.ts";
import { START, scratchFolder, storeConfig, testRuntime } from "../support/runtime.ts";

/** TEST_SEED=7 tries other events, in another order. */
const SEED = Number(process.env.TEST_SEED ?? 6);
const HOURS = { from: START, to: START + 4 * HOUR_MS };
const PRICES = { m: { input: 1, cachedInput: 0.125, output: 4 } };

const event = fc
  .record({
    session: fc.nat(7),
    minute: fc.nat(239),
    kind: fc.constantFrom("ok", "ok", "Timeout", "Unknown", "model_call", "model_call"),
    tool: fc.constantFrom("grep", "edit"),
    model: fc.constantFrom("m", "unpriced"),
    labels: fc.constantFrom({}, { os: "linux" }, { os: 'a "b"\\', region: "eu" }),
    cachedInputTokens: fc.constantFrom(0, 8000),
  })
  .map(({ session, minute, kind, tool, model, labels, cachedInputTokens }) => ({
    id: `${kind}-${minute}`,
    time: iso(START + minute * MINUTE_MS),
    sessionId: `session-${session}`,
    parentSessionId: session === 7 ? "session-6" : undefined,
    model,
    labels: session === 0 ? { owner: "zelda" } : labels,
    experiments: minute % 3 === 0 ? {} : { prompt: session % 4 < 2 ? "on" : "control" },
    durationMs: minute % 2 === 0 ? minute : undefined,
    ...(kind === "model_call"
      ? { type: kind, usage: { inputTokens: 9000 + minute, cachedInputTokens, outputTokens: 64 } }
      : { tool, status: kind === "ok" ? "ok" : "error" }),
    ...(/^[A-Z]/.test(kind) && { error: { class: kind, message: `${kind} in ${tool}` } }),
  }));

async function service(folder = scratchFolder()) {
  const runtime = await testRuntime({ folder, now: HOURS.to, settings: { prices: PRICES } });
  const { db, records } = runtime.store;
  // Nothing else writes here, so a server need not be given a minute to settle.
  const settledAt = async () => (await db.tuples("SELECT toUnixTimestamp64Milli(now64(3))"))[0][0];
  const count = (changes = {}) =>
    new HourlyCounter({ ...db, settledAt, ...changes }, records).catchUp(pricingOf(runtime));

  /** The number of hours that each table vouches for, once their totals have been compared with the raw rows. */
  async function checkedHours() {
    const prices = await pricesFor(runtime, ALL_TIME);
    const found: number[] = [];
    for (const totals of HOURLY_TOTALS) {
      const { counted } = await findCounted(db, totals, HOURS, totals.isPriced ? prices : undefined);
      found.push(counted.reduce((hours, { from, to }) => hours + (to - from) / HOUR_MS, 0));
      if (counted.length === 0) continue;
      const columns = [...totals.dimensions, ...Object.keys(totals.measures ?? {}), ...(totals.details ?? [])];
      const [raw, stored] = [inRangesSql("time", counted), inRangesSql("hour", counted)];
      const cards = totals.isPriced ? "{cards:String}" : undefined;
      const read = (sql: string) => db.rows(sql, { ...raw.params, cards: cardsAsJson(prices.cards) });
      const ofTable = `SELECT hour, calls, ${columns} FROM ${totals.table} FINAL WHERE ${stored.sql} AND calls > 0`;
      expect(inOrder(await read(ofTable)), totals.table).toEqual(
        inOrder(await read(countSql(totals, columns, { where: raw.sql }, cards))),
      );
    }
    return found;
  }
  return { runtime, db, records, count, checkedHours };
}

/** Sums of fractions depend on their order in the last digits. */
const rounded = (value: unknown) =>
  JSON.stringify(value, (_, one) => (typeof one === "number" ? Number(one.toPrecision(10)) : one));
const inOrder = (rows: unknown[]) => rows.map(rounded).sort();
const EVERY_HOUR = HOURLY_TOTALS.map(() => 4);

test("whatever happens to the events, the hours that are called counted equal their raw rows", async () => {
  const { runtime, db, records, count, checkedHours } = await service();
  const [first, late, more] = fc.sample(fc.array(event, { minLength: 60, maxLength: 60 }), { seed: SEED, numRuns: 3 });
  const send = async (events: unknown[], arrival = {}) => {
    await runtime.send(events, { certainty: 10, ...arrival });
    await checkReasoningHistory(runtime);
  };
  const groupIds = async () => (await listGroups(db, ALL_TIME)).map(({ id }) => id);
  const inHour = (events: { time: string }[], hour: number) =>
    events.filter(({ time }) => Math.floor((Date.parse(time) - START) / HOUR_MS) === hour);
  await send(first);
  runtime.time.now += 2 * DAY_MS;
  await send(late);
  expect(await checkedHours()).toEqual(HOURLY_TOTALS.map(() => 0));
  await count();

  const changes = {
    "resends and late events": () => send([...inHour(first, 0), ...inHour(more, 1)]),
    "late models": () =>
      send(
        inHour(late, 2).map((one) => ({ ...one, model: "late" })),
        { certainty: 20 },
      ),
    "a new class and a merge": async () => {
      const [one, other, third] = await groupIds();
      await correctGroup(db, one, { errorClass: "ProviderError", rule: "decision" });
      await moveGroups(db, [other], third, "Merged");
    },
    "a crash after a recount, and then a correction": async () => {
      await send(inHour(more, 3));
      const command = (...sql) => db.command(...sql).then(() => Promise.reject(new Error("killed")));
      await expect(count({ command })).rejects.toThrow("killed");
      await send(
        inHour(more, 3).map((one) => ({ ...one, labels: { os: "plan9" } })),
        { certainty: 20 },
      );
    },
    "new prices": async () => {
      runtime.config.prices = { ...runtime.config.prices, unpriced: { input: 2, output: 2 } };
    },
    retention: () => expire(runtime.store, { rawDays: 1, rollupMonths: 13 }, runtime.time.now),
  };
  const names = Object.keys(changes);
  const [order] = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: SEED, numRuns: 1 });
  // What is under test on a server is the SQL, and one recount runs all of it.
  const steps = db.isEmbedded ? order : ["late models"];
  for (const [step, name] of steps.entries()) {
    await changes[name]();
    if (db.isEmbedded) await checkedHours();
    if ((steps.length - step) % 3 !== 1) continue;
    await count();
    expect(await checkedHours(), name).toEqual(EVERY_HOUR);
  }

  // Pages read counted hours and raw rows together, and give what the raw rows alone give.
  const range = { from: START + 20 * MINUTE_MS, to: HOURS.to };
  const pages = async (store) => [
    await listExperiments({ ...runtime, store }, range),
    await readSpend({ ...runtime, store }, range),
    await readCacheHealth({ ...runtime, store }, range),
    await listSlices(store.db, { ...range, label: [{ name: "region", value: "" }] }, "label:os", {
      limit: 9,
      offset: 0,
    }),
  ];
  const poll = (sql, params) => (params?.recordKind === "hourly_progress" ? [] : db.poll(sql, params));
  expect(rounded(await pages(runtime.store))).toEqual(rounded(await pages({ ...runtime.store, db: { ...db, poll } })));

  const everyRow = () => Promise.all(HOURLY_TOTALS.map(({ table }) => db.tuples(`SELECT * FROM ${table}`)));
  expect(JSON.stringify(await everyRow())).toMatch(/session-0.*zelda/);
  const asked = {
    id: "e",
    requestedAt: iso(START),
    finishedAt: null,
    events: 0,
    userHash: null,
    minutes: [],
    traces: [],
  };
  await records.save(put(ERASURE, { ...asked, sessions: ["session-0"] }));
  await erasureJob({ ...runtime, withJobsStopped: (work) => work() }).run(runtime.time.now);
  expect(JSON.stringify(await everyRow())).not.toMatch(/session-0|zelda/);
  if (!db.isEmbedded) return;
  await checkedHours();

  await expire(runtime.store, { rawDays: 1, rollupMonths: 13 }, runtime.time.now + 2 * DAY_MS);
  expect((await everyRow()).flat()).toEqual([]);
});

test("a backup leaves the hourly totals out, and a restored store counts them again", async () => {
  const before = await service();
  await before.runtime.send([call("a", { status: "error", error: { message: "no" } })]);
  await before.count();
  // With no label and no experiment, their tables are not kept.
  expect(await before.checkedHours()).toEqual([0, 0, 4, 0, 0]);
  const pages = [];
  for await (const page of dumpTables(before.db)) pages.push(page);
  expect(pages.map(({ table }) => table)).not.toContain("failure_hours");
  await before.runtime.close();

  const folder = scratchFolder();
  const db = await openDatabase(storeConfig(folder), folder, true);
  await loadTables(db, SCHEMA_VERSION, pages).finally(() => db.close());
  const after = await service(folder);
  expect(await after.checkedHours()).toEqual([0, 0, 0, 0, 0]);
  await after.count();
  expect(await after.checkedHours()).toEqual([0, 0, 4, 0, 0]);
});

test("an hour is left to its raw rows while it gets writes, and when each call has a label of its own", async () => {
  const { runtime, db, count, checkedHours } = await service();
  await runtime.send(Array.from({ length: 1200 }, (_, n) => call(`c${n}`, { labels: { request: `r${n}` } })));
  const { hourly } = runtime.store.rollups;
  await hourly.look(pricingOf(runtime).revision);
  expect(await hourly.countNext(pricingOf(runtime))).toBe(false);
  await count();
  expect(await checkedHours()).toEqual([0, 0, 4, 0, 3]);
  expect(await db.tuples("SELECT count() FROM label_hours")).toEqual([[0]]);
});
