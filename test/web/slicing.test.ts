import { expect, test } from "vitest";
import { ERASURE } from "../../src/data/erasure.ts";
import { DAY_MS } from "../../src/shared/time.ts";
import { expire } from "../../src/store/retention.ts";
import { START, testApp } from "../support/runtime.ts";

const at = (seconds: number) => new Date(START - 600_000 + seconds * 1000).toISOString();
const call = (tool: string, fields = {}) => ({
  time: at(0),
  sessionId: "s",
  tool,
  model: "a",
  status: "ok",
  ...fields,
});
const failed = { status: "error", error: { message: "it broke" } };

async function serving(events: unknown[]) {
  const { app, runtime } = await testApp();
  await runtime.send(events);
  return { app, runtime, get: async (url: string) => (await app.inject(`/api/v1/${url}`)).json() };
}

test("calls are filtered and grouped by any label and by MCP server, until their labels expire", async () => {
  const windows = { labels: { os: "windows", "it's": "a=b" }, sessionId: "w" };
  const resent = call("mcp__git_hub__search__code", { ...windows, ...failed, id: "1", durationMs: 80 });
  const { get, runtime } = await serving([
    resent,
    call("mcp__git_hub__pull", { labels: { os: "linux" }, durationMs: 900 }),
    call("mcp__jira__search", { labels: { os: "linux" }, ...failed }),
    call("grep", { ...windows, result: "Error: ENOENT: no such file or directory, open 'a'" }),
    call("grep", { labels: { os: "linux" } }),
    call("grep"),
    ...["linux", "windows", "windows"].map((os) => ({
      type: "model_call",
      sessionId: os === "windows" ? "w" : "s",
      time: at(0),
      model: "a",
      labels: { os },
      usage: { inputTokens: 10 },
    })),
  ]);
  await runtime.send([resent]);
  const slices = async (query: string) =>
    (await get(`breakdown?${query}`)).slices.map(({ key, calls }) => `${key}:${calls}`);

  expect(await slices("by=label:os")).toEqual(["linux:3", "windows:2", ":1"]);
  expect(await slices("by=mcpServer")).toEqual([":3", "git_hub:2", "jira:1"]);
  expect(await slices("by=mcpServer&label=os=linux")).toEqual([":1", "git_hub:1", "jira:1"]);
  expect(await slices("by=label:os&mcpServer=")).toEqual([":1", "linux:1", "windows:1"]);
  expect(await slices("by=tool&label=os=")).toEqual(["grep:1"]);
  expect(await slices("by=model&label=os=windows&label=it's=a=b")).toEqual(["a:2"]);
  expect(await slices("by=model&label=os=linux&label=it's=a=b")).toEqual([]);
  // Every call lacks this label, so the raw rows must give just what the rollups do.
  for (const route of ["tools", "series", "groups", "objectives"]) {
    expect(await get(`${route}?label=absent=`), route).toEqual(await get(route));
  }
  expect((await get("series?by=label:os&key=windows")).series).toMatchObject([
    { key: "windows", points: [{ calls: 2 }] },
  ]);
  expect((await get("series?by=mcpServer&key=jira")).series).toMatchObject([{ total: { calls: 1, failures: 1 } }]);
  expect((await get("groups?label=os=linux")).groups).toMatchObject([{ tool: "mcp__jira__search", count: 1 }]);
  expect((await get("failures?mcpServer=git_hub&label=os=windows")).failures).toMatchObject([{ id: "1" }]);
  expect((await get("failures?mcpServer=jira")).failures).toHaveLength(1);
  expect((await get("sessions?label=os=windows")).sessions).toMatchObject([{ id: "w", calls: 2 }]);
  expect((await get("objectives?label=os=linux")).objectives).toMatchObject([{ calls: 3, failures: 1 }]);
  expect(await get("spend?label=os=windows")).toMatchObject({ calls: 2 });
  for (const route of ["stuck-sessions", "costs", "invalid-arguments", "labels"]) {
    expect(Object.keys(await get(`${route}?label=os=linux&mcpServer=jira`)).join(), route).not.toMatch(
      /error|warnings/,
    );
  }
  expect(await get("cache?label=os=linux")).toEqual({ cache: [], nextOffset: null });
  expect((await get("labels")).labels).toEqual([
    { name: "os", calls: 5, values: ["linux", "windows"] },
    { name: "it's", calls: 2, values: ["a=b"] },
  ]);
  expect((await get("status")).mcpServers).toEqual(["git_hub", "jira"]);
  expect((await get("tools?label=os")).error).toMatch(/label.*NAME=VALUE/);
  expect((await get("breakdown?by=os")).error).toMatch(/label:NAME/);

  runtime.time.now += 40 * DAY_MS;
  await expire(runtime.store, runtime.config.retention, runtime.time.now);
  await runtime.send([call("grep", { time: undefined, labels: { os: "linux" } })]);
  const warnings = [{ kind: "labels_expired", message: expect.stringContaining("6 calls up to 2026-03-02 09:50") }];
  expect(await get("tools?from=2026-03-01&label=os=linux")).toMatchObject({ tools: [{ calls: 1 }], warnings });
  expect(await get("breakdown?from=2026-03-01&by=label:os")).toMatchObject({ slices: [{ calls: 1 }], warnings });
  expect(await get("tools?label=os=linux")).not.toHaveProperty("warnings");
  expect(await slices("from=2026-03-01&by=mcpServer")).toEqual([":4", "git_hub:2", "jira:1"]);
});

