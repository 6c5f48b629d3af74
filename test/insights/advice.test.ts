import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { habitRulesOf } from "../../src/classify/habit-rules.ts";
import { simpleCommands } from "../../src/classify/shell-commands.ts";
import { createTraitFinder } from "../../src/classify/traits.ts";
import type { Advice } from "../../src/model/advice.ts";
import { ALL_TIME } from "../../src/shared/time.ts";
import { latestModelCalls, latestToolCalls } from "../../src/store/recent.ts";
import { START, scratchFolder, testConfig } from "../support/runtime.ts";
import { failed, inSession, insightApp, ok, request, times } from "./support.ts";

describe("traits", () => {
  const finderOf = (settings = {}) => {
    const config = testConfig(settings);
    const find = createTraitFinder(habitRulesOf(config), config.captureArguments !== "none");
    return (tool: string, args: unknown) => find({ type: "tool_call", tool, status: "ok", arguments: args });
  };
  const traitsOf = finderOf();
  const [READS, SEARCHES] = ["habit:reading files with cat or sed", "habit:searching with grep"];

  test.each([
    ["cd src && /bin/cat a.ts 2>/dev/null | head", [READS]],
    ["rg -n 'a|b' src; sed -n '1,9p' a.ts", [SEARCHES, READS]],
    ["npm test 2>&1 | grep failed | tail -5", []],
    ["npm test |\n  grep failed", []],
    ['git commit -m "fix; cat is gone && eslint too"', []],
    ["echo done > /dev/null; echo a >&2 # cat a", []],
    ["cat > a.sh <<'END'\ngrep a b\nEND\nCI=1 npx tsc", ["habit:writing files with the shell", "edit", "lint"]],
    ["python3 - <<EOF\nopen('a','w').write('x')\nEOF", ["habit:inline scripts that write files", "edit"]],
    ["python3 -c 'print(1)'", []],
    ["sed -i.bak s/a/b/ a.ts", ["habit:editing files with sed or perl", "edit"]],
    ["apply_patch <<'END'\n*** Begin Patch\nEND", ["habit:patching files through the shell", "edit"]],
    ["uv run python -m mypy .", ["lint"]],
    ["npm run lint:fix", ["lint"]],
    ["cargo test -p core", ["lint"]],
    ["go test ./...", ["lint"]],
    ["./gradlew :app:test", ["lint"]],
    ["mvn -q test", ["lint"]],
    ["pytest", []],
  ])("%j shows %j", (command, traits) => {
    expect(traitsOf("Bash", { command })).toEqual(["shell", ...traits]);
  });

  test("a command is found however the harness passes it", () => {
    const forms = [
      { cmd: "cat a" },
      { command: ["bash", "-lc", "cat a"] },
      { command: ["cat", "a"] },
      '{"cmd":"cat a"}',
      "cat a",
    ];
    for (const form of forms) expect(traitsOf("shell", form)).toEqual(["shell", READS]);
  });

  test("an editor tool edits only when it is told to", () => {
    expect(traitsOf("str_replace_editor", { command: "view" })).toEqual([]);
    expect(traitsOf("str_replace_editor", { command: "create" })).toEqual(["edit", "format:whole file"]);
  });

  test("a user's rules add to the shipped ones, and a fault in them is placed", () => {
    const habitRules = join(scratchFolder(), "habits.yaml");
    writeFileSync(habitRules, "shellTools: [Run]\nlintCommands: [verify all]\n");
    expect(finderOf({ habitRules })("run", "verify all && cat a")).toEqual(["shell", "lint", READS]);
    writeFileSync(habitRules, "shellTools: [run]\nlintCommand: [x]\n");
    expect(() => finderOf({ habitRules })).toThrow(/habits\.yaml:2: .*lintCommand/);
  });

  test("any arguments are safe, and quoted text is never a command", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (args) => traitsOf("bash", args)[0] === "shell"),
      { seed: 8 },
    );
    const text = fc.string({ unit: fc.constantFrom(...'cat ;|&>\n"#<(\\') });
    fc.assert(
      fc.property(text, (inner) => simpleCommands(`git log '${inner}'`).length === 1),
      { seed: 8 },
    );
  });
});

