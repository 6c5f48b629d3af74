import { expect, test } from "vitest";
import { releaseSchema } from "../../src/model/release.ts";
import { judge, type Story } from "./traffic.ts";

type Change = NonNullable<Story["change"]>;
const onGrep = (change: ReturnType<Change>): Story => ({
  change: ({ isCanary, tool }) => isCanary && tool === "grep" && change,
});
const BROKEN = { fails: { Timeout: 0.3 } };
/** Everyone moves to the new version after an hour. */
const AT_ONCE: Story = { share: ({ minute }) => Number(minute >= 60) };

test.each<[string, Story, object]>([
  ["fails more", onGrep(BROKEN), { measure: "failures", errorClass: "Timeout", tool: "grep", model: null }],
  ["is slow", onGrep({ slowdown: 2 }), { measure: "latency", tool: "grep" }],
  ["has a bug that the baseline never has", onGrep({ fails: { Unknown: 0.1 } }), { tool: "grep", model: null }],
  ["returns nothing", onGrep({ empty: 0.2 }), { measure: "empty_results", tool: "grep" }],
  [
    "brings a rare bug to a tool that has a common one",
    {
      change: ({ isCanary, tool }) =>
        tool === "grep" && { fails: { "Unknown old": 0.05, "Unknown new": isCanary ? 0.015 : 0 } },
    },
    { measure: "new_group", tool: "grep", groups: [{ id: "grep Unknown new" }] },
  ],
  [
    "fails on one model",
    { change: ({ isCanary, tool, model }) => isCanary && tool === "grep" && model === "b" && BROKEN },
    { tool: "grep", model: "b" },
  ],
  [
    "fails on one operating system",
    { settings: { labels: ["os"] }, change: ({ isCanary, os }) => isCanary && os === "windows" && BROKEN },
    { tool: null, label: { dimension: "os", value: "windows" } },
  ],
  ["slows every tool", { change: ({ isCanary }) => isCanary && { slowdown: 1.5 } }, { measure: "latency", tool: null }],
  ...(["reasoning", "cache"] as const).map((source): [string, Story, object] => [
    `loses its ${source}`,
    { change: ({ isCanary, tool }) => tool === "grep" && { source, tool: "", fails: { "": isCanary ? 0.3 : 0.01 } } },
    { measure: source, tool: null },
  ]),
  [
    "fails during an outage of another class",
    {
      change: ({ isCanary, minute }) => ({
        fails: { Timeout: isCanary ? 0.15 : 0.02, ProviderError: minute > 60 ? 0.4 : 0 },
      }),
    },
    { errorClass: "Timeout" },
  ],
  [
    "fails in a fleet that sends one user id",
    { change: ({ isCanary }) => ({ user: 7, ...(isCanary && BROKEN) }) },
    { errorClass: "Timeout", backfill: false },
  ],
  ["failed in imported history", onGrep({ ...BROKEN, isBackfill: true }), { backfill: true }],
  ["fails with nothing beside it", { ...AT_ONCE, ...onGrep(BROKEN) }, { errorClass: "Timeout", tool: "grep" }],
])("a release that %s is rolled back", (_, story, harm) => {
  expect(judge(story)).toMatchObject({ verdict: "roll_back", harms: [harm], needs: null });
});

test.each<[string, Story]>([
  ["is like the others", {}],
  ["has a hundred users", { change: ({ session }) => ({ user: 1 + (session % 100) }) }],
  ["is better", onGrep({ fails: {}, slowdown: 0.5 })],
  ["has every call at one instant, and no least time", { minutes: 0, settings: { minMinutes: 0 } }],
  [
    "grows just as a provider fails for everyone",
    {
      sessions: 4000,
      share: ({ minute }) => (minute < 100 ? 0.05 : 0.5),
      change: ({ minute }) => minute >= 100 && { fails: { ProviderError: 0.3 }, slowdown: 4 },
    },
  ],
  [
    "is run by the users of a model that fails more",
    {
      share: ({ model }) => (model === "b" ? 0.5 : 0.02),
      change: ({ model }) => model === "b" && { fails: { Timeout: 0.15 }, slowdown: 3 },
    },
  ],
  [
    "is run on an operating system that fails more",
    {
      sessions: 3000,
      settings: { labels: ["os"] },
      share: ({ os }) => (os === "windows" ? 0.6 : 0.1),
      change: ({ os }) => os === "windows" && { fails: { Timeout: 0.08 }, slowdown: 3 },
    },
  ],
  [
    "calls a failure-prone tool more",
    { change: ({ isCanary, tool }) => tool === "grep" && { fails: { Timeout: 0.2 }, calls: isCanary ? 16 : 4 } },
  ],
  [
    "gives an Unknown error its class",
    { sessions: 3000, change: ({ isCanary }) => ({ fails: isCanary ? { Timeout: 0.1 } : { Unknown: 0.1 } }) },
  ],
  [
    "rewords a known bug",
    { sessions: 3000, change: ({ isCanary }) => ({ fails: { [isCanary ? "Unknown new" : "Unknown old"]: 0.1 } }) },
  ],
  [
    "passed its canary before an outage came, with nothing beside it",
    {
      sessions: 3000,
      share: ({ minute }) => (minute < 50 ? 0.3 : 1),
      change: ({ minute }) => minute > 52 && BROKEN,
    },
  ],
])("a release that %s is promoted", (_, story) => {
  const { verdict, reasons } = judge(story);
  expect(verdict, reasons.join("\n")).toBe("promote");
  expect(reasons[0]).toContain("ruled out in failures (2 points)");
});

