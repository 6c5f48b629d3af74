import { expect, test } from "vitest";
import { changesOf, type StoredDeploy } from "../../src/model/deploy.ts";
import { link } from "../../src/repair/brief/escape.ts";
import { findIncidentRange } from "../../src/repair/brief/incident-range.ts";
import { findSuspectRelease } from "../../src/repair/brief/suspect-release.ts";
import { cell, type TestCell } from "./cells.ts";

const good = (version: string, calls = 1000) => cell(version, calls);
const bad = (version: string, calls = 500) => cell(version, calls, calls / 5);

test.each<[string, TestCell[], TestCell[], string | undefined]>([
  ["fails beside a clean older one", [good("1.1")], [good("1.1"), bad("1.2")], "1.2, not 1.1 beside"],
  ["fails from its first call", [good("1.1")], [bad("1.2")], "1.2, not 1.1 before"],
  ["passes its bug on to the next", [good("1.1")], [bad("1.2", 100), bad("1.3")], "1.2, not 1.1 before"],
  ["follows one with next to no traffic", [good("1.1"), good("1.2", 3)], [bad("1.3")], "1.3, not 1.1 before"],
  [
    "brings back a bug that old clients have",
    [bad("1.1"), good("1.2")],
    [bad("1.1", 50), bad("1.3")],
    "1.3, not 1.2 before",
  ],
  [
    "ran well at first, and is alone in failing",
    [good("1.1"), good("1.2")],
    [good("1.1"), bad("1.2")],
    "1.2, not 1.1 beside",
  ],
  ["ran well until an outage", [good("1.1"), good("1.2")], [bad("1.2")], undefined],
  ["was rolled out during an outage", [good("1.1")], [bad("1.1", 100), bad("1.2")], undefined],
  ["came out after the failures began", [good("1.1")], [bad("1.1"), good("1.2")], undefined],
  ["took over a bug that was there before", [bad("1.1")], [bad("1.2")], undefined],
  ["is the only one ever seen", [], [bad("1.2")], undefined],
  ["follows one that hardly met such calls", [good("1.1", 5)], [bad("1.2")], undefined],
  ["has one stuck session", [good("1.1")], [cell("1.2", 500, 100, { sessions: 1 })], undefined],
  ["is not named by its calls", [good("")], [bad("")], undefined],
])("a release that %s", (_, weekBefore, during, blamed) => {
  const found = findSuspectRelease({ weekBefore, during, history: [...weekBefore, ...during] });
  expect(found && `${found.version}, not ${found.comparedWith.version} ${found.comparedWith.when}`).toBe(blamed);
});

test.each<[string, number[], [number, number] | undefined]>([
  ["a spike over a background", [2, 1, 3, 60, 70, 55, 2, 1, 2], [3, 6]],
  ["a stray failure long before", [1, 0, 0, 0, 0, 40, 50], [5, 7]],
  ["a spike with a dip", [1, 2, 60, 5, 60, 1, 2], [2, 5]],
  ["a steady trickle", [0, 2, 1, 4, 0, 3, 1, 0], [1, 7]],
  ["no failure", [0, 0], undefined],
])("the incident in %s", (_, failures, range) => {
  const steps = failures.map((count, from) => ({ from, to: from + 1, calls: 200, failures: count }));
  expect(findIncidentRange(steps)).toEqual(range && { from: range[0], to: range[1] });
});

const deploy = (day: number, harnessVersion: string, more: Partial<StoredDeploy> = {}): StoredDeploy => ({
  ...{ time: `2026-03-0${day}T00:00:00.000Z`, service: "default", environment: "default", harnessVersion },
  ...{ description: null, url: null, previousCommit: null, diffUrl: null },
  ...{ commit: `c${day}`, repository: "https://github.com/acme/harness.git" },
  ...more,
});
const [first, second] = [deploy(1, "1.1"), deploy(2, "1.2")];
const COMPARE = "https://github.com/acme/harness/compare";

test.each<[string, StoredDeploy[], string | undefined, string | null]>([
  ["the release before", [deploy(3, "1.3"), second, first], undefined, `${COMPARE}/c2...c3`],
  ["the last good release", [deploy(3, "1.3"), second, first], "1.1", `${COMPARE}/c1...c3`],
  ["a commit that the event names", [deploy(3, "1.3", { previousCommit: "c0" })], "1.1", `${COMPARE}/c0...c3`],
  [
    "its first deploy",
    [deploy(5, "1.3", { commit: "c3" }), deploy(4, "1.1"), deploy(3, "1.3"), second],
    undefined,
    `${COMPARE}/c2...c3`,
  ],
  [
    "the event's own link",
    [deploy(3, "1.3", { diffUrl: "https://ci.example/d" }), second],
    undefined,
    "https://ci.example/d",
  ],
  [
    "GitLab",
    [deploy(3, "1.3", { repository: "https://gitlab.com/a/b/" }), second],
    undefined,
    "https://gitlab.com/a/b/-/compare/c2...c3",
  ],
  ["no known host", [deploy(3, "1.3", { repository: "https://bitbucket.org/a/b" }), second], undefined, null],
  ["no earlier commit", [deploy(3, "1.3"), deploy(2, "1.2", { commit: null }), first], undefined, null],
  ["no event", [second], undefined, null],
])("a release's difference, by %s", (_, deploys, goodVersion, diffUrl) => {
  expect(changesOf("1.3", deploys, goodVersion).diffUrl).toBe(diffUrl);
});

test("an address cannot end its link or name a bot", () => {
  expect(link("diff", "https://x.example/a) @claude [b](c")).toBe(
    "[diff](https://x.example/a%29%20%40claude%20[b]%28c)",
  );
});
