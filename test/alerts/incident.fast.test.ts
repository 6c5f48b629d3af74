import { expect, test } from "vitest";
import { kindNamed } from "../../src/alerts/kinds/index.ts";
import { incidentOf } from "../../src/model/incident.ts";
import { iso } from "../../src/shared/time.ts";
import { alert, minute } from "./examples.ts";

const rulesOf = (kind: string) => kindNamed(kind)?.incident;
const groups = (...ids: string[]) => ({ groups: ids.map((id) => ({ id, title: id })) });
const later = (minutes: number) => ({ since: iso(minute(minutes)), firedAt: iso(minute(minutes + 5)) });
const top = groups("x");
const resolved = { ...top, resolvedAt: iso(minute(10)) };
const on = (value: string) => ({ suspects: [{ dimension: "harnessVersion", value }] });
const slow = { kind: "latency_rise", errorClass: null };
const budget = { kind: "objective_burn", subject: "reliability" };
const bugIn = (tool: string) => ({ tool, errorClass: "Unknown", groups: [{ id: tool, title: "x is not a function" }] });

test.each([
  ["has the same top error", top, { ...top, kind: "new_unknown_group" }, true],
  ["has another top error", top, { ...groups("y"), tool: "shell" }, false],
  ["is of another kind, and its top error is among the first's", groups("x", "y"), { ...groups("y"), kind: "k" }, true],
  ["is one bug in another tool", bugIn("grep"), bugIn("shell"), true],
  ["begins an hour later", top, { ...top, ...later(60) }, true],
  ["begins over an hour later", top, { ...top, ...later(61) }, false],
  ["began with the first and was slow to fire", top, { ...top, firedAt: iso(minute(300)) }, true],
  ["fires a day later", top, { ...top, firedAt: iso(minute(1445)) }, false],
  ["is of another kind, after the first was resolved", resolved, { ...top, ...later(10), kind: "k" }, false],
  ["is the first's fault again, half an hour after it ended", resolved, { ...top, ...later(40) }, true],
  ["is back after six hours", resolved, { ...top, ...later(365) }, true],
  ["is back after over six hours", resolved, { ...top, ...later(366) }, false],
  ["comes after the first, with another error", resolved, { ...groups("y"), ...later(40) }, false],
  ["comes after the first, on another tool", resolved, { ...top, ...later(40), tool: "shell" }, false],
  ["is back with the same suspect", { ...resolved, ...on("1") }, { ...top, ...later(40), ...on("1") }, true],
  ["comes after the first, from another release", { ...resolved, ...on("1") }, { ...later(40), ...on("2") }, false],
  ["is the outage that ended a mild rise", { ...top, resolvedAt: iso(minute(305)) }, { ...top, ...later(300) }, false],
  ["is a slowdown that is back", { ...slow, resolvedAt: iso(minute(10)) }, { ...slow, ...later(90) }, true],
  ["is in another environment", top, { ...top, environment: "staging" }, false],
  ["is live, and the first was imported", { ...top, backfill: true }, top, false],
  ["is a budget that the first's error burns hours later", top, { ...top, ...budget, ...later(300) }, true],
  ["is a rise hours after a budget began to burn", { ...top, ...budget }, { ...top, ...later(300) }, false],
  [
    "is the same budget, with no error in common",
    { ...budget, errorClass: null },
    { ...budget, errorClass: null },
    false,
  ],
  ["is timeouts of a slow tool", slow, {}, true],
  ["is slowness of a tool that times out", {}, slow, true],
  ["is timeouts of another tool than the slow one", slow, { tool: "shell" }, false],
  ["is another tool that slowed down with the first", slow, { ...slow, tool: "shell" }, true],
  ["is a silent tool beside a slow one", slow, { ...slow, kind: "tool_silent" }, false],
])("whether a second alert joins the first when it %s", (_, first, second, joins) => {
  expect(incidentOf(alert({ id: "b", ...second }), [alert(first)], rulesOf)).toBe(joins ? "a" : "b");
});

