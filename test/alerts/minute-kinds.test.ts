import { serialize } from "node:v8";
import { describe, expect, test } from "vitest";
import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import { newEngineState, settle } from "../../src/detect/engine.ts";
import { settingsWith } from "./examples.ts";
import { at, bug, burst, detect, fleetEvents, minutesAfter, minutesOf, problemsOf } from "./fleet.ts";

const ofKind = (kind: string, problems: ReturnType<typeof detect>) =>
  problems.filter((problem) => problem.kind === kind);

describe("on healthy traffic", () => {
  let problems: ReturnType<typeof detect> | undefined;
  const healthy = () => {
    problems ??= [
      ...detect(fleetEvents({ seed: 11, sessionsPerMinute: 1 }, 8 * 24), 8 * 24),
      ...detect(fleetEvents({ seed: 12, sessionsPerMinute: 0.1 }, 20 * 24), 20 * 24),
    ];
    return problems;
  };
  test.each(MINUTE_KINDS.map(({ name }) => name))("%s fires at most once in four weeks", (kind) => {
    expect(ofKind(kind, healthy()).length).toBeLessThanOrEqual(1);
  });
});

test("tools that come and go do not make the detectors' state grow", () => {
  const events = Array.from({ length: 50 * 24 }, (_, hours) =>
    burst({ hours, calls: 6, failing: 1, tool: `tool-${1000 + Math.floor(hours / 24)}` }),
  );
  const traffic = [{ service: "default", environment: "default", minutes: minutesOf(events.flat()) }];
  const batch = { traffic, kinds: MINUTE_KINDS, settings: settingsWith(), downtime: [] };
  const state = newEngineState(at(0));
  const [earlier, later] = [35, 50].map((days) => {
    settle(state, { ...batch, to: at(24 * days) });
    return new Map(
      [...state.scopes.values()].flatMap(({ detectors }) =>
        [...detectors].map(([name, own]) => [name, serialize(own).length]),
      ),
    );
  });
  for (const [name, bytes] of later) expect(bytes / earlier.get(name), name).toBeLessThan(1.01);
});

describe("the Unknown rate", () => {
  const breaches = (events: Parameters<typeof detect>[0], detection = {}) =>
    ofKind("unknown_error_rate", detect(events, 1, { detection }));

  test.each([
    ["3 failures in 4 calls from one session", { calls: 4, failing: 3 }, 0],
    ["200 failures from one session", { calls: 200, failing: 200 }, 0],
    ["one failure in 200 calls of each of 50 sessions", { sessions: 50, calls: 200, failing: 1 }, 0],
    ["one failure in 5 calls of each of 10 sessions", { sessions: 10, calls: 5, failing: 1 }, 1],
  ])("%s", (_, shape, alerts) => {
    expect(breaches(burst(shape))).toHaveLength(alerts);
  });

  test("a tool can have a threshold of its own", () => {
    const events = burst({ sessions: 60, calls: 20, failing: 1 });
    expect(breaches(events)).toMatchObject([{ tool: "grep", usual: 0.01 }]);
    expect(breaches(events, { tools: { grep: { unknownRate: 0.1 } } })).toEqual([]);
  });

  test("a breach stands for as long as it lasts, and hides neither a second bug nor its rise", () => {
    const incidents = [
      { from: at(0), to: at(34), tool: "edit_file", error: bug(0.03) },
      { from: at(30), to: at(32), tool: "edit_file", error: bug(0.3, "x is not a function") },
    ];
    const problems = detect(fleetEvents({ incidents }, 42), 42);
    const [breach, ...others] = ofKind("unknown_error_rate", problems);
    expect(others).toMatchObject([{ subject: "edit_file x is not a function", since: at(30) }]);
    expect(breach.end?.reason).toBe("recovered");
    expect(breach.end?.time).toBeGreaterThan(at(34));
    expect(minutesAfter(ofKind("error_rate_anomaly", problems).at(-1)?.firedAt ?? 0, 30)).toSatisfy(
      (n) => n > 0 && n < 15,
    );
  });
});

test("a new Unknown error alerts after a few sessions, and one that was always there does not", () => {
  const incidents = [
    { from: at(0), tool: "grep", error: bug(0.005, "old") },
    { from: at(20), tool: "grep", error: bug(0.02, "new") },
  ];
  expect(problemsOf("new_unknown_group", { incidents }, 24, {})).toMatchObject([{ tool: "grep", subject: "grep new" }]);
});

