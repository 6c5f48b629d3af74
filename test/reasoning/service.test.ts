import { expect, test } from "vitest";
import { cacheHitRateDrop } from "../../src/alerts/kinds/cache-hit-rate-drop.ts";
import { reasoningDropped } from "../../src/alerts/kinds/reasoning-dropped.ts";
import { modelCallEvidence, modelCallMeasure } from "../../src/alerts/model-call-evidence.ts";
import { StoreRunner } from "../../src/alerts/store-runner.ts";
import { ALERT } from "../../src/model/alert.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { ALL_TIME, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { START, testApp, testRuntime } from "../support/runtime.ts";

const MODEL = "gpt-5.2";
const NOW = START + 3 * DAY_MS;

function session(sessionId, start, { calls = 4, damage, cacheBreak, ...fields } = {}) {
  const times = Array.from({ length: calls }, (_, number) => start + number * 5000);
  return simulateExchanges({ sessionId, model: MODEL, times, damage, cacheBreak }).map((event) => ({
    ...event,
    ...fields,
  }));
}

const sessions = (count, start, everyMs, options) =>
  Array.from({ length: count }, (_, number) => start + number * everyMs).flatMap((time, number) =>
    session(`s${time}`, time, { labels: { os: number % 2 ? "linux" : "macos" }, ...options }),
  );

async function check(runtime, events, arrival = {}) {
  await runtime.send(events, arrival);
  await checkReasoningHistory(runtime);
}

/** Evaluates a kind at a time, and gives its open alerts. */
function evaluatorOf(runtime, kind) {
  const runner = new StoreRunner(runtime, kind);
  return async (now) => {
    await runner.evaluate(now);
    return runtime.store.records.list(ALERT, { activeOnly: true });
  };
}

async function service() {
  const { app, runtime } = await testApp({ now: NOW });
  const get = async (path, query = "") => (await app.inject(`/api/v1/${path}?from=2026-01-01&${query}`)).json();
  return { runtime, get };
}

test("a late call turns 'cannot tell' into a finding, and each lost step is listed once", async () => {
  const { runtime, get } = await service();
  const [first, ...rest] = session("s1", START, { calls: 3, damage: "stripped", harnessVersion: "2.0" });
  await check(runtime, rest.slice(0, 1));
  expect(await get("reasoning")).toEqual({ reasoning: [], nextOffset: null });
  expect((await get("reasoning/preserved")).preserved).toMatchObject([
    { calls: 0, cannotTell: 1, share: { rate: null } },
  ]);

  await check(runtime, [...rest, first]);
  expect((await get("reasoning")).reasoning).toMatchObject([
    { kind: "stripped", step: 2, stepEventId: rest[0].id, eventId: rest[1].id, calls: 1 },
    { kind: "stripped", step: 1, stepEventId: first.id, eventId: rest[0].id, calls: 2, sessionId: "s1", model: MODEL },
  ]);
  expect(await get("reasoning", "limit=1")).toMatchObject({ reasoning: [{ step: 2 }], nextOffset: 1 });
  expect((await get("reasoning/preserved")).preserved).toMatchObject([
    { harnessVersion: "2.0", calls: 2, lost: 2, cannotTell: 0, share: { rate: 0 } },
  ]);
});

test("a session goes on across a restart, and what it said is stored nowhere", async () => {
  const events = session("s1", START, { calls: 6 });
  const before = await testRuntime({ now: NOW });
  await check(before, events.slice(0, 3));
  await before.close();
  const after = await testRuntime({ now: NOW, folder: before.folder });
  await check(after, events.slice(2));

  const { db } = after.store;
  const outcomes = await db.tuples("SELECT reasoning FROM model_call_checks FINAL ORDER BY time");
  expect(outcomes.flat()).toEqual(["none", ...Array(5).fill("preserved")]);
  expect(JSON.stringify(await db.rows("SELECT * FROM model_calls"))).not.toMatch(
    /Sundays|careful|src\/job|see what|xxxx/,
  );
});

test("the cache's figures add up by cause, for each version", async () => {
  const { runtime, get } = await service();
  await check(runtime, [
    ...session("sound", START, { harnessVersion: "1.0" }),
    ...session("clock", START, { harnessVersion: "1.1", cacheBreak: "system_changed" }),
    ...session("shuffle", START, { harnessVersion: "1.1", cacheBreak: "tools_reordered", calls: 2 }),
  ]);
  const [broken, sound] = (await get("cache")).cache;
  expect(sound).toMatchObject({ harnessVersion: "1.0", calls: 4, expectedHits: 3, coldMisses: 0, causes: [] });
  expect(sound.hitRate.rate).toBeCloseTo(sound.cachedInputTokens / sound.inputTokens);
  expect(broken).toMatchObject({ hitRate: { rate: 0 }, coldMissRate: { rate: 1 }, coldMisses: 4, sessions: 2 });

  const { breaks } = await get("cache/breaks", "cause=tools_reordered");
  expect(breaks).toMatchObject([{ sessionId: "shuffle", cachedInputTokens: 0 }]);
  expect((await get("cache/breaks", "sessionId=shuffle")).breaks).toEqual(breaks);
  expect(broken.causes).toMatchObject([
    { cause: "system_changed", calls: 3 },
    { cause: "tools_reordered", calls: 1, lostTokens: breaks[0].lostTokens },
  ]);
});