const bug = (tool: string, group: string, more = {}) => ({
  ...{
    kind: "unknown_error_rate",
    tool,
    errorClass: "Unknown",
    ...groups(group),
    firstGroup: { id: group, title: group },
  },
  ...more,
});
const wide = (first: string, ...now: string[]) => bug("", first, { ...budget, tool: null, ...groups(...now) });
const allTools = { kind: "error_rate_anomaly", subject: null };
const next = later(6);
const legacy = { firstGroup: null };

// Each row has alerts in the order in which they fire, with their errors as they are now, and then their incidents.
test.each<[string, object[], string]>([
  ["a bug and the budget that it burns", [bug("edit", "x"), wide("x", "x")], "aa"],
  ["a budget and then the bug that burns it", [wide("x", "x"), bug("edit", "x", next)], "aa"],
  [
    "a bigger bug that comes to lead the budget",
    [bug("edit", "x"), wide("x", "y", "x"), bug("grep", "y", next)],
    "aac",
  ],
  ["two bugs in one minute", [bug("edit", "x"), wide("x", "y", "x"), bug("grep", "y")], "aac"],
  ["a bug that comes to lead a lone budget", [wide("x", "y"), bug("grep", "y", next)], "ab"],
  [
    "a bug that comes to lead a rise in all tools",
    [{ ...wide("x", "y", "x"), ...allTools }, bug("grep", "y", next)],
    "ab",
  ],
  ["a rise in all tools that a new bug leads", [bug("edit", "x"), { ...wide("y", "y", "x"), ...allTools }], "ab"],
  [
    "a second bug in the same tool",
    [bug("edit", "x", groups("y", "x")), bug("edit", "y", { ...next, subject: "y" })],
    "ab",
  ],
  [
    "the other alerts of that second bug",
    [
      bug("edit", "x", groups("y", "x")),
      bug("edit", "y", next),
      bug("edit", "y", { ...next, ...allTools }),
      wide("y", "y"),
    ],
    "abbb",
  ],
  [
    "one bug with two messages",
    [bug("edit", "x", groups("x", "y")), bug("edit", "y", { kind: "new_unknown_group" })],
    "aa",
  ],
  [
    "a budget that a varying message burns",
    [bug("edit", "x", groups("z")), { ...wide("z", "z"), ...later(200) }],
    "aa",
  ],
  [
    "a budget that is back for another bug",
    [
      { ...wide("x", "y", "x"), resolvedAt: iso(minute(10)) },
      { ...wide("y", "y"), ...later(40) },
    ],
    "ab",
  ],
  [
    "a budget that is back for the same bug",
    [
      { ...wide("x", "x"), resolvedAt: iso(minute(10)) },
      { ...wide("x", "x"), ...later(40) },
    ],
    "aa",
  ],
  [
    "tools that slow down on different releases",
    [
      { ...slow, ...on("1") },
      { ...slow, tool: "shell", ...on("2") },
    ],
    "ab",
  ],
  [
    "a second bug beside alerts that the first release stored",
    [bug("edit", "x", legacy), { ...wide("x", "y", "x"), ...legacy, incidentId: "a" }, bug("grep", "y", next)],
    "aac",
  ],
  [
    "the symptoms of a release, and a second bug in it",
    [
      bug("edit", "x", on("2")),
      bug("edit", "x", { ...on("2"), kind: "release_regression", tool: null }),
      { ...slow, ...on("2"), ...later(200) },
      bug("grep", "y", { ...on("2"), ...later(200) }),
    ],
    "aaad",
  ],
])("the incidents of %s", (_, fired, incidents) => {
  const alerts: ReturnType<typeof alert>[] = [];
  for (const [index, fields] of fired.entries()) {
    const one = alert({ id: "abcd"[index], ...fields });
    alerts.push("incidentId" in fields ? one : { ...one, incidentId: incidentOf(one, alerts, rulesOf) });
  }
  expect(alerts.map(({ incidentId }) => incidentId).join("")).toBe(incidents);
});

test("of several with its cause, an alert joins the incident of the first to fire", () => {
  const others = [alert({ id: "b", ...top, ...later(10) }), alert({ id: "a", incidentId: "earlier", ...top })];
  expect(incidentOf(alert({ id: "c", ...top, ...later(20) }), others, rulesOf)).toBe("earlier");
});
