// Real Python clients, a real proxy and a real service. CI has `openai` and OpenTelemetry. For the others, install them
// and name them: TEST_PYTHON=.venv/bin/python TEST_PYTHON_CLIENTS=anthropic,google-genai,openai-agents,langchain
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as wire from "../proxy/wire.ts";
import { listen } from "../sdk/stand-ins.ts";
import { startCli } from "../support/cli.ts";
import { findProgram } from "../support/programs.ts";
import { testApp } from "../support/runtime.ts";
import { runPython } from "./support.ts";

function findPython() {
  const python = findProgram(process.env.TEST_PYTHON ?? "python3");
  const check =
    "import importlib.util as u; assert u.find_spec('openai') and u.find_spec('opentelemetry.exporter.otlp')";
  if (python && spawnSync(python, ["-c", check]).status === 0) return python;
  return findProgram("a python3 with openai and opentelemetry-exporter-otlp-proto-http");
}

const python = findPython();
const CLIENTS = ["openai", ...(process.env.TEST_PYTHON_CLIENTS?.split(",") ?? [])];
const installed = (rows) => rows.filter(([client]) => CLIENTS.includes(client));

const CALLS = [
  { tool: "read_file", input: { path: "a.txt" } },
  { tool: "read_file", input: { path: "b.txt" } },
  { tool: "edit_file", input: { path: "a.txt" } },
  { tool: "wait", input: { seconds: 30 } },
];
const COUNTS = {
  edit_file: { calls: 1, Unknown: 1 },
  read_file: { calls: 2, UnexpectedEnvironment: 1 },
  wait: { calls: 1, Timeout: 1 },
};

/** Asks for the calls one at a time, so that the history repeats them. */
function standInModel() {
  let step = 0;
  return listen(({ url }, body, response) => {
    const at = step++ % (CALLS.length + 1);
    const calls = CALLS.slice(at, at + 1);
    const [answer, toEvents] = url.includes("/responses")
      ? [wire.openaiResponse(calls), wire.openaiEvents]
      : url.includes("/messages")
        ? [wire.anthropicMessage(calls), wire.anthropicEvents]
        : [url.includes("/chat/") ? wire.chatCompletion(calls) : wire.geminiResponse(calls)];
    const { stream } = JSON.parse(body);
    response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
    response.end(stream ? wire.serverSent(toEvents(answer)) : JSON.stringify(answer));
  });
}

async function service() {
  const { app, runtime } = await testApp({ now: Date.now() });
  const url = await app.listen({ port: 0, host: "127.0.0.1" });
  async function counts() {
    await runtime.send([]);
    const { tools } = (await app.inject("/api/v1/tools?from=2000-01-01&to=2100-01-01")).json();
    expect(new Set(tools.map(({ model }) => model))).toEqual(new Set(["test-model"]));
    const failures = (byClass) => Object.fromEntries(Object.entries(byClass).filter(([, count]) => count > 0));
    return Object.fromEntries(tools.map(({ tool, calls, byClass }) => [tool, { calls, ...failures(byClass) }]));
  }
  return { url, counts };
}

async function runLoops(loops, modelUrl, env = {}) {
  const ended = await runPython(python, [join(import.meta.dirname, "clients.py"), ...loops], {
    ...{ OPENAI_BASE_URL: `${modelUrl}/v1`, ANTHROPIC_BASE_URL: modelUrl, GOOGLE_GEMINI_BASE_URL: modelUrl },
    ...{ OPENAI_API_KEY: "none", ANTHROPIC_API_KEY: "none", GEMINI_API_KEY: "none" },
    ...env,
  });
  expect(ended.code, ended.stderr).toBe(0);
}

const times = (factor) =>
  JSON.parse(JSON.stringify(COUNTS), (_, value) => (typeof value === "number" ? value * factor : value));

describe.skipIf(!python)("a harness in Python", () => {
  test.each(
    installed([
      ["openai", ["openai_chat", "openai_responses"]],
      ["anthropic", ["anthropic"]],
      ["google-genai", ["google_genai"]],
      ["openai-agents", ["openai_agents"]],
      ["langchain", ["langchain"]],
    ]),
  )("on %s is seen through the proxy", async (_, loops) => {
    const { url, counts } = await service();
    const proxy = await startCli(["proxy", "--port", "0", "--upstream", await standInModel(), "--url", url]);
    await runLoops(loops, proxy.url);
    await proxy.stop();
    expect(await counts()).toEqual(times(loops.length));
  });

  test("is seen through the spans that the docs show", async () => {
    const { url, counts } = await service();
    await runLoops(["spans"], url, { OTEL_EXPORTER_OTLP_ENDPOINT: url });
    expect(await counts()).toEqual({ ...COUNTS, sleep: { calls: 1, UserAborted: 1 } });
  });

  test.each(installed([["langchain"]]))("on %s is seen through LangSmith's spans", async () => {
    const { url, counts } = await service();
    await runLoops(["langchain"], await standInModel(), {
      ...{ LANGSMITH_TRACING: "true", LANGSMITH_OTEL_ENABLED: "true", LANGSMITH_OTEL_ONLY: "true" },
      // So that nothing could reach the hosted service.
      LANGSMITH_ENDPOINT: await listen((_request, _body, response) => response.end("{}")),
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
    });
    expect(await counts()).toEqual(COUNTS);
  });

  test.each(
    installed([
      ["openai-agents", "decorated_openai_agents"],
      ["langchain", "decorated_langchain"],
    ]),
  )("on %s is seen through the decorator", async (_, loop) => {
    const { url, counts } = await service();
    await runLoops([loop], await standInModel(), { TOOLNINES_URL: url });
    expect(await counts()).toEqual(COUNTS);
  });
});
