import { expect, test } from "vitest";
import { HOUR_MS } from "../../src/shared/time.ts";
import { createFleet } from "../../src/simulate/fleet.ts";
import { at, burst, detect, fleetEvents, minutesAfter, problemsOf, timeouts } from "./fleet.ts";

const KIND = "error_rate_anomaly";
const rises = (...args: [Parameters<typeof problemsOf>[1], number, Parameters<typeof problemsOf>[3]?]) =>
  problemsOf(KIND, ...args);

test("a rise on one tool and model is found with hours of history, dated, and ends when it does", () => {
  const incidents = [{ from: at(12), to: at(14), tool: "grep", model: "gpt-5", error: timeouts(0.2) }];
  const [rise, ...others] = rises({ incidents }, 18);
  expect(others).toEqual([]);
  expect(rise).toMatchObject({ tool: "grep", model: "gpt-5", errorClass: "Timeout", end: { reason: "recovered" } });
  expect(minutesAfter(rise.firedAt, 12)).toBeLessThan(30);
  expect(Math.abs(minutesAfter(rise.since, 12))).toBeLessThan(15);
  expect(Math.abs(minutesAfter(rise.until, 14))).toBeLessThan(20);
  expect(rise.usual).toBeLessThan(0.02);
});

test.each([
  ["a tool on every model", { tool: "grep" }, { tool: "grep", model: null }],
  ["a model on every tool", { model: "gpt-5" }, { tool: null, model: "gpt-5" }],
  ["every tool on every model", {}, { tool: null, model: null }],
])("%s is one alert", (_, where, extent) => {
  expect(rises({ incidents: [{ from: at(12), to: at(14), ...where, error: timeouts(0.1) }] }, 16)).toMatchObject([
    extent,
  ]);
});

test("a new, wider incident is not folded into an open alert", () => {
  const incidents = [
    { from: at(10), tool: "grep", model: "gpt-5", error: timeouts(0.2) },
    { from: at(14), model: "gpt-5", error: timeouts(0.1) },
  ];
  const found = rises({ incidents }, 16);
  expect(found).toMatchObject([{ tool: "grep" }, { tool: null, model: "gpt-5" }]);
  expect(minutesAfter(found[1].firedAt, 14)).toBeLessThan(30);
});

test.each([1, 2, 3])("a fault that only some sessions have does not flap as they come and go (seed %i)", (seed) => {
  const incidents = [{ from: at(6), to: at(11), tool: "edit_file", labels: { os: "windows" }, error: timeouts(0.5) }];
  expect(rises({ seed, incidents, sessionsPerMinute: 0.75 }, 14)).toMatchObject([{ end: { reason: "recovered" } }]);
});

test("two sessions stuck at once raise nothing", () => {
  const stuck = [12, 12.02, 12.04, 12.06].flatMap((hours) =>
    burst({ hours, sessions: 2, calls: 40, failing: 40, error: timeouts(0) }),
  );
  expect(detect([...fleetEvents({}, 13), ...stuck], 13).filter(({ kind }) => kind === KIND)).toEqual([]);
});

test("a new model with rates of its own brings no flood, and is watched from its first hour", () => {
  const models = [...createFleet().models, { name: "new", share: 6, from: at(12) }];
  expect(rises({ models }, 20)).toEqual([]);
  const incidents = [{ from: at(12), tool: "grep", model: "new", error: timeouts(0.4) }];
  expect(rises({ models, incidents }, 13)).toMatchObject([{ tool: "grep", model: "new" }]);
});

test("a change that lasts a day becomes the new normal, and a rise on top of it alerts again", () => {
  const incidents = [
    { from: at(8), tool: "grep", error: timeouts(0.06) },
    { from: at(40), tool: "grep", error: timeouts(0.4) },
  ];
  const [lasting, later, ...others] = rises({ incidents }, 42);
  expect(others).toEqual([]);
  expect(lasting.end?.reason).toBe("accepted");
  expect(later.firedAt).toBeGreaterThan(at(40));
  expect(later.usual).toBeGreaterThan(0.04);
});

test("a change that took longer to find than to accept still stands for the stated time", () => {
  const events = Array.from({ length: 4 * 60 }, (_, quarter) => {
    const failing = quarter >= 4 * 48 || quarter % 12 === 0 ? 1 : 0;
    const calls = burst({ hours: quarter / 4, calls: 10, failing, error: timeouts(0) });
    return calls.map((call) => ({ ...call, sessionId: `${quarter}` }));
  });
  const [rise] = detect(events.flat(), 60, { detection: { acceptAfterHours: 1 } });
  expect(rise.firedAt - rise.since).toBeGreaterThan(HOUR_MS);
  expect(rise.end).toMatchObject({
    reason: "accepted",
    time: expect.toSatisfy((time) => time >= rise.firedAt + HOUR_MS),
  });
});

