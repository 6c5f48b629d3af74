import { expect, test } from "vitest";
import { timelineOf } from "../../src/alerts/timeline.ts";
import { ACKNOWLEDGEMENT, acknowledge, handBack, inForce } from "../../src/model/acknowledgement.ts";
import { updateAlert } from "../../src/model/alert-lifecycle.ts";
import { afterSuccess, newDelivery } from "../../src/model/delivery.ts";
import { createSilence, endSilence, incidentTarget, SILENCE, silenceOf } from "../../src/model/silence.ts";
import { iso } from "../../src/shared/time.ts";
import { alert, finding, minute } from "./examples.ts";

const withError = (id: string) => ({ groups: [{ id, tool: "grep", title: id, count: 1 }] });
const signed = { author: "on-call", reason: "known" };
const silence = (target: object, from = 10) =>
  createSilence({ ...signed, ...target, endsAt: minute(from + 600) }, [], minute(from));
const first = alert({ model: "m", ...withError("x") });
const widened = updateAlert(first, finding({ tool: null, ...withError("x") }), minute(20));
const another = (changes = {}) => alert({ id: "b", model: "m", ...changes });
const [ofIncident, ofTool] = [incidentTarget(first), { matchers: { tool: "grep" } }];
const slow = alert({ kind: "latency_rise", errorClass: null });

test.each([
  ["an incident's, of its alert", silence(ofIncident), first, true],
  ["an incident's, of its alert once widened", silence(ofIncident), widened, true],
  ["an incident's, of an alert that joins", silence(ofIncident), another({ incidentId: "a", kind: "k" }), true],
  ["an incident's, of the same error days later", silence(ofIncident), another(withError("x")), true],
  ["an incident's, of another error in the same tool", silence(ofIncident), another(withError("y")), false],
  ["a slowdown's, of that tool's next", silence(incidentTarget(slow)), { ...slow, incidentId: "b" }, true],
  ["a slowdown's, of another tool's", silence(incidentTarget(slow)), { ...slow, incidentId: "b", tool: "ls" }, false],
  ["a tool's, of any error in it", silence(ofTool), another(withError("y")), true],
  ["a tool's, of its alert once widened", silence(ofTool), widened, true],
  ["a tool's from before the problem, of an alert that has outgrown it", silence(ofTool, -60), widened, false],
  ["a tool's from after the alert widened", silence(ofTool, 25), widened, false],
  ["a tool's, of an alert that always spanned every tool", silence(ofTool), another({ tool: null }), false],
])("whether a silence holds: %s", (_, one, target, holds) => {
  expect(silenceOf(target, [one], minute(30)) !== undefined).toBe(holds);
});

test.each([
  ["the same request a second later", {}, 1 / 60, false],
  ["one for longer", { endsAt: minute(700) }, 1 / 60, true],
  ["one from someone else", { author: "lead" }, 0, true],
  ["one for another tool", { matchers: { tool: "ls" } }, 0, true],
  ["one that starts tomorrow", { startsAt: minute(300), endsAt: minute(610) }, 0, true],
  ["the same request ten minutes later", {}, 10, true],
])("whether a second silence is made for %s", (_, changes, laterMinutes, isMade) => {
  const [earlier, now] = [silence(ofTool), minute(10 + laterMinutes)];
  const request = { ...signed, ...ofTool, endsAt: now + minute(600) - minute(0), ...changes };
  expect(createSilence(request, [earlier], now).id !== earlier.id).toBe(isMade);
  // Also when the two race, and neither has seen the other.
  if (!isMade) expect(createSilence(request, [], now).id).toBe(earlier.id);
});

test("a silence that was ended can be made again at once, and both are kept", () => {
  const ended = endSilence(silence(ofTool), minute(10) + 1);
  const again = createSilence({ ...signed, ...ofTool, endsAt: minute(610) }, [ended], minute(10) + 2);
  expect(again.id).not.toBe(ended.id);
});

test.each([
  [["a"], "a"],
  [["a", "b"], "a b"],
  [["a", "a"], "a"],
  [["a", "a:rolling back", "a"], "a a:rolling back"],
  [["a", "b", "back"], ""],
  [["a", "back", "a"], "a"],
])("after %j, the acknowledgements in force are %j", (acts, expected) => {
  const stored = new Map();
  for (const [index, act] of acts.entries()) {
    const [author = "", note] = act.split(":");
    const [earlier, now] = [[...stored.values()], minute(index)];
    const changed =
      act === "back" ? handBack(earlier, "a", now) : [acknowledge({ incidentId: "i", author, note }, earlier, now)];
    for (const one of changed) stored.set(ACKNOWLEDGEMENT.id(one), one);
  }
  const names = inForce([...stored.values()]).map(({ author, note }) => (note ? `${author}:${note}` : author));
  expect(names.join(" ")).toBe(expected);
});

test("an acknowledgement and a silence of the first release are read, and can be ended", () => {
  const old = ACKNOWLEDGEMENT.schema.parse({ incidentId: "a", author: "on-call", note: "", time: iso(minute(6)) });
  expect(inForce([old])).toEqual([old]);
  expect(handBack([old], "lead", minute(7)).map(ACKNOWLEDGEMENT.id)).toEqual(["a"]);
  const times = { startsAt: iso(minute(10)), endsAt: iso(minute(99)) };
  expect(
    silenceOf(widened, [SILENCE.schema.parse({ id: "s", ...ofTool, ...signed, ...times })], minute(30)),
  ).toBeDefined();
});

test("an incident's timeline tells what fired, who was told and who did what, in order", () => {
  const sent = (destination: string, reason: string, at: number) =>
    newDelivery({ destination, subject: "a", sequence: 1, reason }, minute(at));
  const taken = ["on-call", "lead"].map((author, n) => acknowledge({ incidentId: "a", author }, [], minute(7 + n)));
  const budget = { id: "b", incidentId: "a", kind: "objective_burn", tool: null, firedAt: iso(minute(9)) };
  const timeline = timelineOf({
    alerts: [{ ...first, resolvedAt: iso(minute(90)), resolution: "It is back to normal." }, alert(budget)],
    acknowledgements: handBack(taken, "lead", minute(14)),
    silences: [endSilence(silence(ofIncident), minute(12), "lead"), silence({ matchers: { tool: "ls" } })],
    deliveries: [
      afterSuccess(sent("slack", "opened", 4.5), minute(4.5)),
      { ...sent("slack", "refresh", 6), isMinor: true },
      { ...sent("pagerduty", "opened", 6), state: "blocked", error: "wrong key" },
    ],
    downtime: [
      { from: minute(-90), to: minute(-60) },
      { from: minute(20), to: minute(50) },
    ],
    now: minute(100),
  });
  expect(timeline.map(({ text }) => text)).toEqual([
    "The change began",
    "error_rate_anomaly on grep fired",
    "Told slack that it fired",
    "Waiting to tell pagerduty that it fired: wrong key",
    "Acknowledged by on-call",
    "Acknowledged by lead",
    "objective_burn fired",
    "Silenced by on-call: known",
    "The silence was ended by lead",
    "Handed back by lead",
    "toolnines was down for 30 min, which does not count as recovery",
    "error_rate_anomaly on grep: It is back to normal.",
  ]);
});
