import { expect, test } from "vitest";
import { kindNamed } from "../../src/alerts/kinds/index.ts";
import { incidentOf } from "../../src/model/incident.ts";
import { episodeOfAlert } from "../../src/repair/problems.ts";
import { HOUR_MS, iso } from "../../src/shared/time.ts";
import { anAlert } from "../support/example-alert.ts";
import { START } from "../support/runtime.ts";

const on = (value: string) => ({ suspects: [{ dimension: "harnessVersion", value }] });
const at = (hours: number) => ({ since: iso(START + hours * HOUR_MS), firedAt: iso(START + hours * HOUR_MS) });
const group = (id: string) => ({ groups: [{ id, tool: "grep", title: id, count: 9 }] });
const GREP = { tool: "grep", model: null, errorClass: "Timeout", groups: [], suspects: [], subject: null };

const regression = (version: string, harm: string, fields = {}) =>
  anAlert({
    ...{ ...GREP, ...at(0), ...on(version), id: "release", incidentId: "release" },
    ...{ kind: "release_regression", subject: `${version} ${harm}`, ...fields },
  });
const TIMEOUTS = regression("1.1", "Timeout", group("g"));
const SLOW = regression("1.1", "latency", { errorClass: null });

test.each([
  ["a rise on its version", TIMEOUTS, on("1.1"), true],
  ["a rise in its error, with no suspect", TIMEOUTS, group("g"), true],
  ["the tool's slowing down for everyone", SLOW, { kind: "latency_rise", errorClass: null }, true],
  ["a rise in another error", TIMEOUTS, group("other"), false],
  ["a rise on another version", TIMEOUTS, { ...on("1.0"), ...group("g") }, false],
  ["another tool's fault on its version", TIMEOUTS, { ...on("1.1"), tool: "shell" }, false],
  [
    "lost reasoning on its version",
    TIMEOUTS,
    { ...on("1.1"), kind: "reasoning_dropped", tool: null, errorClass: null },
    false,
  ],
])("five hours after a regression, %s", (_, release, fields, joins) => {
  const alert = anAlert({ ...GREP, ...at(5), id: "later", incidentId: "later", kind: "error_rate_anomaly", ...fields });
  expect(incidentOf(alert, [release], (kind) => kindNamed(kind)?.incident)).toBe(joins ? "release" : "later");
});

test("a fault has one repair however many releases have it, and another fault has another", () => {
  const idOf = (alert: typeof SLOW) => episodeOfAlert(alert).problem.id;
  expect(idOf(regression("1.2", "latency", { errorClass: null }))).toBe(idOf(SLOW));
  expect(idOf(regression("1.1", "empty_results", { errorClass: null }))).not.toBe(idOf(SLOW));
});
