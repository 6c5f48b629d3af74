// Scores `toolnines replay` and two plain methods on a simulated fortnight: node detection.bench.mjs [SEED...]
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { median } from "simple-statistics";
import { overlaps } from "../dist/model/extent.js";
import { formatCount } from "../dist/shared/format.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../dist/shared/time.js";
import { createFleet } from "../dist/simulate/fleet.js";
import { Random } from "../dist/simulate/random.js";
import { simulate } from "../dist/simulate/traffic.js";
import { countTest, SeriesCounts, threeSigma } from "./support/plain-detectors.mjs";

const CLI = join(import.meta.dirname, "../dist/cli/main.js");
const SEEDS = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1];
if (!SEEDS.every(Number.isInteger)) throw new Error("Each seed must be a whole number");

const RANGE = { from: Date.UTC(2026, 2, 2), to: Date.UTC(2026, 2, 16) };
/** The first two days are healthy and are not scored, so that every method has a past. */
const SCORED_FROM = RANGE.from + 2 * DAY_MS;
/** Each slot has one incident in its first half. */
const SLOT_MS = 8 * HOUR_MS;
/** An alert this soon after an incident's end is still about it. */
const GRACE_MS = 30 * MINUTE_MS;
/** Only to split the results. An incident that adds fewer failures than this is scored too. */
const LARGE_FAILURES = 20;
const SHAPES = ["tool", "tool on a model", "label", "release", "model", "bug"];

function drawIncident(fleet, slot) {
  const random = new Random(fleet.seed, "incident", slot);
  const between = (low, high) => low + (high - low) * random.uniform();
  const from = SCORED_FROM + slot * SLOT_MS + Math.round(between(0, 2) * HOUR_MS);
  const { name: tool, errors } = random.pick(fleet.tools);
  const usual = random.pick(errors.filter((error) => error.class));
  // `slot` marks the failures that the incident adds. It is removed before any method sees them.
  const error = { ...usual, rate: usual.rate * between(2, 9), slot };
  const model = random.pick(fleet.models).name;
  const incident = { from, to: from + Math.round(between(1, 4) * HOUR_MS), tool, error };
  // A fault in a part of the sessions is made three times as strong there.
  const concentrated = { ...incident, error: { ...error, rate: Math.min(0.9, 3 * error.rate) } };
  const [os, version] = [random.pick(["linux", "windows"]), `2.${slot}.0`];
  return {
    tool: incident,
    "tool on a model": { ...concentrated, model },
    label: { ...concentrated, labels: { os }, suspect: os },
    release: { ...incident, harnessVersion: version, suspect: version },
    model: {
      ...incident,
      tool: undefined,
      model,
      error: { class: "ProviderError", message: "HTTP 503", rate: between(0.01, 0.05), slot },
    },
    bug: {
      ...incident,
      error: { type: "TypeError", message: `${tool}.step${slot} is not a function`, rate: between(0.02, 0.1), slot },
    },
  }[SHAPES[slot % SHAPES.length]];
}

function fleetWithIncidents(seed) {
  const fleet = createFleet({ seed });
  const incidents = Array.from({ length: (RANGE.to - SCORED_FROM) / SLOT_MS }, (_, slot) => drawIncident(fleet, slot));
  const releases = incidents
    .filter(({ harnessVersion }) => harnessVersion)
    .map(({ from, harnessVersion }) => ({ time: from, harnessVersion, rolloutMs: 30 * MINUTE_MS }));
  return { ...fleet, incidents, releases: [...fleet.releases, ...releases] };
}

/** Writes the fleet's events to a file, and counts them for the plain methods. */
function writeEvents(fleet, path) {
  const counts = new SeriesCounts(RANGE);
  const added = fleet.incidents.map(() => 0);
  for (let from = RANGE.from; from < RANGE.to; from += DAY_MS) {
    const lines = simulate(fleet, { from, to: from + DAY_MS }).map(({ arguments: _, ...event }) => {
      if (event.type === "tool_call") counts.add(event);
      if (event.error?.slot !== undefined) added[event.error.slot] += 1;
      return `${JSON.stringify({ ...event, error: event.error && { ...event.error, slot: undefined } })}\n`;
    });
    appendFileSync(path, lines.join(""));
  }
  return { counts, added };
}

