import { expect, test } from "vitest";
import type { Alert } from "../../src/model/alert.ts";
import type { AgentRun, FixAssessment, Issue, Repair, RepairRequest } from "../../src/model/repair.ts";
import {
  afterAgentRun,
  afterAlert,
  afterAssessment,
  afterIssue,
  afterRequest,
  declined,
} from "../../src/model/repair-lifecycle.ts";
import { HOUR_MS, iso } from "../../src/shared/time.ts";
import { anAlert, START } from "../support/example-alert.ts";
import { anIssue, aRepair } from "../support/example-repair.ts";

const NOW = START + HOUR_MS;
type Step = (repair: Repair) => Repair;

const request =
  (action: RepairRequest["action"], origin: Repair["origin"] = "request"): Step =>
  (repair) =>
    afterRequest(repair, { action, origin, problem: repair, at: NOW, since: START, alertId: null, text: "" }, NOW);
const issue =
  (state: Issue["state"], closedAt: number | null = null): Step =>
  (repair) =>
    afterIssue(repair, anIssue({ state, closedAt }), NOW);
const alert =
  (fields: Partial<Alert> = {}): Step =>
  (repair) =>
    afterAlert(repair, anAlert(fields, NOW), NOW);
const traffic =
  (outcome: FixAssessment["outcome"], calls = 0): Step =>
  (repair) =>
    afterAssessment(repair, { outcome, calls, failures: 0, expected: 0, summary: "" }, NOW);
const reclassified: Step = (repair) => declined(repair, "reclassified", "", NOW);
const [filed, closed] = [issue("open"), issue("closed", NOW)];
const after = (steps: Step[], repair = aRepair()) => steps.reduce((current, step) => step(current), repair);

test.each<[string, Step[], Repair["state"], string]>([
  ["a new incident", [alert()], "open", "recurred"],
  ["the same alert twice", [alert(), alert()], "open", "recurred"],
  ["a second alert of one incident", [alert(), alert({ id: "a2", incidentId: "a1" })], "open", "recurred"],
  ["the alert that opened it", [alert({ firedAt: iso(START) })], "open", ""],
  ["the sweep finding it", [request("open", "sweep")], "open", "recurred"],
  ["a request for one that is open", [request("open")], "open", ""],
  ["a close by hand", [request("close")], "verifying", "closed"],
  ["a decline by hand", [request("decline")], "declined", "declined"],
  ["a request for one that was declined", [request("decline"), request("open")], "open", "declined resumed"],
  ["the sweep finding one that was declined", [request("decline"), request("open", "sweep")], "declined", "declined"],
  ["its issue being seen twice", [filed, filed], "open", "filed"],
  ["its issue being closed", [filed, closed], "verifying", "filed closed"],
  ["its issue being reopened by hand", [filed, closed, filed], "open", "filed closed resumed"],
  ["a request once its issue is declined", [issue("declined"), request("open")], "declined", "filed declined"],
  ["not planned turning into fixed", [issue("declined"), closed], "verifying", "filed declined closed"],
  ["a close once it is reclassified", [filed, reclassified, closed], "declined", "filed reclassified"],
  ["an alert from old clients", [closed, alert()], "verifying", "filed closed"],
  ["too little traffic", [closed, traffic("waiting")], "verifying", "filed closed"],
  ["clean traffic, twice", [closed, traffic("verified"), traffic("verified")], "verified", "filed closed verified"],
  ["a quiet day once verified", [closed, traffic("verified"), traffic("waiting")], "verified", "filed closed verified"],
  ["a regression", [closed, traffic("verified"), traffic("failing")], "open", "filed closed verified reopened"],
  ["a failed fix whose issue is still closed", [closed, traffic("failing"), closed], "open", "filed closed reopened"],
  ["a second fix", [closed, traffic("failing"), issue("closed", NOW + 1)], "verifying", "filed closed reopened closed"],
  ["traffic while it is open", [traffic("verified")], "open", ""],
])("an open repair, after %s", (_, steps, state, events) => {
  const repair = after(steps);
  expect([
    repair.state,
    repair.history
      .slice(1)
      .map(({ event }) => event)
      .join(" "),
  ]).toEqual([state, events]);
});

const queued = { filing: { tracker: "github", project: "acme/harness", at: START } } as const;
const slowness = { kind: "error_rate_anomaly", tool: "grep", model: "model-a", title: "Slow" };

test.each<[string, Partial<Repair>, Step[], object]>([
  ["a request takes it past the cap", {}, [request("open")], { isRequested: true }],
  ["a close withdraws an issue that is queued", queued, [request("close")], { filing: null }],
  ["a failed fix starts a round", {}, [closed, traffic("failing")], { round: 1, verification: null, since: START }],
  ["a rate that goes on counts from the close", slowness, [closed, traffic("failing")], { since: NOW, until: null }],
  [
    "verified figures stay",
    {},
    [closed, traffic("verified", 5), traffic("verified", 9)],
    { verification: { calls: 5 } },
  ],
  ["severity only rises", {}, [alert({ severity: "critical" }), alert({ id: "a2" })], { severity: "critical" }],
  ["a second model widens it", slowness, [alert({ model: "b" })], { model: null, title: "Slow, and elsewhere" }],
  ["its alert's end is its episode's", slowness, [alert({ resolvedAt: iso(NOW) })], { until: NOW }],
  ["history is bounded", {}, Array(150).fill(request("open", "sweep")), { history: { length: 100 }, newsCount: 151 }],
])("%s", (_, before, steps, expected) => {
  expect(after(steps, aRepair(before))).toMatchObject(expected);
});

test.each<[Partial<AgentRun>, string[]]>([
  [{ state: "running" }, ["Handed to Copilot."]],
  [{ state: "finished", pullRequestUrl: "https://github.example/2" }, ["Copilot opened a pull request."]],
  [{ state: "finished" }, ["Copilot finished without a pull request."]],
  [{ state: "failed" }, ["Copilot failed."]],
  [{ state: "timed_out" }, ["Copilot has opened no pull request in time."]],
  [{ state: "failed", round: 0 }, []],
])("the agent's run %j is noted once, in its own round", (fields, texts) => {
  const links = { ref: null, url: null, pullRequestUrl: null };
  const run: AgentRun = {
    repairId: "g1",
    round: 1,
    provider: "copilot",
    startedAt: 0,
    state: "running",
    ...links,
    ...fields,
  };
  const step: Step = (repair) => afterAgentRun(repair, run, NOW);
  const { history } = after([step, step], aRepair({ agentOrder: { round: 1, at: START, seen: null } }));
  expect(history.slice(1).map(({ text }) => text)).toEqual(texts);
});
