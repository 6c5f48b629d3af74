import { expect, test } from "vitest";
import type { Delivery } from "../../src/model/delivery.ts";
import type { Repair } from "../../src/model/repair.ts";
import { agentsToLaunch, issuesToFile } from "../../src/repair/dispatch.ts";
import { repairSenders } from "../../src/repair/jobs.ts";
import { repairSettings } from "../../src/repair/settings.ts";
import { isBriefStale } from "../../src/repair/updates.ts";
import { DAY_MS, HOUR_MS } from "../../src/shared/time.ts";
import { START } from "../support/example-alert.ts";
import { anIssue, aRepair } from "../support/example-repair.ts";

const NOW = START + 2 * DAY_MS;
const harm = (sessions: number) => ({ failures: sessions, sessions, wastedTokens: 0, cost: null });
const filing = (at: number) => ({ tracker: "github", project: "acme/harness", at }) as const;

/** Two repairs, of which the larger has `fields`. */
function backlog(fields: Partial<Repair>, settings: object) {
  const repairs = [aRepair({ id: "small", harm: harm(1) }), aRepair({ id: "large", harm: harm(9), ...fields })];
  const repair = repairSettings.repair.parse({ github: { token: "t", repo: "acme/harness" }, ...settings });
  return { repairs, issues: new Map(), launches: new Map(), config: { repair, notify: { routes: [] } }, now: NOW };
}

test.each<[string, Partial<Repair>, string[]]>([
  ["the most harmful", {}, ["large"]],
  ["a bug before an expected error", { errorClass: "Timeout" }, ["small"]],
  ["a request beside it", { isRequested: true }, ["large", "small"]],
  ["none once the day's is filed", { filing: filing(NOW - DAY_MS + 1) }, []],
  ["the next after a day", { filing: filing(NOW - DAY_MS) }, ["small"]],
  ["again one whose tracker was removed", { filing: { ...filing(NOW), tracker: "linear" } }, ["large"]],
  ["none that has stopped happening", { harm: { ...harm(9), failures: 0 } }, ["small"]],
  ["none that was declined", { state: "declined" }, ["small"]],
])("a daily cap of one files %s", (_, fields, ids) => {
  expect(issuesToFile(backlog(fields, { dailyCap: 1 })).map(({ delivery }) => delivery?.subject)).toEqual(ids);
});

const launched = (seen: string | null, at = NOW) => ({ agentOrder: { round: 0, at, seen } });

test.each<[string, Partial<Repair>, string[]]>([
  ["the most harmful", {}, ["large"]],
  ["none while one runs", launched("running"), []],
  ["none while one is being launched", launched(null), []],
  ["the next once one has timed out", launched("timed_out"), ["small"]],
  ["one whose launch never arrived", launched(null, NOW - 4 * HOUR_MS), ["large"]],
  ["one whose fix failed", { ...launched("finished"), round: 1 }, ["large"]],
  ["none that is closed", { state: "verifying" }, ["small"]],
])("a limit of one agent takes %s", (_, fields, ids) => {
  const issues = new Map(["small", "large"].map((repairId) => [repairId, anIssue({ repairId })]));
  const inputs = { ...backlog(fields, { agent: { provider: "cursor", maxRunning: 1 } }), issues };
  expect(agentsToLaunch(inputs).map(({ delivery }) => delivery?.subject)).toEqual(ids);
});

test.each<[string, Partial<Delivery>, string, string[]]>([
  ["is being tried again keeps its place", { state: "pending", error: "HTTP 502" }, "acme/evals", []],
  ["is blocked gives its place to another repository", { state: "blocked" }, "acme/evals", ["small"]],
  ["is blocked holds back the rest of its repository", { state: "blocked" }, "acme/harness", []],
  ["was refused gives its place to the next", { state: "failed" }, "acme/harness", ["small"]],
  ["found its place taken is ordered anew", { state: "sent", isDropped: true }, "acme/harness", ["large"]],
])("a launch that %s", (_, launch, project, ids) => {
  const issues = new Map(["small", "large"].map((repairId) => [repairId, anIssue({ repairId })]));
  const large = { ...launched(null), filing: { ...filing(START), project } };
  const inputs = backlog(large, { agent: { provider: "cursor", maxRunning: 1 } });
  const launches = new Map([["large", launch as Delivery]]);
  expect(agentsToLaunch({ ...inputs, issues, launches }).map(({ delivery }) => delivery?.subject)).toEqual(ids);
});

test.each<[string, Partial<Repair>, number, boolean]>([
  ["just filed", {}, HOUR_MS - 1, false],
  ["filed an hour ago", {}, HOUR_MS, true],
  ["rewritten hours ago", { rewrittenAt: START + HOUR_MS }, DAY_MS, false],
  ["rewritten a day ago", { rewrittenAt: START + HOUR_MS }, DAY_MS + HOUR_MS, true],
  ["without new failures", { harm: harm(0) }, DAY_MS, false],
  ["of a repair that was just reopened", { round: 1 }, 0, true],
])("whether a brief %s is stale", (_, fields, ageMs, isStale) => {
  const before = aRepair({ filing: filing(START), harm: harm(1) });
  expect(isBriefStale({ ...before, ...fields }, before, START + ageMs)).toBe(isStale);
});

test("a dry run says once what it would file, and has nothing to send it with", () => {
  const inputs = backlog({}, { dryRun: true, dailyCap: 1, agent: { provider: "cursor" } });
  const noted = issuesToFile(inputs);
  expect(noted.map(({ repair, delivery }) => [repair.history.at(-1)?.text, delivery])).toEqual([
    [expect.stringContaining("would be filed in acme/harness"), undefined],
  ]);
  expect(issuesToFile({ ...inputs, repairs: noted.map(({ repair }) => repair) })).toEqual([]);
  expect(repairSenders({ config: inputs.config } as never)).toEqual([]);
});