test("a tool that is always offered and seldom used is priced, and one called without an offer is counted once", async () => {
  const { runtime, get } = await insightApp({ settings: { prices: { m: { input: 10, cachedInput: 1, output: 0 } } } });
  const toolsOffered = { grep: 400, browser: 4000, ticket: 800 };
  const sessions = times(10, (n) => {
    const tool = n === 0 ? "browser" : n < 3 ? "ticket" : "grep";
    const events = [
      request(5000, { toolsOffered, toolsCalled: [tool] }),
      ok(tool),
      request(
        5000,
        { toolsOffered: { ...toolsOffered, late: 400 }, toolsCalled: n === 9 ? ["rg"] : [] },
        { cachedInputTokens: 4000 },
      ),
      ...(n >= 8 ? [failed("rg", "No such tool available: rg", "InvalidArguments")] : []),
    ];
    return inSession(`s${n}`, events, { model: "m" });
  });
  await runtime.send(sessions.flat());
  const advice: Advice = await get("advice");
  expect(advice.rarelyUsedTools).toMatchObject([
    { tool: "browser", sessionsUsing: { value: 0.1, of: 10 }, savedTokens: 18_000 },
  ]);
  expect(advice.rarelyUsedTools[0]?.savedUsd).toBeCloseTo(0.099);
  expect(advice.unofferedTools).toEqual([{ tool: "rg", model: "m", calls: 2, sessions: 2 }]);
  expect(advice.recommendations.slice(0, 2)).toMatchObject([
    { title: "Load 1 tool on demand", savedTokens: 18_000, sessions: 9 },
    { kind: "unoffered_tool", sessionIds: ["s8", "s9"], groupIds: [expect.any(String)] },
  ]);
});

test("a failure is read again by each later request until the context is compacted", async () => {
  const { runtime, get } = await insightApp();
  const [long, short] = [
    { ...failed("grep"), resultSize: 4000 },
    { ...failed("edit", "stale"), resultSize: 400 },
  ];
  await runtime.send([
    ...inSession("a", [request(100), long, request(200), short, request(300), ok("grep"), request(50), request(60)]),
    ...inSession("no-requests", [ok("grep"), ok("grep"), short, ok("grep"), ok("grep"), ok("grep")]),
  ]);
  const { contextRot }: Advice = await get("advice");
  expect(contextRot).toMatchObject({ failures: 3, tokensLeft: 1200, tokensReread: 2400 });
  expect(contextRot.groups).toMatchObject([
    { tool: "grep", tokensReread: 2000, nextCallFails: { value: 1, of: 1 } },
    { tool: "edit", tokensReread: 400, nextCallFails: { value: 0, of: 2 } },
  ]);
  expect(contextRot.timesLikelier).toBeCloseTo(1 / 3 / (1 / 4));
  const { costs } = await get("costs");
  expect(costs).toMatchObject([
    { tool: "edit", contextRot: { failures: 2, tokensReread: 400 } },
    { tool: "grep", contextRot: { failures: 1, tokensReread: 2000 } },
  ]);
});

test("a failed call's arguments count at their full size, however little of them is stored", async () => {
  const { runtime, get } = await insightApp();
  const call = { ...failed("edit"), resultSize: 400, arguments: { patch: "a line\n".repeat(4000) } };
  await runtime.send(inSession("s", [call]));
  // Nothing came after it to read it again, so there is nothing to advise.
  expect(await get("advice")).toMatchObject({ contextRot: { tokensLeft: 7100 }, recommendations: [] });
});

