import { expect, test, vi } from "vitest";
import { Evaluator } from "../../src/alerts/evaluator.ts";
import { evaluateHistory } from "../../src/alerts/history.ts";
import { StoreRunner } from "../../src/alerts/store-runner.ts";
import { ALERT, type Alert } from "../../src/model/alert.ts";
import { HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../../src/shared/time.ts";
import { createFleet, type Fleet } from "../../src/simulate/fleet.ts";
import { simulate } from "../../src/simulate/traffic.ts";
import { correctGroup } from "../../src/store/groups-history.ts";
import { remove } from "../../src/store/records.ts";
import { testRuntime } from "../support/runtime.ts";
import { at, bug, burst, timeouts } from "./fleet.ts";

type Runtime = Awaited<ReturnType<typeof testRuntime>>;

const alertsOf = async ({ store }: Runtime) =>
  (await store.records.list(ALERT)).sort((a, b) => a.firedAt.localeCompare(b.firedAt) || a.kind.localeCompare(b.kind));

/** A service that is sent the fleet's events as they happen. */
async function live(changes: Partial<Fleet>, hours: number, options: { folder?: string } = {}) {
  const runtime = await testRuntime({ now: at(hours), ...options });
  const fleet = createFleet({ sessionsPerMinute: 1, ...changes });
  const service = {
    ...runtime,
    evaluator: new Evaluator(runtime),
    // The detectors read no rollups.
    send: (events: Parameters<Runtime["intake"]["accept"]>[0], arrival = {}) => runtime.intake.accept(events, arrival),
    events: (from: number, to: number) => simulate(fleet, { from: at(from), to: at(to) }),
    async evaluate(afterMs = 0) {
      runtime.time.now += afterMs;
      await service.evaluator.evaluate(runtime.time.now);
    },
    async runUntil(until: number, { stepMs = 2.5 * MINUTE_MS, afterStep = () => {} } = {}) {
      while (runtime.time.now < at(until)) {
        const from = runtime.time.now;
        runtime.time.now += stepMs;
        await service.send(simulate(fleet, { from, to: runtime.time.now }));
        await service.evaluate();
        afterStep();
      }
    },
  };
  return service;
}

test("a replay, the live service and a service that keeps restarting all give the same alerts", async () => {
  const fleet = {
    releases: [
      { time: 0, harnessVersion: "1.4.1" },
      { time: at(13), harnessVersion: "1.4.2" },
    ],
    incidents: [
      { from: at(13), to: at(13.6), tool: "grep", harnessVersion: "1.4.2", error: timeouts(0.4) },
      { from: at(13.5), to: at(14.1), tool: "edit_file", labels: { os: "linux" }, error: bug(0.8) },
    ],
  };
  const lasting = ({ history: _, updatedAt: __, earlierExtents: ___, ...alert }: Alert) =>
    alert.resolvedAt ? alert : { id: alert.id, firedAt: alert.firedAt };

  const replay = await live(fleet, 15);
  await replay.send(replay.events(6, 15));
  await evaluateHistory(replay);
  const expected = await alertsOf(replay);
  await replay.close();
  const [slow, ...ofBug] = expected;
  expect(slow).toMatchObject({
    kind: "error_rate_anomaly",
    title: expect.stringMatching(/^grep times out: \d+\.\d% of calls, usually \d\.\d+%$/),
    summary: expect.stringMatching(
      /^\d+ of \d+ calls failed since 13:0\d UTC, in many sessions .* harness 1\.4\.2, deployed 13:00\.$/,
    ),
    suspects: [{ dimension: "harnessVersion", value: "1.4.2" }],
    groups: [{ tool: "grep", count: slow.evidence.failures }],
    resolution: "It is back to normal.",
  });
  expect(ofBug.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["unknown_error_rate", "error_rate_anomaly", "new_unknown_group"]),
  );
  expect(new Set(ofBug.map(({ incidentId }) => incidentId)).size).toBe(1);
  expect(ofBug[0].incidentId).not.toBe(slow.incidentId);
  expect(ofBug[0].suspects[0]).toEqual({ dimension: "os", value: "linux" });

  for (const isRestarting of [false, true]) {
    const service = await live(fleet, 13);
    await service.send(service.events(6, 13));
    const afterStep = () => {
      if (isRestarting) service.evaluator = new Evaluator(service);
    };
    await service.runUntil(15, { stepMs: isRestarting ? 15 * MINUTE_MS : 7.5 * MINUTE_MS, afterStep });
    expect((await alertsOf(service)).map(lasting)).toEqual(expected.map(lasting));
    await service.close();
  }
});

