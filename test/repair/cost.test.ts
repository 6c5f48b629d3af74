import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { failed, inSession, ok, request, times } from "../insights/support.ts";
import { anAlert, START } from "../support/example-alert.ts";
import { gitHubStandIn } from "../support/github.ts";
import { outbound } from "../support/outbound.ts";

test("a group's cost is in the API and the brief, and ranks its repair above one that hits more sessions", async () => {
  const { runtime, get, post, pass } = await outbound({});
  const asks = (...toolsCalled: string[]) => request(100, { toolsCalled });
  const hidden = { tool: "edit", status: "ok", hiddenError: { class: "Timeout", message: "no answer" } };
  await runtime.send([
    ...times(8, (n) => inSession(`quick${n}`, [asks("grep"), failed("grep"), asks("grep"), ok("grep")])).flat(),
    ...inSession(
      "loop",
      times(9, () => failed("edit")),
    ),
    ...inSession("hidden", [asks("edit"), hidden, asks()]),
    ...inSession("stop", [failed("edit"), { type: "user_message", size: 9 }, ok("edit")]),
    ...inSession("parent", [asks("edit"), failed("edit"), asks("task")]),
    ...inSession("child", [request(700), ok("write")], { parentSessionId: "parent" }, START - HOUR_MS + 3000),
    ...inSession("parent", [{ ...ok("task"), id: "task" }], {}, START - HOUR_MS + 5000),
    ...inSession("running", [failed("edit")], {}, START - MINUTE_MS),
    { ...failed("edit"), time: iso(START - HOUR_MS) },
    ...inSession("blind", [failed("fetch")], { service: "errors-only" }),
  ]);
  const [edit, grep, blind] = (await get("costs")).costs;
  expect(edit).toMatchObject({
    followed: { failures: 14, sessions: 6, cases: 6 },
    outcomes: [
      { cases: 0, calls: { median: null, of: 0 } },
      { cases: 1, calls: { median: 2 }, durationMs: { median: 4000 }, tokens: { median: 800 } },
      { cases: 1, calls: { median: 8 }, tokens: { median: null, of: 0 } },
      { cases: 2, share: { value: 0.5, of: 4 }, tokens: { median: 100, of: 1 } },
    ],
    unknown: [{ reason: "no_session" }, { reason: "still_running" }],
    loops: { stuck: (await get("stuck-sessions")).stuckSessions.length, maxTries: 9 },
  });
  expect(blind.unknown).toEqual([{ reason: "no_successes", cases: 1 }]);
  expect((await get(`groups/${edit.groupId}`)).cost).toEqual(edit);
  const { markdown } = await get(`repairs/${edit.groupId}/brief`);
  expect(markdown).toContain("**Went round by another tool:** 1 of 4 known cases (1 by `task`). Median calls 2 (of 1)");
  expect(markdown).toContain("Not known in 1 case: the call has no session id.");

  for (const { groupId } of [grep, edit]) await post("repairs", { groupId });
  await pass();
  expect((await get("repairs")).repairs).toMatchObject([
    { tool: "edit", harm: { sessions: 6, cost: { outcomes: { gave_up: 2 }, unknown: 2 } } },
    { tool: "grep", harm: { sessions: 8, cost: { outcomes: { recovered: 8 } } } },
  ]);
});

/** 200 sessions of one call, over 100 minutes. Every `nth` is refused. */
function calls(tool: string, harnessVersion: string, model: string, nth: number, message: string, key = "path") {
  const start = START - (harnessVersion === "1.0" ? DAY_MS : 2 * HOUR_MS);
  return times(200, (n) => ({
    ...{ sessionId: `${tool}-${harnessVersion}-${model}-${n}`, time: iso(start + n * 30_000), harnessVersion, model },
    ...(n % nth === 1
      ? { ...failed(tool, message, "InvalidArguments"), arguments: { path: "a" } }
      : ok(tool, { [key]: "a" })),
  }));
}

test.each(["before", "after"])(
  "a renamed field gets one repair and one issue, with alerts %s it is found",
  async (when) => {
    const github = await gitHubStandIn(() => service.time.now);
    const service = await outbound({ repair: { github: github.settings, also: [{}] } });
    const { runtime, get, post, pass, raise, restart } = service;
    const [missing, habit] = ["The required parameter `file` is missing", "limit must be greater than zero"];
    await runtime.send([
      ...["edit", "read"].flatMap((tool) => [
        ...calls(tool, "1.0", "a", 1, ""),
        ...calls(tool, "1.1", "a", 4, missing, "file"),
      ]),
      // A model with a habit comes in with the release.
      ...[
        ...calls("grep", "1.0", "a", 50, habit),
        ...calls("grep", "1.1", "a", 50, habit),
        ...calls("grep", "1.1", "b", 3, habit),
      ],
    ]);
    const [group] = (await get("groups?tool=edit")).groups;
    const about = { tool: "edit", model: "a", errorClass: "InvalidArguments", groups: [group] };
    const alerts = [
      anAlert({ ...about, id: "release", kind: "release_regression", subject: "1.1" }),
      anAlert({ ...about, id: "rate", incidentId: when === "before" ? "release" : "rate" }),
    ];
    if (when === "before") {
      runtime.config.repair.schemaChanges = false;
      await raise(...alerts);
      await pass();
      runtime.config.repair.schemaChanges = true;
    }
    await pass();
    await raise(...alerts);
    await post("sweeps", {});
    await post("repairs", { groupId: group.id });
    restart();
    await pass(10 * MINUTE_MS);

    const repairs = (await get("repairs")).repairs.filter(({ tool }: { tool: string }) => tool !== "grep");
    const change = { version: "1.1", fields: [{ field: "file", fault: "missing" }], evidence: "refuses_what_passed" };
    expect(repairs).toMatchObject([{ tool: null, harm: { failures: 100 }, schemaChanges: [change, change] }]);
    expect(repairs[0].alertIds.sort()).toEqual(["rate", "release"]);
    expect(github.issues.filter(({ title }) => !title.startsWith("grep: limit"))).toHaveLength(1);
    expect((await get(`repairs/${group.id}/brief`)).markdown).toContain(
      "`edit` refuses arguments since harness `1.1`: `file` is missing",
    );
    expect(await get("invalid-arguments?tool=grep")).toMatchObject({
      fields: [{ field: "limit", fault: "bad_value", models: [{ model: "b" }, { model: "a" }] }],
      models: [{ model: "b", rate: { of: 200 } }, { model: "a" }],
      schemaChanges: [],
    });
  },
);
