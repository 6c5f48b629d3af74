import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluateHistory } from "../../src/alerts/history.ts";
import { HOUR_MS, iso } from "../../src/shared/time.ts";
import { runCli, serve } from "../support/cli.ts";
import { scratchFolder, testApp } from "../support/runtime.ts";
import { at, burst, fleetEvents, timeouts } from "./fleet.ts";

async function api(events: readonly unknown[], hours: number) {
  const { app, runtime } = await testApp({ now: at(hours) });
  await runtime.send(events);
  await evaluateHistory(runtime);
  const ask = async (method: "GET" | "POST" | "DELETE", path: string, payload?: object) => {
    const response = await app.inject({ method, url: `/api/v1/${path}`, payload });
    return { status: response.statusCode, ...response.json() };
  };
  return { ask, runtime };
}

const BUG = burst({ hours: 1, sessions: 30, calls: 5, failing: 1 });

test("acknowledging one alert takes on its whole incident, and shows in its timeline", async () => {
  const { ask, runtime } = await api(BUG, 2);
  const { alerts } = await ask("GET", "alerts?kind=unknown_error_rate&state=open&tool=grep");
  const path = `alerts/${alerts[0].id}`;
  await ask("POST", `${path}/acknowledgement`, { author: "on-call", note: "rolling back" });
  runtime.time.now += 1;
  await ask("POST", `${path}/acknowledgement`, { author: "lead" });
  const { timeline, related } = await ask("GET", path);
  expect(timeline.map(({ type }) => type)).toEqual(["began", "fired", "acknowledged", "acknowledged"]);
  const acknowledgements = [{ author: "on-call" }, { author: "lead" }];
  expect(related).toMatchObject([{ kind: "objective_burn", acknowledgement: acknowledgements[0], acknowledgements }]);

  const silence = { alertId: alerts[0].id, endsAt: iso(at(3)), author: "lead", reason: "known" };
  await Promise.all([ask("POST", "silences", silence), ask("POST", "silences", silence)]);
  expect((await ask("GET", "silences")).silences).toHaveLength(1);
  await ask("DELETE", `${path}/acknowledgement?author=lead`);
  const incident = await ask("GET", `incidents/${related[0].id}`);
  expect(incident.alerts).toMatchObject([{ silence: { author: "lead" } }, { silence: { author: "lead" } }]);
  expect(incident.timeline).toContainEqual(expect.objectContaining({ type: "handed_back", author: "lead" }));
  expect((await ask("GET", path)).alert.acknowledgement).toBeNull();
  expect(await ask("GET", "alerts/nothing")).toMatchObject({ status: 404 });
  expect((await ask("GET", "alerts?state=resolved")).alerts).toEqual([]);
});

test("a silence covers what it matches until it ends, and one tool's silence leaves a wider alert audible", async () => {
  const { ask, runtime } = await api(BUG, 2);
  const request = { matchers: { tool: "gr*" }, endsAt: iso(at(3)), author: "on-call", reason: "known" };
  const silenced = async () =>
    (await ask("GET", "alerts")).alerts.filter(({ silence }) => silence).map(({ kind }) => kind);
  const { silence } = await ask("POST", "silences", request);
  expect(await silenced()).toEqual(["unknown_error_rate"]);
  runtime.time.now += HOUR_MS;
  expect(await silenced()).toEqual([]);
  runtime.time.now -= HOUR_MS / 2;
  await ask("DELETE", `silences/${silence.id}`);
  expect(await silenced()).toEqual([]);
  expect((await ask("GET", "silences")).silences).toEqual([]);
  expect((await ask("GET", "silences?ended=true")).silences).toHaveLength(1);

  for (const [change, cause] of [
    [{ matchers: {} }, "needs a matcher"],
    [{ matchers: { tol: "grep" } }, "tol"],
    [{ endsAt: iso(at(0)) }, "in the future"],
    [{ endsAt: "2099-01-01T00:00:00Z" }, "366 days"],
    [{ reason: " " }, "reason"],
  ] as const) {
    expect(await ask("POST", "silences", { ...request, ...change })).toMatchObject({
      status: 400,
      error: expect.stringContaining(cause),
    });
  }
});