test("every route that answers in JSON can name the parameters that it ignored", async () => {
  const { get } = await serving([call("grep")]);
  expect(await get("tools?os=linux&tool=grep&os=mac&Model=b")).toMatchObject({
    tools: [{ calls: 1 }],
    warnings: [
      { kind: "unknown_parameter", parameter: "os", message: expect.stringMatching(/ignored.* takes .*label/) },
      { parameter: "Model" },
    ],
  });
  expect((await get("alerts?label=os=linux")).warnings).toMatchObject([{ parameter: "label" }]);
  expect((await get("status?service=a")).warnings).toMatchObject([{ parameter: "service" }]);
  const silent = Object.entries((await get("openapi.json")).paths)
    .filter(([path, { get }]) => path.startsWith("/api/v1/") && get)
    .filter(([, { get }]) => !get.responses[200]?.content?.["application/json"]?.schema.properties?.warnings);
  expect(silent.map(([path]) => path)).toEqual(["/api/v1/backup", "/api/v1/export"]);
});

const IGNORED = "x-toolnines-ignored-parameters";

test("downloads and changes name the parameters that they ignored, or refuse them when asked to", async () => {
  const { app, runtime } = await testApp();
  await runtime.send([call("a")]);

  const exported = await app.inject("/api/v1/export?from=2026-01-01&form=2027-01-01&%0D%0A%C3%A9=1");
  expect([exported.json().tool, exported.headers[IGNORED]]).toEqual(["a", "form, %0D%0A%C3%A9"]);
  expect((await app.inject("/api/v1/export?from=2026-01-01")).headers).not.toHaveProperty(IGNORED);
  expect((await app.inject("/api/v1/backup?service=ide")).headers[IGNORED]).toBe("service");
  const sent = await app.inject({ method: "POST", url: "/v1/events?imprt=backfill", payload: call("b") });
  expect([sent.json().accepted, sent.headers[IGNORED]]).toEqual([1, "imprt"]);

  const erase = (search: string, headers = {}) =>
    app.inject({ method: "POST", url: `/api/v1/erasures${search}`, payload: { sessionId: "s" }, headers });
  const strict = { prefer: "wait=5, handling=strict" };
  const refused = await erase("?dryRun=true", strict);
  expect([refused.statusCode, refused.json().error]).toEqual([400, '/api/v1/erasures does not take "dryRun".']);
  expect(await runtime.store.records.list(ERASURE)).toEqual([]);
  expect((await erase("", strict)).json()).toEqual({
    id: expect.any(String),
    requestedAt: expect.any(String),
    finishedAt: null,
    events: 0,
  });
  const warned = await erase("?dryRun=true");
  expect(warned.statusCode).toBe(202);
  expect(warned.json().warnings).toMatchObject([{ kind: "unknown_parameter", parameter: "dryRun" }]);

  type Operation = { operationId: string; responses: object };
  const paths: Record<string, Record<string, Operation>> = (await app.inject("/api/v1/openapi.json")).json().paths;
  const changes = Object.entries(paths).flatMap(([path, { get, ...others }]) =>
    path.startsWith("/api/v1") ? Object.values(others) : [],
  );
  const silent = changes.filter(({ responses }) => !JSON.stringify(responses).includes("unknown_parameter"));
  expect(changes.length).toBeGreaterThan(10);
  expect(silent.map(({ operationId }) => operationId)).toEqual([]);
});

test("a timeline is in the order that calls began, holds its subagents, and finds the page of a call", async () => {
  const tied = ["z", "b", "c10", "c9"].map((id) => call("grep", { id, time: at(5) }));
  const { get, runtime } = await serving([
    ...tied,
    call("task", { id: "task", time: at(9), durationMs: 8000, timeIsEnd: true }),
    { type: "model_call", time: at(2), sessionId: "child", parentSessionId: "s" },
    call("edit", { id: "z", time: at(3), sessionId: "grandchild", parentSessionId: "child", ...failed }),
    call("grep", { id: "last", time: at(7), durationMs: 4000, parentSessionId: "s", ...failed }),
    call("grep", { sessionId: "other" }),
  ]);
  runtime.time.now += 1000;
  await runtime.send(tied.toReversed());
  const ids = async (query: string) => (await get(`sessions/s/calls?${query}`)).calls.map(({ id }) => id);

  expect(await ids("")).toEqual(["task", "z", "b", "c10", "c9", "last"]);
  expect(await get("sessions/s/calls?subagents=true&limit=2")).toMatchObject({
    calls: [
      { time: at(9), startedAt: at(1) },
      { sessionId: "grandchild", startedAt: at(3) },
    ],
    totals: { calls: 7, failed: 2, subagents: 1, startedAt: at(1), endedAt: at(11) },
  });
  expect(await get("sessions/s/calls?subagents=true&limit=2&call=z")).toMatchObject({ offset: 2, nextOffset: 4 });
  expect(await ids("subagents=true&failed=true&limit=1&call=last")).toEqual(["last"]);
  expect((await get("sessions/s/calls?call=gone")).warnings).toMatchObject([{ kind: "call_not_found" }]);
  expect(await get("sessions/none/calls?subagents=true")).toMatchObject({ calls: [], totals: null });
});