test("lost reasoning stands from its first request until sound traffic has followed the fix", async () => {
  const runtime = await testRuntime({ now: NOW });
  const [broke, fixed] = [START + HOUR_MS, START + 9 * HOUR_MS];
  await check(runtime, [
    ...sessions(8, START, MINUTE_MS, { harnessVersion: "1.0" }),
    { type: "deploy", time: iso(broke - MINUTE_MS), harnessVersion: "1.1" },
    ...sessions(6, broke, MINUTE_MS, { harnessVersion: "1.1", damage: "dropped" }),
    ...sessions(8, fixed, MINUTE_MS, { harnessVersion: "1.2" }),
  ]);
  const openAt = evaluatorOf(runtime, reasoningDropped);

  expect((await reasoningDropped.detector.start(runtime).span()).from).toBe(broke + 5000);
  expect(await openAt(broke)).toEqual([]);
  expect(await openAt(broke + MINUTE_MS)).toMatchObject([{ severity: "warning" }]);
  expect(await openAt(fixed)).toMatchObject([
    {
      kind: "reasoning_dropped",
      model: MODEL,
      severity: "critical",
      backfill: false,
      title: "Reasoning is dropped on gpt-5.2: 100% of the requests that owe it",
      evidence: { failures: 18, calls: 18, sessions: 6 },
      suspects: [{ dimension: "harnessVersion", value: "1.1" }],
      deploy: { harnessVersion: "1.1" },
    },
  ]);
  expect(await openAt(fixed + 10 * MINUTE_MS)).toEqual([]);

  const problem = { kind: "reasoning_dropped", service: "default", environment: "default", model: MODEL };
  const cells = await modelCallMeasure(runtime.store.db, problem)(ALL_TIME);
  expect(cells.map(({ version, failures }) => [version, failures])).toEqual([
    ["1.0", 0],
    ["1.1", 18],
    ["1.2", 0],
  ]);
});

test("imported losses page nobody, and a setting can ask for more sessions", async () => {
  const runtime = await testRuntime({ now: NOW, settings: { reasoning: { alertAfterSessions: 2 } } });
  await check(runtime, sessions(2, START, HOUR_MS, { damage: "altered" }), { backfill: true });
  const openAt = evaluatorOf(runtime, reasoningDropped);
  expect(await openAt(START + HOUR_MS)).toEqual([]);
  expect(await openAt(START + 2 * HOUR_MS)).toMatchObject([{ backfill: true, suspects: [] }]);
});

test("subagents count as their parent's session, for the threshold, the severity and the suspects", async () => {
  const runtime = await testRuntime({ now: NOW, settings: { reasoning: { alertAfterSessions: 2 } } });
  const subagentsOf = (parentSessionId, start) =>
    sessions(8, start, 1000, { damage: "dropped", parentSessionId, labels: { os: "windows" } });
  await check(runtime, [
    ...sessions(20, START, MINUTE_MS),
    ...subagentsOf("one", START + 100),
    ...subagentsOf("two", START + 30 * MINUTE_MS),
  ]);
  const openAt = evaluatorOf(runtime, reasoningDropped);
  expect(await openAt(START + 25 * MINUTE_MS)).toEqual([]);
  expect(await openAt(START + 35 * MINUTE_MS)).toMatchObject([
    { severity: "warning", evidence: { failures: 48, sessions: 2 }, suspects: [] },
  ]);
});

test("a fall in the hit rate names its cause and its version; one bad session or a rush of short ones does not alert", async () => {
  const runtime = await testRuntime({ now: NOW });
  const at = (hours) => START + hours * HOUR_MS;
  await check(runtime, [
    ...sessions(120, START, 4 * MINUTE_MS, { calls: 8, harnessVersion: "1.0" }),
    ...session("one", at(4), { calls: 40, cacheBreak: "system_changed", harnessVersion: "1.0" }),
    ...sessions(60, at(6) + 1, MINUTE_MS / 2, { calls: 1, harnessVersion: "1.0" }),
    ...session("two", at(6), { calls: 2, cacheBreak: "system_changed", harnessVersion: "1.0" }),
    ...sessions(15, at(8), 4 * MINUTE_MS, { calls: 8, cacheBreak: "tools_reordered", harnessVersion: "1.1" }),
  ]);
  const openAt = evaluatorOf(runtime, cacheHitRateDrop);
  for (let hours = 0.25; hours <= 8; hours += 0.25) expect(await openAt(at(hours))).toEqual([]);

  const [finding] = await openAt(at(9));
  expect(finding).toMatchObject({ kind: "cache_hit_rate_drop", since: iso(at(8)), suspects: [{ value: "1.1" }] });
  expect(finding.title).toMatch(/fell on gpt-5.2: 0%, usually 8\d/);
  expect(finding.summary).toContain("The main cause: tools reordered. Mostly on harness 1.1.");
  const { advice } = await modelCallEvidence(runtime.store.db, finding, { from: at(8), to: at(9) });
  expect(advice).toEqual([expect.stringContaining("Sort the tools")]);
});