test("a burst alerts before its minute is over, and keeps its id through settling and a restart", async () => {
  const first = await live({}, 1);
  await first.send(burst({ hours: 1, sessions: 30, calls: 5, failing: 1 }));
  await first.evaluate(10 * SECOND_MS);
  const fired = await alertsOf(first);
  expect(fired).toContainEqual(
    expect.objectContaining({ kind: "unknown_error_rate", severity: "critical", backfill: false, model: "gpt-5" }),
  );
  expect(new Set(fired.map(({ incidentId }) => incidentId)).size).toBe(1);
  await first.close();

  const second = await live({}, 1.5, { folder: first.folder });
  await second.evaluate();
  expect(await alertsOf(second)).toMatchObject(fired.map(({ id }) => ({ id, resolvedAt: null })));
  // Seven hours of downtime end nothing, and the old figures say that they are old.
  await second.evaluate(7 * HOUR_MS);
  const summary = expect.stringContaining("figures end at 2026-03-02 01:01 UTC. Since then no such call has arrived.");
  expect(await alertsOf(second)).toMatchObject(fired.map(({ id }) => ({ id, resolvedAt: null, summary })));
  expect((await alertsOf(second)).map(({ title }) => title)).toContainEqual(expect.stringContaining("spent its"));
});

test("a second bug has an incident of its own, live and in a replay, and a rate is that of the model named", async () => {
  const calls = (hours: number, tool: string, sessions: number, message: string) =>
    burst({ hours, tool, sessions, calls: 5, failing: 4, error: bug(0, message) });
  const healthy = burst({ hours: 1.001, tool: "edit", sessions: 60, calls: 5 }).map((one) => ({ ...one, model: "b" }));
  const first = [...calls(1, "edit", 20, "patch.apply is not a function"), ...healthy];
  const later = [...calls(1.02, "grep", 200, "out of stack"), ...calls(1.021, "edit", 200, "hunks is not iterable")];
  const incidents = async (service: Runtime) => {
    const alerts = await alertsOf(service);
    const ids = [...new Set(alerts.map(({ incidentId }) => incidentId))];
    return ids.map((id) => alerts.flatMap((one) => (one.incidentId === id ? `${one.tool}` : [])).join(" ")).sort();
  };
  const service = await live({}, 1);
  await service.send(first);
  await service.evaluate(10 * SECOND_MS);
  expect((await alertsOf(service)).at(-1)?.title).toContain("on gpt-5: 80.0% of calls");
  await service.send(later);
  await service.evaluate(80 * SECOND_MS);
  expect(await incidents(service)).toEqual(["edit", "grep", "null edit"]);

  await service.store.records.saveAll((await alertsOf(service)).map(({ id }) => remove(ALERT, id)));
  await evaluateHistory(service);
  expect(await incidents(service)).toEqual(["edit", "grep", "null edit"]);
});

test("an open budget alert gives the present rate, and not that of its worst hour", async () => {
  const service = await live({}, 3);
  const trickle = Array.from({ length: 11 }, (_, n) =>
    burst({ hours: 1.2 + n / 6, sessions: 2, calls: 200, failing: 2 }),
  );
  await service.send([...burst({ hours: 1, sessions: 30, calls: 5, failing: 1 }), ...trickle.flat()]);
  await service.evaluate();
  expect((await alertsOf(service)).find(({ kind }) => kind === "objective_burn")).toMatchObject({
    title: expect.stringContaining("is spending its error budget 10 times too fast: 1.0% of calls"),
    summary: expect.stringContaining("12 of 1,200 calls failed since 02:30 UTC"),
    resolvedAt: null,
  });
});

test("evidence that cannot be read holds up its own alert and no other", async () => {
  const service = await live({}, 1);
  await service.send(
    ["grep", "shell"].flatMap((tool, n) => burst({ hours: 1 + n / 1000, sessions: 4, failing: 1, tool })),
  );
  const { db } = service.store;
  const rows = db.pollRows.bind(db);
  const spy = vi.spyOn(db, "pollRows").mockImplementation(async (sql, params) => {
    if (params?.tool === "grep") throw new Error("Memory limit exceeded");
    return rows(sql, params);
  });
  await expect(service.evaluate(10 * SECOND_MS)).rejects.toThrow("Memory limit");
  expect(await alertsOf(service)).toMatchObject([{ tool: "shell" }]);
  spy.mockRestore();
  await service.evaluate(10 * SECOND_MS);
  expect(await alertsOf(service)).toHaveLength(2);
});

