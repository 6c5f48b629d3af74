import { expect, onTestFinished, test } from "vitest";
import { exportLines } from "../../src/data/export.ts";
import { Toolnines } from "../../src/sdk/index.ts";
import { evaluatorJobs } from "../../src/service/jobs.ts";
import { ALL_TIME, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { toolArrivals } from "../../src/store/arrivals.ts";
import { dumpTables } from "../../src/store/dump.ts";
import { post, span, tool, traces } from "../otlp/support.ts";
import { START, testApp } from "../support/runtime.ts";

const BUG = "Cannot read properties of undefined (reading 'hunks')";
const hiddenFailures = { shapes: [{ tool: "crm", matches: "Sorry, *" }], ignoreTools: ["tail_*"] };

test("a hidden failure is counted apart, classed, grouped, alerted on, repaired and exported as hidden", async () => {
  const { app, runtime } = await testApp({ now: START + 5 * MINUTE_MS });
  const get = async (path: string) => (await app.inject(`/api/v1/${path}`)).json();
  const outcomes = [
    { status: "ok", result: `Error: ${BUG}` },
    { status: "ok", result: { error: "HTTP 503 from upstream" } },
    { status: "error", result: "No answer within 30000 ms" },
    { status: "ok", result: "a private diff" },
    { status: "ok", result: "a private diff" },
  ];
  const calls = Array.from({ length: 200 }, (_, n) => ({
    ...{ id: `${n}`, sessionId: `s${n}`, time: iso(START + n), tool: "edit", arguments: { path: "a.ts" } },
    ...outcomes[n % outcomes.length],
  }));
  await runtime.send([...calls, ...calls]);
  const jobs = evaluatorJobs(runtime);
  for (const job of [...jobs, ...jobs]) await job.run(runtime.time.now);
  for (const job of jobs) await job.stop?.();

  const [health] = (await get("tools")).tools;
  expect(health).toMatchObject({ calls: 200, failures: 40, hiddenFailures: 80, successRate: 0.4 });
  expect([health.byClass, health.hiddenByClass]).toEqual([{ Timeout: 40 }, { Unknown: 40, ProviderError: 40 }]);
  expect(health.nines).toBeCloseTo(-Math.log10(0.2), 1);
  const [group] = (await get("groups?errorClass=Unknown")).groups;
  expect(group).toMatchObject({ count: 40, hiddenCount: 40 });
  expect((await get("failures?errorClass=Unknown&limit=1")).failures).toMatchObject([
    { status: "ok", hidden: true, arguments: { path: "a.ts" }, error: { message: `Error: ${BUG}` } },
  ]);
  expect((await get("alerts")).alerts.find(({ kind }) => kind === "unknown_error_rate")).toMatchObject({
    title: expect.stringContaining("(hidden failures)"),
    summary: expect.stringContaining("the tool reported success"),
    evidence: { failures: 40, hiddenFailures: 40 },
  });
  expect((await get(`repairs/${group.id}`)).title).toContain("edit (hidden failure)");
  expect((await get(`repairs/${group.id}/brief`)).markdown).toContain("This is a hidden failure");

  const { db } = runtime.store;
  expect(await db.tuples("SELECT sum(calls), sum(hiddenCalls) FROM v1_tool_hours")).toEqual([[200, 80]]);
  expect(await toolArrivals(db, ALL_TIME, [100])).toMatchObject([
    { calls: { "": 80, Timeout: 40 }, hiddenCalls: { Unknown: 40, ProviderError: 40 } },
  ]);
  for await (const { rows } of dumpTables(db)) expect(rows).not.toContain("private");

  let exported = "";
  for await (const lines of exportLines(db, ALL_TIME)) exported += lines;
  const copies = exported
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  await runtime.send(copies.map((copy) => ({ ...copy, tool: "copy", id: `copy-${copy.id}` })));
  expect((await get("tools?tool=copy")).tools).toEqual([{ ...health, tool: "copy" }]);
});

test("the service's rules hold for the SDK from its first call, and for OTLP", async () => {
  const { app, runtime } = await testApp({ now: Date.now(), settings: { hiddenFailures } });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const toolnines = new Toolnines({ url, service: "sdk" });
  onTestFinished(async () => void (await toolnines.close(0)));
  const results = { crm: "Sorry, the CRM is away", tail_app: "Error: reset", edit: `Error: ${BUG}`, read: "Sorry, no" };
  for (const _ of ["before the service has answered", "after"]) {
    for (const [name, result] of Object.entries(results)) toolnines.wrapTool(name, () => result)();
    expect(await toolnines.flush()).toBe(true);
  }
  const spans = Object.entries(results).map(([name, result], n) =>
    span(n + 1, tool(name, { "gen_ai.tool.call.result": result })),
  );
  await post(app, traces(spans, { "service.name": "otlp" }));

  const counts = "SELECT service, tool, count(), countIf(hidden) FROM tool_calls FINAL GROUP BY ALL ORDER BY ALL";
  expect((await runtime.store.db.tuples(counts)).map((row) => row.join(" "))).toEqual([
    ...["otlp crm 1 1", "otlp edit 1 1", "otlp read 1 0", "otlp tail_app 1 0"],
    ...["sdk crm 2 2", "sdk edit 2 2", "sdk read 2 0", "sdk tail_app 2 0"],
  ]);
  expect((await app.inject("/v1/result-rules")).json()).toEqual(hiddenFailures);
});

test("a tool whose results turn empty alerts, by the sizes of its successes alone", async () => {
  const { app, runtime } = await testApp({ now: START + 200 * MINUTE_MS });
  const calls = Array.from({ length: 360 }, (_, n) => ({
    ...{ id: `${n}`, sessionId: `s${n}`, time: iso(START + (n * MINUTE_MS) / 2), tool: "search", status: "ok" },
    ...(n < 300 ? { result: "hit ".repeat(500), harnessVersion: "1" } : { result: "", harnessVersion: "2" }),
  }));
  const others = calls.flatMap((call) => [
    { ...call, id: `failed-${call.id}`, status: "error", error: { class: "Timeout" }, result: "" },
    { ...call, id: `unsized-${call.id}`, result: undefined },
  ]);
  await runtime.send([...calls, ...others]);
  const jobs = evaluatorJobs(runtime);
  for (const job of jobs) await job.run(runtime.time.now);
  for (const job of jobs) await job.stop?.();

  const { alerts } = (await app.inject("/api/v1/alerts")).json();
  expect(alerts.filter(({ kind }) => kind === "short_results")).toMatchObject([
    {
      title: "search returns empty results: 100% of calls, usually 0%",
      since: iso(START + 150 * MINUTE_MS),
      evidence: { failures: 60, calls: 60, sessions: 60 },
      suspects: [{ dimension: "harnessVersion", value: "2" }],
    },
  ]);
});