function replay(path) {
  const output = execFileSync(process.execPath, [CLI, "replay", "--json", path], { maxBuffer: 2 ** 28, stdio: "pipe" });
  return JSON.parse(output).alerts.map((alert) => ({ ...alert, firedAt: Date.parse(alert.firedAt) }));
}

function isAbout(alert, { from, to, tool = null, model = null, error }) {
  const isInTime = from <= alert.firedAt && alert.firedAt <= to + GRACE_MS;
  return isInTime && alert.errorClass === (error.class ?? "Unknown") && overlaps(alert, { tool, model });
}

/** Alerts that share an incident id are one notification. */
const countNotifications = (alerts) => new Set(alerts.map((alert) => alert.incidentId ?? alert)).size;

function score(alerts, incidents, added) {
  const unexplained = alerts.filter(
    (alert) => alert.firedAt >= SCORED_FROM && !incidents.some((one) => isAbout(alert, one)),
  );
  const outcomes = incidents.map((incident, slot) => {
    const own = alerts.filter((alert) => isAbout(alert, incident));
    return {
      isLarge: added[slot] >= LARGE_FAILURES,
      notifications: countNotifications(own),
      delayMs: Math.min(...own.map(({ firedAt }) => firedAt)) - incident.from,
      cause: incident.suspect,
      suspects: own.flatMap(({ suspects = [] }) => suspects.map(({ value }) => value)),
    };
  });
  return { outcomes, falseAlarms: countNotifications(unexplained) };
}

const scores = { toolnines: [], "three sigma": [], "count test": [] };
let calls = 0;
for (const seed of SEEDS) {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
  try {
    const [fleet, path] = [fleetWithIncidents(seed), join(folder, "events.jsonl")];
    const { counts, added } = writeEvents(fleet, path);
    calls += counts.calls;
    const alerts = { toolnines: replay(path), "three sigma": threeSigma(counts), "count test": countTest(counts) };
    for (const method of Object.keys(scores)) scores[method].push(score(alerts[method], fleet.incidents, added));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const share = (all, test) => `${all.filter(test).length} of ${all.length}`;
const isCaught = ({ notifications }) => notifications > 0;
const outcomesOf = (method) => scores[method].flatMap(({ outcomes }) => outcomes);
const weeks = (SEEDS.length * (RANGE.to - SCORED_FROM)) / (7 * DAY_MS);
// Delays are compared on the same incidents, or a method would gain by missing the hard ones.
const caughtByAll = (_, index) => Object.keys(scores).every((method) => isCaught(outcomesOf(method)[index]));

function summaryOf(method) {
  const outcomes = outcomesOf(method);
  const caught = outcomes.filter(isCaught);
  const falseAlarms = scores[method].reduce((sum, one) => sum + one.falseAlarms, 0);
  return {
    caught: share(outcomes, isCaught),
    [`of ${LARGE_FAILURES}+ failures`]: share(
      outcomes.filter(({ isLarge }) => isLarge),
      isCaught,
    ),
    "false alarms": falseAlarms,
    "a week": Number((falseAlarms / weeks).toFixed(1)),
    "median delay, min": Math.round(median(outcomes.filter(caughtByAll).map(({ delayMs }) => delayMs)) / MINUTE_MS),
    "notifications each": Number((caught.reduce((sum, one) => sum + one.notifications, 0) / caught.length).toFixed(2)),
  };
}

console.log(`${formatCount(calls)} calls, ${weeks.toFixed(1)} scored weeks, seeds ${SEEDS.join(" ")}`);
console.table(Object.fromEntries(Object.keys(scores).map((method) => [method, summaryOf(method)])));
const caught = outcomesOf("toolnines").filter(isCaught);
const withCause = caught.filter(({ cause }) => cause);
console.log(
  `The label or release at fault was a suspect in ${share(withCause, (one) => one.suspects.includes(one.cause))}.`,
);
console.log(
  `Something else was a suspect in ${share(caught, (one) => one.suspects.some((value) => value !== one.cause))}.`,
);
