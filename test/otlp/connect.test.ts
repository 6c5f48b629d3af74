import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SETUPS } from "../../src/cli/connect-setups.ts";
import { runCli, serve } from "../support/cli.ts";
import { tool } from "./support.ts";

const url = "https://nines.example.com";

test("the settings are valid in their own formats and name the service", () => {
  const text = (source, step = 0) => SETUPS[source]({ url, needsToken: true }).steps[step].text;
  expect(JSON.parse(text("claude-code")).env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT).toBe(`${url}/v1/logs`);
  expect(JSON.parse(text("gemini")).telemetry).toMatchObject({ otlpEndpoint: url, otlpProtocol: "http" });
  expect(text("codex")).toContain(`endpoint = "${url}/v1/logs"`);
  expect(parse(text("otel", 1)).exporters["otlphttp/toolnines"].endpoint).toBe(url);
});

test.each(Object.keys(SETUPS))("%s mentions a token only when one is needed", (source) => {
  const mentions = (needsToken) => JSON.stringify(SETUPS[source]({ url, needsToken })).includes("INGEST_TOKEN");
  expect([mentions(false), mentions(true)]).toEqual([false, true]);
});

test.each(["claude-code", "otel"])(
  "%s sets no variable that all signals share, which would send the token elsewhere",
  (source) => {
    const text = SETUPS[source]({ url, needsToken: true }).steps[0].text;
    expect(text).toMatch(/OTEL_EXPORTER_OTLP_(LOGS|TRACES)_HEADERS/);
    expect(text).not.toMatch(/OTEL_EXPORTER_OTLP_(HEADERS|ENDPOINT|PROTOCOL)/);
  },
);

test("a token that is set is never printed", async () => {
  const { stdout } = await runCli(["connect", "codex"], { env: { TOOLNINES_TOKEN: "very-secret" } });
  expect(stdout).toContain("INGEST_TOKEN");
  expect(stdout).not.toContain("very-secret");
});

test("an address that a shell would act on is refused", async () => {
  const { code, stderr } = await runCli(["connect", "otel", "--url", "http://localhost/$(id)"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("plain address")]);
});

test("the start-up code for the AI SDK runs as printed, and sends its spans when the process ends", async () => {
  const service = await serve();
  const { steps } = JSON.parse(
    (await runCli(["connect", "ai-sdk", "--url", `${service.url}/v1/traces/`, "--json"])).stdout,
  );
  const work = `provider.getTracer("t").startSpan("s", ${JSON.stringify({ attributes: tool("grep") })}).end();`;
  const options = { input: `${steps[1].text}\n${work}`, cwd: join(import.meta.dirname, "../.."), encoding: "utf8" };
  expect(spawnSync(process.execPath, ["--input-type=module"], options)).toMatchObject({ status: 0, stderr: "" });
  await expect.poll(() => service.list("tools"), { timeout: 15_000 }).toMatchObject([{ tool: "grep", calls: 1 }]);
});