test("the band holds healthy traffic, and does not follow an incident up", async () => {
  const incidents = [{ from: at(12), tool: "grep", error: timeouts(0.2) }];
  const { ask } = await api(fleetEvents({ incidents, sessionsPerMinute: 0.7 }, 16), 16);
  const { bands } = await ask("GET", `baselines?tool=grep&errorClass=Timeout&stepMinutes=60&from=${iso(at(0))}`);
  const [first, ...points] = bands[0].points;
  expect(first.baseline).toBeNull();
  expect(points.filter(({ failures, calls, high }) => failures / calls > high).map(({ time }) => time)).toEqual(
    [12, 13, 14, 15].map((hours) => iso(at(hours))),
  );
  expect(points.at(-1).baseline).toBeLessThan(0.02);
  expect(await ask("GET", "baselines?stepMinutes=1&from=2026-01-01")).toMatchObject({ status: 400 });
});

test("an objective reports the share of its budget that is left", async () => {
  const { ask, runtime } = await api(
    [...burst({ sessions: 40, calls: 100 }).slice(1), ...burst({ hours: 1, failing: 1 })],
    2,
  );
  expect((await ask("GET", "objectives")).objectives).toMatchObject([
    { nines: 3, calls: 4000, failures: 1, budgetLeft: 0.75 },
  ]);
  const hidden = { time: iso(at(1)), tool: "grep", model: "b", harnessVersion: "2", status: "ok" };
  await runtime.send([{ ...hidden, hiddenError: { message: "TypeError: x is not a function" } }]);
  for (const filter of ["model=b", "harnessVersion=2"])
    expect((await ask("GET", `objectives?${filter}`)).objectives).toMatchObject([{ calls: 1, failures: 1 }]);
});

test("a session is stuck when it repeats one failing call, and not when it varies or gets through", async () => {
  const session = (sessionId: string, change: (n: number) => object) =>
    burst({ calls: 12, failing: 12 }).map((call, n) => ({
      ...call,
      sessionId,
      arguments: { path: "a" },
      ...change(n),
    }));
  const events = [
    ...session("stuck", () => ({})),
    ...session("varies", (n) => ({ arguments: { path: `a${n}` } })),
    ...session("gets-through", (n) => (n === 6 ? { status: "ok", error: undefined } : {})),
  ];
  const { ask } = await api(events, 1);
  expect((await ask("GET", "stuck-sessions")).stuckSessions).toMatchObject([
    { sessionId: "stuck", repeats: 12, tool: "grep" },
  ]);
});

test("on-call can list, read, acknowledge and silence from the command line", async () => {
  const service = await serve();
  await service.post(BUG.map(({ time: _, ...call }) => call));
  await expect.poll(() => service.list("alerts")).not.toEqual([]);
  const run = async (...args: string[]) => (await runCli([...args, "--url", service.url])).stdout;
  const { id } = (await service.list("alerts")).find(({ kind }) => kind === "unknown_error_rate");

  expect(await run("alerts")).toContain(
    "grep fails with Unknown errors on gpt-5: 20.0% of calls, over the limit of 1.0%",
  );
  await run("alerts", "ack", id, "--author", "on-call");
  expect(await run("silence", "add", id, "--for", "2h", "--reason", "rolling back")).toMatch(
    /covers incident .*\nIt matches 2 of 2 open alerts/,
  );
  expect(await run("alerts", "show", id)).toMatch(/silenced[\s\S]*Acknowledged by on-call[\s\S]*rolling back/);
  expect(await run("alerts", "timeline", id)).toContain("objective_burn fired");
});

test("replay with a settings file is a backtest, and a wrong setting is named with its line", async () => {
  const folder = scratchFolder();
  const [events, config] = [join(folder, "events.jsonl"), join(folder, "settings.yaml")];
  writeFileSync(events, BUG.map((event) => JSON.stringify(event)).join("\n"));
  writeFileSync(config, "detection:\n  objectives: []\n  tools:\n    grep: { unknownRate: 0.05 }\n");
  expect((await runCli(["replay", events, "--config", config])).stdout).toContain(
    "20.0% of calls, over the limit of 5.0%",
  );
  writeFileSync(config, "detection:\n  unknownRate: 1%\n");
  expect((await runCli(["replay", events, "--config", config])).stderr).toContain(
    "settings.yaml:2: detection.unknownRate: expected a share",
  );
});
