import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { evaluateHistory } from "../../src/alerts/history.ts";
import { alertJobs } from "../../src/alerts/jobs.ts";
import { PROGRESS, PROGRESS_ID } from "../../src/alerts/progress.ts";
import { ALERT } from "../../src/model/alert.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { takeAlerts } from "../../src/repair/from-alerts.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { remove } from "../../src/store/records.ts";
import { readSeries } from "../../src/store/releases.ts";
import { START, testApp, testRuntime } from "../support/runtime.ts";

const BUG = { status: "error", error: { type: "TypeError", message: "Invalid array length" } };
const TIMEOUT = { status: "error", error: { class: "Timeout", message: "no answer" } };

/** Sessions over half an hour, each with a call of two tools. Every other one is on the canary. */
function sessions(count: number, ofCanary: (session: number) => object, { from = START, ...fields } = {}) {
  return Array.from({ length: count }, (_, session) =>
    ["read", "grep"].map((tool) => ({
      ...{
        id: tool,
        sessionId: `${fields.service}-${from}-${session}`,
        tool,
        model: "a",
        status: "ok",
        durationMs: 200,
      },
      time: iso(from + Math.floor((session / count) * 30 * MINUTE_MS)),
      harnessVersion: session % 2 === 1 ? "1.1+b/7" : "1.0",
      labels: { os: session % 8 < 2 ? "windows" : "linux" },
      ...fields,
      ...(session % 2 === 1 && tool === "grep" && ofCanary(session)),
    })),
  ).flat();
}

test("the API and Argo's analyses give each canary's verdict, and a late event changes it", async () => {
  const { app, runtime } = await testApp({ now: START + HOUR_MS, settings: { releases: { labels: ["os"] } } });
  await runtime.send([
    ...sessions(1600, () => ({}), { service: "good" }),
    ...sessions(
      300,
      (session) =>
        session % 8 < 2 ? { status: "ok", result: "Error: ENOENT: no such file or directory, open 'a'" } : {},
      { service: "bad" },
    ),
    ...sessions(20, () => ({}), { service: "young" }),
    ...sessions(2, () => ({}), { service: "staged", environment: "staging" }),
    ...sessions(1, () => ({}), { service: "staged" }),
  ]);
  const version = encodeURIComponent("1.1+b/7");
  const get = async (url: string) => (await app.inject(`/api/v1/${url}`)).json();

  const file = readFileSync(join(import.meta.dirname, "../../deploy/gate/argo-rollouts.yaml"), "utf8");
  const [gate, watch] = parseAllDocuments(file).map((document) => document.toJS().spec);
  async function measure({ args, metrics: [metric] }: typeof gate, service: string) {
    const values = { ...Object.fromEntries(args.map(({ name, value }) => [name, value])), url: "", version, service };
    const url = metric.provider.web.url.replace(/\{\{args\.(\w+)\}\}/g, (_: string, name: string) => values[name]);
    const result = (await app.inject(url)).json()[metric.provider.web.jsonPath.slice(3, -1)];
    return Object.keys(metric).find((key) => metric[key] === `result == "${result}"`) ?? result;
  }
  expect(await measure(gate, "good")).toBe("successCondition");
  expect(await measure(gate, "bad")).toBe("failureCondition");
  expect(await measure(gate, "young")).toBe("too_early");
  expect(await measure(watch, "bad")).toBe("failureCondition");

  expect((await get("releases?service=bad")).releases).toMatchObject([
    {
      version: "1.1+b/7",
      share: 0.5,
      harms: [{ tool: "grep", label: { dimension: "os", value: "windows" } }],
      newGroups: [{ tool: "grep", count: 38, title: expect.stringContaining("ENOENT") }],
    },
    { version: "1.0", comparedWith: "nothing" },
  ]);
  expect((await get("releases/9?service=bad")).error).toMatch(/Known versions.*1\.1\+b\/7 and 1\.0/);
  expect((await get(`releases/${version}`)).error).toContain("Name one: bad, good, staged and young");
  expect((await get(`releases/${version}?service=staged`)).error).toContain("Name one: default and staging");
  expect((await get(`version-traffic?service=young&from=${iso(START)}`)).versions).toContainEqual({
    version: "1.0",
    points: [{ time: iso(START), calls: 20 }],
  });

  const late = sessions(200, () => TIMEOUT, { service: "good" }).map((call) => ({ ...call, id: `late-${call.id}` }));
  await runtime.send([...late, ...late]);
  expect(await get(`releases/${version}?service=good`)).toMatchObject({
    verdict: "roll_back",
    harms: [{ failures: 100 }],
  });

  const query = { service: "good", environment: "default", hours: [START], labels: [], maxSamples: 40 };
  const thinned = await readSeries(runtime.store.db, query);
  expect(thinned.map(({ samples }) => samples.length)).toEqual([10, 10, 10, 10]);
});