test("a provisional alert that the rest of its minute does not bear out is withdrawn", async () => {
  const service = await live({}, 1);
  await service.send(burst({ hours: 1, sessions: 4, failing: 1 }));
  await service.evaluate(SECOND_MS);
  await service.send(burst({ hours: 1.001, sessions: 100, calls: 10 }));
  await service.evaluate(15 * MINUTE_MS);
  expect(await alertsOf(service)).toMatchObject([
    { kind: "unknown_error_rate", resolution: expect.stringContaining("Judged again") },
  ]);
});

test("events that come after their minute was settled still alert", async () => {
  const service = await live({}, 13.5);
  await service.send(service.events(11, 13.5));
  await service.evaluate();
  expect(await alertsOf(service)).toEqual([]);
  await service.send(burst({ hours: 13.2, sessions: 30, calls: 2, failing: 1, error: timeouts(0) }));
  await service.evaluate(10 * SECOND_MS);
  expect(await alertsOf(service)).toMatchObject([
    { kind: "error_rate_anomaly", tool: "grep", firedAt: iso(at(13.2) + MINUTE_MS) },
  ]);
});

test("events that come after their minute was read, but before it was settled, alert at once", async () => {
  const service = await live({}, 1);
  await service.send(burst({ hours: 1 }));
  await service.evaluate(70 * SECOND_MS);
  await service.send(burst({ hours: 1.001, sessions: 30, failing: 1 }));
  await service.evaluate(10 * SECOND_MS);
  expect(await alertsOf(service)).toContainEqual(expect.objectContaining({ kind: "unknown_error_rate" }));
});

test("a late event that puts a recovery off raises no second alert, unless the problem is really back", async () => {
  const service = await live({}, 1.1);
  const breaches = async () => (await alertsOf(service)).filter(({ kind }) => kind === "unknown_error_rate");
  const healthy = (hours: number) => burst({ hours, sessions: 10, calls: 70 });
  await service.send([...burst({ hours: 1, sessions: 10, failing: 1 }), ...healthy(1.4)]);
  await service.evaluate(0.4 * HOUR_MS);
  const [first] = await breaches();
  expect(first.resolution).toBe("The rate is back under the limit.");

  await service.send(burst({ hours: 1.401, sessions: 2, failing: 1 }));
  await service.evaluate(MINUTE_MS);
  expect(await breaches()).toEqual([first]);

  // Minutes with calls count towards a recovery, though the evaluator pauses.
  const calm = Array.from({ length: 20 }, (_, n) => burst({ hours: 1.7 + n / 60 })).flat();
  await service.send([...burst({ hours: 1.6, sessions: 10, failing: 1 }), ...calm, ...healthy(2)]);
  await service.evaluate(0.2 * HOUR_MS);
  await service.evaluate(0.5 * HOUR_MS);
  expect(await breaches()).toMatchObject([first, { resolution: first.resolution }]);
});

test("giving a frequent error another class is no rise in that class", async () => {
  const incidents = [{ from: 0, tool: "web_fetch", error: bug(0.3) }];
  const service = await live({ incidents }, 12);
  await service.send(service.events(4, 14));
  await service.evaluate(2.1 * HOUR_MS);
  const [{ groups }] = await alertsOf(service);
  await correctGroup(service.store.db, groups[0].id, { errorClass: "UserAborted", rule: "" });
  await service.evaluate(MINUTE_MS);
  expect((await alertsOf(service)).filter(({ errorClass }) => errorClass !== "Unknown")).toEqual([]);
});

test("tools that slow down together are one incident", async () => {
  const service = await live({ sessionsPerMinute: 2, incidents: [{ from: at(13), slowdown: 4 }] }, 14);
  await service.send(service.events(10, 14));
  await evaluateHistory(service);
  const alerts = await alertsOf(service);
  expect(alerts.length).toBeGreaterThan(1);
  expect(new Set(alerts.map(({ kind, incidentId }) => `${kind} ${incidentId}`)).size).toBe(1);
});