test("an outage on top of a mild rise is a new alert", () => {
  const incidents = [
    { from: at(8), tool: "grep", error: timeouts(0.05) },
    { from: at(16), tool: "grep", error: timeouts(0.8) },
  ];
  const [mild, outage, ...others] = rises({ incidents }, 19);
  expect(others).toEqual([]);
  expect(mild.end).toEqual({ time: outage.firedAt, reason: "worsened" });
  expect(outage).toMatchObject({ tool: "grep", end: null });
  expect(Math.abs(minutesAfter(outage.since, 16))).toBeLessThan(5);
  expect(minutesAfter(outage.firedAt, 16)).toBeLessThan(15);
});

test.each([1, 2, 3, 4])("a wider outage on top of a mild rise is one new alert (seed %i)", (seed) => {
  const incidents = [
    { from: at(8), to: at(13), tool: "grep", model: "gemini-2.5-pro", error: timeouts(0.12) },
    { from: at(12), to: at(13), tool: "grep", error: timeouts(1) },
  ];
  const found = rises({ seed, incidents, sessionsPerMinute: 2 }, 15);
  expect(found.filter(({ firedAt }) => firedAt > at(12))).toMatchObject([{ tool: "grep", model: null }]);
  expect(found.filter(({ end }) => !end)).toEqual([]);
});

test("a nightly job is learned, while the same rise at noon still alerts", () => {
  const hours = [2, 26, 50, 74, 98, 108].map((hour) => hour + 24);
  const incidents = hours.map((hour) => ({ from: at(hour), to: at(hour + 1), tool: "grep", error: timeouts(0.12) }));
  const fired = rises({ incidents, sessionsPerMinute: 1 }, 134).map(({ firedAt }) =>
    Math.floor(minutesAfter(firedAt, 0) / 60),
  );
  expect(fired).toContain(26);
  expect(fired.filter((hour) => hour > 75)).toEqual([132]);
});

test("the baseline outlasts a gap in traffic", () => {
  const incidents = [
    { from: at(10), to: at(60), silent: true },
    { from: at(60), tool: "grep", error: timeouts(0.2) },
  ];
  const [rise] = rises({ incidents }, 61);
  expect(minutesAfter(rise.firedAt, 60)).toBeLessThan(20);
});

test("a tool's own sensitivity overrides the general one", () => {
  const events = fleetEvents({ incidents: [{ from: at(12), tool: "grep", error: timeouts(0.03) }] }, 18);
  const firedAt = (detection: object) =>
    detect(events, 18, { detection }).find(({ kind }) => kind === KIND)?.firedAt ?? at(18);
  expect(firedAt({ sensitivity: "high" })).toBeLessThan(firedAt({ sensitivity: "low" }));
  expect(firedAt({ sensitivity: "low", tools: { "gr*": { sensitivity: "high" } } })).toBe(
    firedAt({ sensitivity: "high" }),
  );
});

test("a tool's low sensitivity is not got round by the series of all tools", () => {
  const events = fleetEvents({ incidents: [{ from: at(12), tool: "shell", error: timeouts(0.05) }] }, 18);
  const firedAt = (detection: object) => detect(events, 18, { detection }).find(({ kind }) => kind === KIND)?.firedAt;
  expect(firedAt({ sensitivity: "high", tools: { shell: { sensitivity: "low" } } })).toBe(
    firedAt({ sensitivity: "low" }),
  );
});

test("in long sessions, where every session fails often, a rise is found and noise is not", () => {
  const hourOfWork = (hour: number, failing: (session: number) => number) =>
    Array.from({ length: 12 }, (_, session) =>
      [0, 0.25, 0.5, 0.75].flatMap((part) =>
        burst({ hours: hour + part, calls: 30, failing: failing(session), error: timeouts(0) }).map((call) => ({
          ...call,
          sessionId: `${hour}-${session}`,
        })),
      ),
    ).flat();
  const calm = Array.from({ length: 12 }, (_, hour) => hourOfWork(hour, (session) => ((session + 1) * (hour + 3)) % 7));
  const found = detect([...calm.flat(), ...hourOfWork(12, () => 18)], 13).filter(({ kind }) => kind === KIND);
  expect(found).toHaveLength(1);
  expect(minutesAfter(found[0].firedAt, 12)).toBeGreaterThan(0);
});
