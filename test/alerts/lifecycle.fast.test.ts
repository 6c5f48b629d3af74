import { describe, expect, test } from "vitest";
import { freeId, matchAlerts } from "../../src/alerts/identity.ts";
import { KINDS, kindNamed } from "../../src/alerts/kinds/index.ts";
import { alertSettings, isTurnedOff, severityOf } from "../../src/alerts/settings.ts";
import { dueForDescription, nextAlert, reasonToWithdraw } from "../../src/alerts/transitions.ts";
import { trackProblems } from "../../src/detect/problem.ts";
import { commonSettingsSchema } from "../../src/detect/settings.ts";
import { resolveAlert, updateAlert } from "../../src/model/alert-lifecycle.ts";
import { iso, MINUTE_MS } from "../../src/shared/time.ts";
import { alert, finding, minute, problem, settingsWith } from "./examples.ts";

const at = (number: number) => iso(minute(number));
const resolved = (number: number, changes = {}) => resolveAlert(alert(changes), "Over.", minute(number));
const ended = (number: number, reason = "recovered") => ({ end: { time: minute(number), reason } });
const linux = [{ dimension: "os", value: "linux" }];

describe("an open alert", () => {
  test.each([
    ["its counts move", {}, { title: "more" }, 10, { title: "more", updatedAt: at(10) }, []],
    ["it gets worse", {}, { severity: "critical" }, 10, { severity: "critical" }, ["Raised to critical"]],
    ["it gets milder", { severity: "critical" }, {}, 10, { severity: "critical", updatedAt: at(5) }, []],
    ["it widens", {}, { tool: null }, 10, { tool: null, id: "a" }, ["It now concerns every tool on every model"]],
    ["a suspect appears", {}, { suspects: linux }, 10, { suspects: linux }, ["Suspect: os=linux"]],
    ["its suspect is cleared", { suspects: linux }, {}, 10, { suspects: [] }, ["No suspect stands out now"]],
    ["live traffic has it too", { backfill: true }, {}, 10, { backfill: false }, ["It goes on in live traffic"]],
    ["an import outweighs live traffic", {}, { backfill: true }, 10, { backfill: false }, []],
    ["a day has nearly passed", {}, {}, 1444, { standing: false }, []],
    ["a day has passed", {}, {}, 1445, { standing: true }, ["It has stood for a day, so reminders stop"]],
  ])("when %s", (_, before, seen, now, after, history) => {
    const next = updateAlert(alert(before), finding(seen), minute(now));
    expect(next).toMatchObject({ ...after, resolvedAt: null });
    expect(next.history).toEqual(history.map((text) => ({ time: at(now), text })));
  });

  test("is the same object when nothing has changed, so it is not saved again", () => {
    const before = alert();
    expect(updateAlert(before, finding(), minute(10))).toBe(before);
  });

  test("keeps its last 50 changes", () => {
    let current = alert();
    for (let n = 1; n <= 60; n++) current = updateAlert(current, finding({ tool: `tool-${n}` }), minute(5 + n));
    expect(current.history.map(({ time }) => time)).toEqual(Array.from({ length: 50 }, (_, n) => at(16 + n)));
  });

  test("is never resolved before it fired", () => {
    expect(resolved(2)).toMatchObject({ resolvedAt: at(5), updatedAt: at(5) });
  });
});

describe("a problem's next alert", () => {
  const polled = { kind: "reasoning_dropped" };
  test.each([
    ["it is new", undefined, {}, { id: "a", incidentId: "a", firedAt: at(5), resolvedAt: null }],
    ["its minute is not over", undefined, { firedAt: minute(31) }, { firedAt: at(30) }],
    ["the minute in which it fired is over", alert({ firedAt: at(4.5) }), {}, { firedAt: at(5) }],
    ["late events moved its firing", alert({ id: "b", firedAt: at(7) }), {}, { id: "b", firedAt: at(7) }],
    ["a query found it again after a restart", alert({ ...polled, firedAt: at(4.9) }), polled, { firedAt: at(4.9) }],
    ["it recovered", alert(), ended(20), { resolvedAt: at(20), resolution: "It is back to normal." }],
    ["it came and went unseen", undefined, ended(20), { firedAt: at(5), resolvedAt: at(20) }],
    ["it lasted", alert(), ended(20, "accepted"), { resolution: expect.stringContaining("lasted 24 hours") }],
    ["it got much worse", alert(), ended(20, "worsened"), { resolution: expect.stringContaining("a new alert") }],
    ["it went quiet", alert(), ended(20, "idle"), { resolution: "It has not been seen for 6 hours." }],
    [
      "its kind has words of its own",
      undefined,
      { kind: "unknown_error_rate", ...ended(20) },
      { resolution: "The rate is back under the limit." },
    ],
  ])("when %s", (_, stored, changes, expected) => {
    const found = problem(changes);
    const context = { kind: kindNamed(found.kind), settings: settingsWith(), alerts: new Map(), now: minute(30) };
    expect(nextAlert(stored, found, finding({ kind: found.kind }), context)).toMatchObject(expected);
  });
});

