import { expect, test } from "vitest";
import { kindNamed } from "../../src/alerts/kinds/index.ts";
import { findLabelHarms, labelValuesOf } from "../../src/detect/release/label-faults.ts";
import { incidentOf } from "../../src/model/incident.ts";
import { LabelMonitor } from "../../src/releases/label-monitor.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { anAlert } from "../support/example-alert.ts";
import { atOnce, type Story, seriesOf, type Visit } from "./traffic.ts";

/** In minutes, of 360. */
const SPLIT = 240;

function faultsOf(story: Story, reported: string[] = []) {
  const { canary, old, policy } = seriesOf({
    sessions: 2400,
    minutes: 360,
    share: 0,
    settings: { labels: ["os"] },
    ...story,
  });
  const all = [...old.map((one) => ({ ...one, version: "1.0" })), ...canary.map((one) => ({ ...one, version: "1.1" }))];
  const [earlier, recent] = [false, true].map((isRecent) =>
    all.map((one) => ({ ...one, samples: one.samples.filter(({ time }) => time >= SPLIT * MINUTE_MS === isRecent) })),
  );
  const options = { policy, now: Number.POSITIVE_INFINITY, rivals: 4, reported };
  return labelValuesOf(recent, policy.labels)
    .flatMap((label) => atOnce(findLabelHarms({ earlier, recent }, label, options)))
    .map(({ label, tool, errorClass, measure }) => `${label?.value} ${tool} ${errorClass ?? measure}`);
}

const timeouts = (rate: number) => ({ fails: { Timeout: rate } });
const isLate = ({ minute }: Visit) => minute >= SPLIT + 10;
const isWindows = ({ os }: Visit) => os === "windows";
const isHit = (visit: Visit) => isLate(visit) && isWindows(visit) && visit.tool === "grep";

test.each<[string, Story["change"], string]>([
  ["timeouts", (v) => isHit(v) && timeouts(0.3), "Timeout"],
  ["a new bug", (v) => isHit(v) && { fails: { Timeout: 0.02, Unknown: 0.15 } }, "Unknown"],
  ["a slowdown", (v) => isHit(v) && { slowdown: 4 }, "latency"],
  ["empty results", (v) => isHit(v) && { empty: 0.4 }, "empty_results"],
  ["a value that was a little worse already", (v) => isWindows(v) && timeouts(isHit(v) ? 0.7 : 0.04), "Timeout"],
])("a fault that begins in one value is found: %s", (_, change, harm) => {
  expect(faultsOf({ change })).toEqual([`windows grep ${harm}`]);
});

const lateCanary = ({ minute }: { minute: number }) => (minute >= SPLIT ? 0.5 : 0);

test.each<[string, Story]>([
  ["a value that always fails more", { change: (v) => isWindows(v) && timeouts(0.3) }],
  ["a value that is always slower", { change: (v) => isWindows(v) && { slowdown: 4 } }],
  ["a bug that one value has always had", { change: (v) => isWindows(v) && { fails: { Unknown: 0.2 } } }],
  ["an outage of every value", { change: (v) => isLate(v) && { ...timeouts(0.4), slowdown: 3 } }],
  [
    "an outage that multiplies a worse value's rate too",
    { change: (v) => timeouts((isWindows(v) ? 0.08 : 0.02) * (isLate(v) ? 6 : 1)) },
  ],
  ["the other values' recovery", { change: (v) => (isWindows(v) || !isLate(v)) && timeouts(0.3) }],
  [
    "a value that moves to a worse model",
    { change: (v) => (v.model === "b" || (isWindows(v) && isLate(v))) && { model: "b", ...timeouts(0.3) } },
  ],
  [
    "a value that turns to a worse tool",
    { change: (v) => (v.tool === "grep" ? timeouts(0.3) : isWindows(v) && isLate(v) && { calls: 0 }) },
  ],
  ["a release that harms one value", { share: lateCanary, change: (v) => v.isCanary && isHit(v) && timeouts(0.5) }],
  [
    "a bad release that one value gets first",
    { share: (v) => lateCanary(v) * (v.os === "windows" ? 1.8 : 0.1), change: (v) => v.isCanary && timeouts(0.4) },
  ],
  ["a value with no history", { change: (v) => isWindows(v) && (isLate(v) ? timeouts(0.4) : { calls: 0 }) }],
  ["calls that lack the label", { change: (v) => isWindows(v) && { os: "", ...(isLate(v) && timeouts(0.4)) } }],
])("no value is blamed for %s", (_, story) => {
  expect(faultsOf(story)).toEqual([]);
});

test("a reported fault outlasts a release that still has it", () => {
  const story: Story = { share: (v) => 2 * lateCanary(v), change: (v) => isHit(v) && timeouts(0.4) };
  expect(faultsOf(story, ["Timeout"])).toEqual(["windows grep Timeout"]);
});

test("with no label named, the store is not touched", async () => {
  const monitor = new LabelMonitor({ config: { releases: { labels: [] } } } as never, HOUR_MS);
  expect([await monitor.readHistory(), await monitor.faultsAt(HOUR_MS)]).toEqual([undefined, []]);
});

const on = (value: string) => ({ suspects: [{ dimension: "os", value }] });
const at = (hours: number) => ({ since: iso(hours * HOUR_MS), firedAt: iso(hours * HOUR_MS) });
const group = (id: string) => ({ groups: [{ id, tool: "grep", title: id, count: 9 }] });
const GREP = { tool: "grep", model: null, errorClass: "Timeout", groups: [], suspects: [], subject: null };

test.each([
  ["that suspects the value", on("windows"), true],
  ["about its error, with no suspect", group("g"), true],
  ["about another error", group("other"), false],
  ["that suspects another value", { ...on("linux"), ...group("g") }, false],
  ["about another tool", { ...on("windows"), tool: "shell" }, false],
])("an alert hours later %s", (_, fields, joins) => {
  const ids = { id: "label", incidentId: "label", kind: "label_regression" };
  const first = anAlert({ ...GREP, ...at(0), ...on("windows"), ...group("g"), ...ids });
  const later = anAlert({ ...GREP, ...at(5), id: "later", kind: "error_rate_anomaly", ...fields });
  expect(incidentOf(later, [first], (kind) => kindNamed(kind)?.incident)).toBe(joins ? "label" : "later");
});