test("a canary's bug is one incident and one repair, which ends when the canary is withdrawn", async () => {
  const runtime = await testRuntime({ now: START + 35 * MINUTE_MS });
  const { records } = runtime.store;
  const evaluate = async () => {
    for (const job of alertJobs(runtime)) await job.run(runtime.time.now);
    return records.list(ALERT);
  };
  await runtime.send(sessions(200, () => BUG));
  await runtime.send(
    sessions(200, () => BUG, { service: "imported" }),
    { backfill: true },
  );
  await evaluate();
  // Another process takes over, and raises nothing anew.
  const all = await evaluate();
  expect(
    all
      .filter(({ kind }) => kind === "release_regression")
      .map(({ backfill }) => backfill)
      .sort(),
  ).toEqual([false, true]);
  const alerts = all.filter(({ backfill }) => !backfill);
  expect(alerts.map(({ kind }) => kind).sort()).toEqual(["objective_burn", "release_regression", "unknown_error_rate"]);
  expect(new Set(alerts.map(({ incidentId }) => incidentId)).size).toBe(1);
  expect(alerts.find(({ kind }) => kind === "release_regression")).toMatchObject({
    ...{ tool: "grep", errorClass: "Unknown", severity: "critical" },
    suspects: [{ dimension: "harnessVersion", value: "1.1+b/7" }],
  });
  const repairs = new Map();
  await takeAlerts(runtime, repairs, new Map(), runtime.time.now);
  expect([...repairs.values()]).toMatchObject([{ kind: "error_group", alertIds: { length: 3 } }]);

  await runtime.send(sessions(200, () => ({}), { from: START + HOUR_MS, harnessVersion: "1.0" }));
  runtime.time.now = START + 2 * HOUR_MS;
  // Or the jump would be taken for downtime.
  await records.save(remove(PROGRESS, PROGRESS_ID));
  expect(
    (await evaluate()).find(({ kind, backfill }) => kind === "release_regression" && !backfill)?.resolution,
  ).toContain("no longer runs");
});

test("a replay finds slowness and lost reasoning, and the reasoning has one repair", async () => {
  const runtime = await testRuntime({ now: START + HOUR_MS });
  const exchanges = Array.from({ length: 40 }, (_, session) => {
    const times = [0, 1, 2].map((call) => START + session * 40_000 + call * 1000);
    const damage = session % 2 === 1 ? "dropped" : undefined;
    return simulateExchanges({ sessionId: `s${session}`, model: "gpt-5.5", times, damage }).map((exchange) => ({
      ...exchange,
      harnessVersion: damage ? "1.1" : "1.0",
    }));
  });
  await runtime.send([...exchanges.flat(), ...sessions(100, () => ({ durationMs: 900 }), { service: "slow" })]);
  await checkReasoningHistory(runtime);
  await evaluateHistory(runtime);
  const alerts = await runtime.store.records.list(ALERT, { where: { kind: "release_regression" } });
  expect(alerts.map(({ title }) => title)).toEqual(
    expect.arrayContaining([
      "Roll back 1.1+b/7. Latency of grep: 900 ms against 200 ms",
      "Roll back 1.1. Lost reasoning overall: 100% against 0%",
    ]),
  );
  const repairs = new Map();
  await takeAlerts(runtime, repairs, new Map(), runtime.time.now);
  expect([...repairs.values()].map(({ kind }) => kind).sort()).toEqual(["reasoning_dropped", "release_regression"]);
});