describe("the stored alert of a problem", () => {
  test.each([
    ["has its id", {}, [alert({ id: "b" }), alert()], "a"],
    ["may have fired at another minute", { id: "x", firedAt: minute(3) }, [alert()], "a"],
    ["may be narrower", { id: "x", tool: null }, [alert()], "a"],
    ["is the one with its very extent", { id: "x" }, [alert({ tool: null }), alert({ id: "b" })], "b"],
    ["is not of another tool", { id: "x", tool: "shell" }, [alert()], undefined],
    ["is not of another class", { id: "x", errorClass: "Unknown" }, [alert()], undefined],
    ["is not of another environment", { id: "x", environment: "staging" }, [alert()], undefined],
    ["is a resolved one when its recovery was only put off", { until: minute(15) }, [resolved(20)], "a"],
    ["is not a resolved one when it looks bad again", { until: minute(25) }, [resolved(20)], undefined],
    ["is not one that ended before it began", { id: "x", since: minute(30), ...ended(40) }, [resolved(20)], undefined],
  ])("%s", (_, changes, stored, id) => {
    const found = problem(changes);
    expect(matchAlerts([found], stored).get(found)?.id).toBe(id);
  });

  test("stands for one problem only", () => {
    expect(matchAlerts([problem({ id: "x" }), problem({ id: "y" })], [alert()]).size).toBe(1);
  });

  test("gets a new id when the problem outlasts it, and is found by that id", () => {
    const [found, first] = [problem({ until: minute(25) }), resolved(20)];
    const id = freeId(found, new Map([["a", first]]));
    expect(id).not.toBe("a");
    expect(matchAlerts([found], [first, alert({ id })]).get(found).id).toBe(id);
  });
});

test.each([
  ["a provisional one is young", "error_rate_anomaly", {}, 14, undefined],
  ["a provisional one has waited", "error_rate_anomaly", {}, 15, expect.stringContaining("Judged again")],
  ["a query no longer lists it", "reasoning_dropped", {}, 6, "It is no longer seen."],
  ["its kind is off", "latency_rise", { latency_rise: "off" }, 6, "This kind of alert was turned off."],
])("an open alert with no problem, when %s", (_, kind, severities, settled, reason) => {
  expect(reasonToWithdraw(alert({ kind }), kindNamed(kind), settingsWith({ severities }), minute(settled))).toEqual(
    reason,
  );
});

describe("evidence is read", () => {
  const busy = alert({ evidence: { calls: 1e6 } });
  test.each([
    ["for a new problem", {}, undefined, 105, true],
    ["for one that ended", ended(105), alert(), 105, true],
    ["not again for a resolved alert", ended(20), resolved(20), 0, false],
    ["not before a twentieth of its age", {}, alert(), 101, false],
    ["after a twentieth of its age", {}, alert(), 100, true],
    ["later when it rests on very many calls", {}, busy, 100, false],
    ["every ten minutes even then", {}, busy, 95, true],
  ])("%s", (_, changes, stored, lastRead, isDue) => {
    const found = problem(changes);
    const matches = new Map(stored ? [[found, stored]] : []);
    const due = dueForDescription([found], matches, new Map([["a", minute(lastRead)]]), minute(105));
    expect(due).toEqual(isDue ? [found] : []);
  });

  test("for five open alerts at a time, those that have waited longest", () => {
    const problems = Array.from({ length: 8 }, (_, n) => problem({ id: `${n}` }));
    const matches = new Map(problems.map((one) => [one, alert({ id: one.id })]));
    const lastRead = new Map(problems.map(({ id }, n) => [id, minute(50 - n)]));
    expect(dueForDescription(problems, matches, lastRead, minute(105))).toEqual(problems.slice(3));
  });
});

describe("problems that a query finds", () => {
  const found = (model: string) => ({ service: "s", environment: "e", model, since: minute(0), isBackfill: false });
  const track = (open, models, now) =>
    trackProblems(open, models.map(found), { kind: "k", now: minute(now), everyMs: 10 * MINUTE_MS });

  test("open, go on and end, each on its own", () => {
    const first = track([], ["a"], 10);
    const second = track(first, ["a", "b"], 20);
    expect(second).toMatchObject([
      { id: first[0].id, firedAt: minute(10), until: minute(20), end: null },
      { model: "b", firedAt: minute(20), end: null },
    ]);
    expect(track(second, ["b"], 30)).toMatchObject([
      { id: second[1].id, end: null },
      { id: first[0].id, until: minute(20), ...ended(30) },
    ]);
  });

  test("have one id at any moment of a step, and another in the next", () => {
    const [start, late, next] = [10, 19, 20].map((now) => track([], ["a"], now)[0].id);
    expect(late).toBe(start);
    expect(next).not.toBe(start);
  });
});

describe("severity", () => {
  test.each([
    ["unknown_error_rate", undefined, false, "critical"],
    ["error_rate_anomaly", undefined, false, "warning"],
    ["error_rate_anomaly", undefined, true, "critical"],
    ["objective_burn", "info", false, "info"],
    ["reasoning_dropped", "info", true, "info"],
    ["experiment_harm", "critical", false, "critical"],
  ])("of %s, set to %s, when its problem is critical: %s", (kind, set, isCritical, severity) => {
    const settings = settingsWith({ severities: set && { [kind]: set } });
    expect(severityOf(kindNamed(kind), settings, isCritical)).toBe(severity);
  });

  test("can be off for every kind, and for nothing else", () => {
    const settings = settingsWith({ severities: Object.fromEntries(KINDS.map(({ name }) => [name, "off"])) });
    expect(KINDS.filter((kind) => !isTurnedOff(kind, settings))).toEqual([]);
    expect(() => settingsWith({ severities: { reasoning_drop: "off" } })).toThrow("reasoning_drop");
  });
});

test("no two kinds have one name, or different settings under one name", () => {
  expect(new Set(KINDS.map(({ name }) => name)).size).toBe(KINDS.length);
  const { shape } = alertSettings.detection.unwrap();
  for (const kind of KINDS) {
    for (const [name, schema] of Object.entries(kind.settings ?? {})) {
      expect(shape[name], name).toBe(schema);
      expect(commonSettingsSchema.shape).not.toHaveProperty(name);
    }
  }
});