test("imported history feeds the baselines, and its own incidents are marked as backfill", async () => {
  const incidents = [
    { from: at(9), to: at(10), tool: "shell", error: timeouts(0.3) },
    { from: at(13), tool: "grep", error: timeouts(0.4) },
  ];
  const service = await live({ incidents }, 13);
  await service.evaluate();
  await service.send(service.events(5, 13), { backfill: true });
  await service.runUntil(13.25);
  expect(await alertsOf(service)).toMatchObject([
    { tool: "shell", backfill: true, resolution: "It is back to normal." },
    { tool: "grep", backfill: false, resolvedAt: null },
  ]);
});

test("a problem in imported history is notified once live traffic has it too", async () => {
  const service = await live({}, 1.1);
  const breach = async () => (await alertsOf(service)).find(({ kind }) => kind === "unknown_error_rate");
  await service.send(burst({ hours: 1, sessions: 10, failing: 1 }), { backfill: true });
  await service.evaluate();
  expect(await breach()).toMatchObject({ backfill: true });
  service.time.now = at(5) + SECOND_MS;
  await service.send(burst({ hours: 5, sessions: 10, failing: 1 }));
  await service.evaluate(4 * MINUTE_MS);
  expect(await breach()).toMatchObject({ backfill: false, resolvedAt: null });
});

test("neither lag nor the service's own downtime is silence, and a real silence is", async () => {
  const service = await live({ sessionsPerMinute: 0.6 }, 38);
  const kinds = async () =>
    (await alertsOf(service)).filter(({ firedAt }) => firedAt > iso(at(38))).map(({ kind }) => kind);
  const idle = async (minutes: number) => {
    for (let minute = 0; minute < minutes; minute += 3) await service.evaluate(3 * MINUTE_MS);
  };
  await service.send(service.events(12, 38));
  let completeUpTo: number | undefined = at(38);
  const start = () => new Evaluator({ ...service, completeUpTo: async () => completeUpTo ?? service.time.now });
  service.evaluator = start();
  await idle(30);
  await service.send(service.events(38, 38.5));
  completeUpTo = undefined;
  await service.evaluate();
  expect(await kinds()).toEqual([]);

  service.evaluator = start();
  await service.evaluate(HOUR_MS);
  await service.runUntil(39.6);
  expect(await kinds()).toEqual([]);

  await idle(30);
  expect(await kinds()).toEqual(["feed_silent"]);
});

test("a kind that is turned off raises nothing", async () => {
  const runtime = await testRuntime({
    now: at(2),
    settings: { detection: { severities: { unknown_error_rate: "off", objective_burn: "info" } } },
  });
  await runtime.send(burst({ hours: 1, sessions: 30, failing: 1 }));
  await evaluateHistory(runtime);
  expect(await alertsOf(runtime)).toMatchObject([{ kind: "objective_burn", severity: "info" }]);
});

test("a kind that queries the store opens, updates and resolves an alert, alike live and in a replay", async () => {
  const found = { service: "default", environment: "default", tool: "grep", since: at(1), isBackfill: false };
  const kind = {
    name: "custom",
    severity: "warning",
    measure: "failures",
    detector: {
      everyMs: HOUR_MS,
      start: () => ({ find: async (now: number) => (now >= at(2) && now < at(4) ? [found] : []) }),
    },
    selectCalls: ({ tool }) => ({ tool, failed: { classes: ["Unknown"] } }),
    describe: ({ evidence }) => ({ title: `${evidence.failures} failures` }),
  };
  const events = [0.5, 1.5, 2.5, 3.5, 4.5].flatMap((hours) => burst({ hours, failing: 1 }));
  const service = await live({}, 5);
  await service.send(events);
  // A new runner each time, as after a restart.
  for (const hours of [1, 2, 3, 4]) await new StoreRunner(service, kind).evaluate(at(hours) + SECOND_MS);
  const alerts = await alertsOf(service);
  const alike = { id: alerts[0].id, title: "2 failures", resolution: "It is back to normal." };
  expect(alerts).toMatchObject([{ ...alike, resolvedAt: iso(at(4) + SECOND_MS) }]);

  await service.store.records.save(remove(ALERT, alike.id));
  await new StoreRunner(service, kind).evaluateHistory(at(5));
  expect(await alertsOf(service)).toMatchObject([{ ...alike, firedAt: iso(at(2)), resolvedAt: iso(at(4)) }]);
});