describe("latency", () => {
  test("a tool that slows for everyone alerts, and recovers", () => {
    const found = problemsOf(
      "latency_rise",
      { incidents: [{ from: at(12), to: at(14), tool: "shell", slowdown: 3 }] },
      16,
    );
    expect(found).toMatchObject([{ tool: "shell", end: { reason: "recovered" } }]);
    expect(minutesAfter(found[0].firedAt, 12)).toBeLessThanOrEqual(30);
    expect((found[0].seen ?? 0) / found[0].usual).toBeCloseTo(3, 0);
  });

  test("one huge repository does not, though it makes most of the calls", () => {
    const huge = Array.from({ length: 24 }, (_, n) =>
      burst({ hours: 12 + n / 12, calls: 200, tool: "shell", durationMs: 60_000 }),
    );
    expect(ofKind("latency_rise", detect([...fleetEvents({}, 15), ...huge.flat()], 15))).toEqual([]);
  });
});

describe("silence", () => {
  const silences = (incident: object, options = {}) =>
    detect(
      fleetEvents({ incidents: [{ from: at(36), to: at(38), silent: true, ...incident }] }, 39),
      39,
      options,
    ).filter(({ kind }) => kind.endsWith("_silent"));

  test("a tool that stops while the others go on alerts", () => {
    expect(silences({ tool: "grep" })).toMatchObject([
      { kind: "tool_silent", tool: "grep", end: { reason: "recovered" } },
    ]);
  });

  test("the whole feed stopping is one alert, and not one for each tool", () => {
    const found = silences({});
    expect(found).toMatchObject([{ kind: "feed_silent", since: at(36), end: { reason: "recovered" } }]);
    expect(minutesAfter(found[0].firedAt, 36)).toBe(15);
  });

  test("time in which toolnines was down is not silence", () => {
    expect(silences({}, { downtime: [{ from: at(36), to: at(38) }] })).toEqual([]);
  });

  test("one person's scattered sessions are not silent", () => {
    const sessions = [9, 9.1, 40, 58, 58.2, 130].flatMap((hours) => burst({ hours, calls: 30 }));
    expect(detect(sessions, 200)).toEqual([]);
  });

  test("a team that goes home every night is not silent", () => {
    const incidents = [-1, 0, 1, 2, 3].map((day) => ({
      from: at(24 * day + 18 - day / 4),
      to: at(24 * day + 32),
      silent: true,
    }));
    expect(problemsOf("feed_silent", { incidents, sessionsPerMinute: 0.7 }, 96)).toEqual([]);
  });
});

describe("an objective", () => {
  test("that burns fast alerts until the burning stops", () => {
    const found = problemsOf("objective_burn", { incidents: [{ from: at(8), to: at(10), error: bug(0.04) }] }, 13);
    expect(found).toMatchObject([{ subject: "harness-reliability", usual: 0.001, end: { reason: "recovered" } }]);
    expect(minutesAfter(found[0].firedAt, 8)).toBeLessThan(45);
  });

  test("needs more than a few sessions, however high the rate", () => {
    expect(ofKind("objective_burn", detect(burst({ sessions: 4, calls: 10, failing: 10 }), 1))).toEqual([]);
  });

  test("may not name a class that does not exist", () => {
    const objectives = [{ name: "fast", nines: 3, days: 30, classes: ["timeout", "Timeouts"] }];
    expect(() => detect([], 1, { detection: { objectives } })).toThrow(
      'objectives.0.classes: "Timeouts" is no error class',
    );
  });

  test("counts the classes and tools that it names", () => {
    const objectives = [{ name: "fast", nines: 3, days: 30, classes: ["Timeout"], tool: "gr*" }];
    const burns = (shape: object) =>
      ofKind(
        "objective_burn",
        detect(burst({ sessions: 20, calls: 4, failing: 1, ...shape }), 1, { detection: { objectives } }),
      );
    expect(burns({ error: { class: "Timeout" } })).toMatchObject([{ subject: "fast", errorClass: "Timeout" }]);
    expect(burns({ error: { class: "Timeout" }, tool: "shell" })).toEqual([]);
    expect(burns({})).toEqual([]);
  });
});