test("each model's edit tools, shell habits, unchecked edits and idle turns are counted", async () => {
  const { runtime, get } = await insightApp();
  const [says, ends] = [{ type: "user_message" }, request(1, { toolsCalled: [] })];
  const [cat, lint] = [ok("bash", { command: "cat a" }), ok("bash", { command: "eslint ." })];
  const patches = [
    failed("apply_patch", "no match", "InvalidArguments"),
    failed("apply_patch", "no", "UserAborted"),
    ok("apply_patch"),
  ];
  const events = [
    ...[says, ok("read"), cat, ok("edit"), lint, ends],
    ...[says, lint, ...patches, ok("bash", { command: "grep a b" }), ends],
    ...[says, ends],
    says,
  ];
  await runtime.send([
    ...inSession("s", events, { model: "m" }),
    ...inSession("commands-not-sent", [ok("write"), ok("bash")], { model: "o", service: "quiet" }),
    ...inSession("t", [cat], { model: "n", service: "has-no-read-tool" }),
  ]);
  const { models }: Advice = await get("advice");
  expect(models).toMatchObject([
    {
      model: "m",
      editTools: [
        { tool: "edit", format: "search and replace", failureRate: { value: 0, of: 1 } },
        { tool: "apply_patch", format: "patch", failureRate: { value: 0.5, of: 2 } },
      ],
      shellCalls: 4,
      shellHabits: [{ instead: "read", calls: 1 }],
      uncheckedEdits: { value: 0.5, of: 2 },
      idleTurns: { value: 1 / 3, of: 3 },
    },
    { model: "o", uncheckedEdits: { value: null } },
    { model: "n", shellCalls: 1, shellHabits: [], idleTurns: { value: null } },
  ]);
});

test("switching model mid-conversation is charged its cache misses and errors", async () => {
  const { runtime, get } = await insightApp({ settings: { prices: { b: { input: 11, cachedInput: 1, output: 0 } } } });
  const warm = request(1e6, {}, { cachedInputTokens: 9e5 });
  await runtime.send([
    ...inSession(
      "switched",
      [request(1e6, { model: "a" }), request(1e6, {}, { cachedInputTokens: 0 }), failed("edit"), warm, ok("edit")],
      {
        model: "b",
      },
    ),
    ...inSession("steady", [request(1e6), ok("edit"), warm], { model: "b" }),
  ]);
  expect((await get("advice")).modelSwitches).toMatchObject([
    {
      model: "b",
      switches: 1,
      cacheHitRateAfter: 0,
      cacheHitRateOtherwise: 0.9,
      extraUsd: 9,
      failsAfter: { value: 0.5, of: 2 },
      failsOtherwise: { value: 0, of: 1 },
    },
  ]);
});

test("no advice rests on one session and its subagents, and what could not be checked is named", async () => {
  const { runtime, get } = await insightApp();
  const bad = times(12, () => [
    failed("rg", "No such tool available: rg", "InvalidArguments"),
    failed("apply_patch", "no match", "InvalidArguments"),
    ok("edit"),
    ok("read"),
    ok("bash", { command: "cat a" }),
  ]).flat();
  await runtime.send([
    ...inSession("a", bad, { model: "m" }),
    ...inSession("child", bad, { model: "m", parentSessionId: "a" }),
  ]);
  const alone: Advice = await get("advice");
  expect(alone.recommendations).toEqual([]);
  expect(alone.notChecked.map(({ check }) => check)).toEqual([
    "Rarely used tools",
    "Turns with no action",
    "Model switches",
  ]);
  await runtime.send(inSession("b", bad, { model: "m" }));
  const { recommendations }: Advice = await get("advice");
  expect(recommendations.slice(0, 4)).toMatchObject(
    ["unoffered_tool", "context_rot", "edit_tool", "shell_habit"].map((kind) => ({ kind, sessionIds: ["a", "b"] })),
  );
  expect(recommendations[2]?.saving).toContain("36 failed edits");
});

test("a large range is narrowed to its latest calls, and a small one is left whole", async () => {
  const { runtime } = await insightApp();
  await runtime.send(
    times(200, (n) => inSession(`s${n}`, [ok("grep"), request(1)], {}, START - (n + 1) * 60_000)).flat(),
  );
  for (const latest of [latestToolCalls, latestModelCalls]) {
    expect(await latest(runtime.store.db, ALL_TIME, 70)).toEqual({ ...ALL_TIME, from: START - 70 * 60_000 });
    expect(await latest(runtime.store.db, ALL_TIME, 200)).toEqual(ALL_TIME);
  }
});