const firstCanaries =
  (count: number): Story["share"] =>
  ({ session }) =>
    Number(session % 50 === 0 && session <= 50 * count);

test.each<[string, Story, RegExp]>([
  ["has had two sessions", { share: firstCanaries(2) }, /needs about [\d,]+ more sessions/],
  ["has run for five minutes", { minutes: 5 }, /has run for 4 minutes, and needs 15/],
  ["gives no durations", onGrep({ isTimed: false }), /durationMs for 0% of its calls of grep, against 100%/],
  [
    "gives only its quick calls' durations",
    { change: ({ isCanary, session }) => isCanary && { isTimed: session % 4 === 0 } },
    /gives durationMs for 2\d/,
  ],
  ["has stopped calling a tool", onGrep({ calls: 0 }), /never calls grep.*releases.ignoreTools/],
  ["has a new tool that fails", onGrep({ tool: "search", ...BROKEN }), /Only the release has calls of search/],
  [
    "has a new, rare tool with a bug",
    { change: ({ isCanary, session }) => isCanary && session % 50 === 0 && { tool: "plan", fails: { Unknown: 1 } } },
    /calls of plan.*fails with Unknown errors/,
  ],
  [
    "alone runs a new model",
    { change: ({ isCanary }) => isCanary && { model: "c" } },
    /to compare with|cannot be compared/,
  ],
  [
    "has a few huge sessions that go well",
    { share: firstCanaries(8), change: ({ isCanary }) => isCanary && { calls: 500, fails: {} } },
    /more sessions/,
  ],
  [
    "has three huge sessions that are stuck",
    { share: firstCanaries(3), change: ({ isCanary }) => isCanary && { calls: 500, fails: { Timeout: 1 } } },
    /Timeout failures|Failures/,
  ],
  ["is run by one user, whose machine is broken", onGrep({ user: 7, ...BROKEN, slowdown: 9 }), /sessions of 1 user/],
  [
    "is run by one user, for whom all goes well",
    { change: ({ isCanary }) => isCanary && { user: 7 } },
    /sessions of 1 user/,
  ],
  [
    "grows from a few sessions to half as everything stops working",
    {
      sessions: 700,
      minutes: 200,
      share: ({ minute }) => (minute < 183 ? 0.02 : 0.5),
      change: ({ minute }) => minute >= 183 && { fails: { Timeout: 1 } },
    },
    /more sessions/,
  ],
  [
    "runs alone, and meets an outage later",
    { ...AT_ONCE, change: ({ minute }) => minute > 90 && BROKEN },
    /may be an outage/,
  ],
  [
    "runs alone, and came during an outage",
    { ...AT_ONCE, change: ({ minute }) => minute > 48 && BROKEN },
    /may be an outage/,
  ],
  [
    "runs alone, and came with a provider's errors",
    { ...AT_ONCE, change: ({ isCanary }) => isCanary && { fails: { ProviderError: 0.3 } } },
    /past the margin/,
  ],
])("a release that %s is too early", (_, story, reason) => {
  const judgement = judge(story);
  expect(judgement.verdict, judgement.reasons.join("\n")).toBe("too_early");
  expect(judgement.reasons.join("\n")).toMatch(reason);
  // No figure may be infinite or NaN, which JSON cannot carry.
  expect(releaseSchema.pick({ checks: true, needs: true }).safeParse(judgement).error).toBeUndefined();
});

test("a release with nothing beside it is compared with the one before, and says so", () => {
  expect(judge(AT_ONCE)).toMatchObject({
    verdict: "promote",
    comparedWith: "previous",
    reasons: expect.arrayContaining([expect.stringContaining("compared with the release before, 1.0")]),
  });
});

test("a promotion names the tools that are too rare to judge, and what was never sent", () => {
  const { verdict, unjudgedTools, reasons } = judge({
    tools: ["read", "grep", "plan"],
    change: ({ tool, session }) => ({ isTimed: false, calls: tool === "plan" && session % 40 > 0 ? 0 : 4 }),
  });
  expect([verdict, unjudgedTools]).toEqual(["promote", ["plan"]]);
  expect(reasons).toContain("Too rare to judge: plan.");
  expect(reasons).toContain("Latency is not judged: the baseline's calls give no durationMs.");
  expect(reasons[0]).not.toContain("latency");
});

test("the traffic that too_early asks for is about what a harmless release needs", () => {
  const seeds = [1, 2, 3, 4];
  const promoted = (part: number) =>
    seeds.filter((seed) => {
      const { sessions, needs } = judge({ seed, sessions: 200, tools: ["grep"] });
      return (
        judge({ seed, tools: ["grep"], sessions: 200 * part * (1 + (needs?.sessions ?? 0) / sessions) }).verdict ===
        "promote"
      );
    }).length;
  expect(promoted(0.4)).toBe(0);
  expect(promoted(2)).toBeGreaterThanOrEqual(3);
});

test("a harm that was reported stands on less evidence", () => {
  const stories = [7, 10, 13, 16].map((count) => ({
    ...onGrep({ slowdown: 3 }),
    sessions: 800,
    share: firstCanaries(count),
  }));
  const rolledBack = (reported: string[]) =>
    stories.filter((one) => judge(one, reported).verdict === "roll_back").length;
  expect(rolledBack(["latency"])).toBeGreaterThan(rolledBack([]));
  expect(judge({}, ["latency"]).verdict).toBe("promote");
});
