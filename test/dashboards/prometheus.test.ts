import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startService } from "../../src/server/service.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { call } from "../support/calls.ts";
import { freePort } from "../support/ports.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder, testRuntime } from "../support/runtime.ts";
import { boardsOf } from "./boards.ts";
import { expectedPanels, SETTINGS, seed, serviceFor } from "./seed.ts";

const TOKEN = "read-token-0123456789";

async function startPrometheus(target: string) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const job = { job_name: "toolnines", authorization: { credentials: TOKEN }, static_configs: [{ targets: [target] }] };
  writeFileSync(
    join(folder, "prometheus.yml"),
    JSON.stringify({ global: { scrape_interval: "1s" }, scrape_configs: [job] }),
  );
  const args = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=127.0.0.1:${port}`];
  const child = spawn("prometheus", args, { cwd: folder, stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return async (
    query: string,
    time?: number,
  ): Promise<{ metric: Record<string, string>; value: [number, string] }[]> => {
    const body = new URLSearchParams({ query, ...(time && { time: `${time}` }) });
    const answer = await (await fetch(`http://127.0.0.1:${port}/api/v1/query`, { method: "POST", body })).json();
    if (answer.status !== "success") throw new Error(`${answer.error}\n${query}`);
    return answer.data.result;
  };
}

function expand(expr: string, chosen: Record<string, string>) {
  return expr.replace(/\$__(range|rate_interval)/g, "1h").replace(/\$(\w+)/g, (_, name) => chosen[name] ?? ".*");
}

const positive = expect.toSatisfy((value: number) => value > 0);
const ownHealth = (instance: string) => ({
  "Checks (1 passes)": Object.fromEntries(
    ["writes", "small-requests", "large-requests", "disk", "evaluation", "deliveries"].map((name) => [
      name,
      { Passes: 1 },
    ]),
  ),
  "Active evaluators": { "": { Active: 1 } },
  // Nothing is known of the time before the first scrape, which leaves this rate a little uncertain.
  "Events a minute, by outcome": {
    accepted: { Events: expect.closeTo(1739 / 60, 0) },
    full: { Events: 0 },
    failed: { Events: 0 },
  },
  "Write queue": { [instance]: { Queued: 0 } },
  "Job durations": expect.objectContaining({ rollups: { "Last run": positive } }),
  "Kafka lag": { "": { Lag: 0 } },
  Memory: { [instance]: { Resident: positive } },
  Deliveries: expect.any(Object),
});

test.skipIf(!findProgram("prometheus"))(
  "every panel's PromQL gives the seeded values, on a real Prometheus",
  async () => {
    const runtime = await testRuntime({ settings: { ...SETTINGS, tokens: { read: TOKEN } } });
    const service = await startService(runtime, { host: "127.0.0.1", port: 0, mode: "live" });
    onTestFinished(service.stop);
    const instance = new URL(service.url).host;
    const query = await startPrometheus(instance);
    const scalar = async (expr: string) => Number((await query(expr))[0]?.value[1]);
    await expect.poll(() => scalar("count_over_time(toolnines_evaluator_active[1h])")).toBeGreaterThan(1);
    await seed(runtime);
    runtime.time.now += MINUTE_MS;
    await expect.poll(() => scalar("sum(toolnines_tool_calls_total)")).toBe(1230);
    // At a sample's own time, `increase` has nothing to extrapolate.
    const at = await scalar("timestamp(up)");

    for (const { name, panels, templating } of boardsOf("prometheus")) {
      const expected: Record<string, object> = { ...expectedPanels(name), ...ownHealth(instance) };
      for (const { title, targets } of panels) {
        const shown: Record<string, Record<string, number>> = {};
        for (const { expr, refId, legendFormat } of targets) {
          const labels = [...legendFormat.matchAll(/\{\{(\w+)\}\}/g)].map(([, label]) => label);
          for (const { metric, value } of await query(expand(expr, { service: serviceFor(title), tool: "grep" }), at)) {
            const row = labels.flatMap((label) => metric[label] ?? []).join(" ");
            shown[row] = { ...shown[row], [refId]: Number(value[1]) };
          }
        }
        expect.soft(shown, `${name}: ${title}`).toEqual(expected[title]);
      }
      for (const variable of templating.list.filter(({ type }: { type: string }) => type === "query")) {
        const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(variable.query) ?? [];
        expect(await scalar(`count(${metric}{${label}!=""})`)).toBeGreaterThan(0);
      }
    }
  },
);

test("series past the limit are counted as (other), and imported history is not counted", async () => {
  const runtime = await testRuntime({ settings: { metrics: { maxSeries: 4 } } });
  const service = await startService(runtime, { host: "127.0.0.1", port: 0, mode: "live" });
  onTestFinished(service.stop);
  async function counts() {
    const text = await (await fetch(`${service.url}/metrics`)).text();
    return [...text.matchAll(/^toolnines_tool_calls_total.*tool="(.*?)".* (\d+)$/gm)].map(
      ([, tool, count]) => `${tool} ${count}`,
    );
  }
  await counts();
  await runtime.send(Array.from({ length: 10 }, (_, n) => call(`c${n}`, { tool: `t${n}` })));
  await runtime.send([call("old", { tool: "t0" })], { backfill: true });
  runtime.time.now += MINUTE_MS;
  await expect.poll(counts).toEqual(["t0 1", "t1 1", "t2 1", "t3 1", "(other) 6"]);
});
