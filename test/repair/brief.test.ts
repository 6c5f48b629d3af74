import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, iso } from "../../src/shared/time.ts";
import { editCalls, raiseBug } from "../support/bugs.ts";
import { anAlert } from "../support/example-alert.ts";
import { outbound } from "../support/outbound.ts";

test("a brief has all that it takes to reproduce the fault, and traffic verifies the fix with no tracker", async () => {
  const service = await outbound({});
  const { runtime, time, pass, get, post } = service;
  const lookedFirst = {
    ...editCalls(time.now).at(-1),
    id: "read",
    time: iso(time.now - 1500),
    tool: "read_file",
    status: "ok",
    error: undefined,
  };
  const commit = "9fceb02d0ae598e95dc970b74767f19372d61af8";
  const repository = "https://ci:hunter2@github.com/acme/harness.git";
  const deploy = (harnessVersion: string, agoMs: number, hash: string) => ({
    ...{ type: "deploy", time: iso(time.now - agoMs), harnessVersion },
    ...{ commit: hash, repository },
  });
  await runtime.send([
    ...editCalls(time.now - DAY_MS, { harnessVersion: "1.4.1", isFixed: true }),
    deploy("1.4.1", 2 * DAY_MS, "a1".repeat(20)),
    deploy("1.4.2", HOUR_MS, commit),
    deploy("2.0.0-docs", HOUR_MS / 6, "c3".repeat(20)),
    lookedFirst,
  ]);
  const id = await raiseBug(
    service,
    {},
    { deploy: { time: iso(time.now), harnessVersion: "2.0.0-docs" }, summary: "Harness 2.0.0-docs was deployed." },
  );
  await pass();
  const { markdown, brief } = await get(`repairs/${id}/brief`);
  for (const fact of [
    "`applyEdit at src/tools/edit.ts:88`",
    "since 2026-03-02 09:55 UTC",
    "60 of 300 calls (20.0%) in 60 sessions",
    "0 of 300 calls (0%) in the week before",
    "It lives in calls with `arguments.edits empty`.",
    "It came with harness `1.4.2`. It failed 60 of 60 calls (100%) of that kind, against 0 of 60 calls (0%) on `1.4.1`",
    `commit \`${commit}\`, [what it changed](https://github.com/acme/harness/compare/${"a1".repeat(20)}...${commit})`,
    '"path": "src/cart-299.ts"',
    "`arguments.edits is empty` in 60 of 60 failing calls, and 0 of 61 that succeeded",
    "on a harness version later than those that fail",
  ]) {
    expect(markdown).toContain(fact);
  }
  expect(markdown).not.toMatch(/2\.0\.0-docs|does not show that a release/);
  expect(JSON.stringify(await get("deploys"))).not.toContain("hunter2");
  expect(new Set(brief.samples.map(({ sessionId }: { sessionId: string }) => sessionId)).size).toBe(3);
  expect(brief.callsBefore.at(-1)).toMatchObject({ tool: "read_file" });
  expect((await get("repairs/edit_file/brief")).markdown).toBe(markdown);
  expect((await get("repairs/nothing/brief")).error).toContain("No repair, error group or alert");

  expect((await post(`repairs/${id}/close`, { as: "fixed" })).json()).toMatchObject({ state: "verifying" });
  await runtime.send(editCalls(time.now + HOUR_MS, { harnessVersion: "1.4.3", isFixed: true }));
  await pass(HOUR_MS);
  expect((await get(`repairs/${id}`)).verification).toMatchObject({
    calls: 60,
    failures: 0,
    expected: 60,
    verifiedAt: iso(time.now),
  });
});

test("the largest calls that intake keeps still fit in an issue", async () => {
  const { runtime, time, get } = await outbound({});
  const noise = "@x `` ".repeat(5000);
  const huge = editCalls(time.now, { every: 1, calls: 20 }).map((call, n) => ({
    ...call,
    sessionId: `${n % 3}${"é".repeat(200)}`,
    labels: Object.fromEntries(Array.from({ length: 60 }, (_, label) => [`label${label}`, noise.slice(0, 200)])),
    arguments: Object.fromEntries(Array.from({ length: 50 }, (_, key) => [`key${key}-${n}`, noise])),
    error: { type: "TypeError", message: `x is not a function ${noise}`, stack: noise },
  }));
  await runtime.send(huge);
  const { markdown } = await get(`repairs/${(await get("groups")).groups[0].id}/brief`);
  expect(markdown.length).toBeGreaterThan(30_000);
  expect(markdown.length).toBeLessThan(60_000);
});

test("a slow tool gets one task by policy however many models it alerts on, and the detector verifies the fix", async () => {
  const { runtime, time, raise, pass, get, post } = await outbound({
    repair: { also: [{ kind: "latency_rise" }], verification: { deployHours: 1 } },
  });
  const slow = anAlert({ kind: "latency_rise", tool: "edit_file", errorClass: null });
  await raise(slow);
  await pass();
  const sibling = { ...slow, id: "a1b", model: "model-b" };
  await raise(sibling);
  await pass();
  const { repairs } = await get("repairs");
  expect(repairs).toMatchObject([{ kind: "latency_rise", model: null, title: `${slow.title}, and elsewhere` }]);
  await post(`repairs/${repairs[0].id}/close`, { as: "fixed" });
  await raise(...[slow, sibling].map((alert) => ({ ...alert, resolvedAt: iso(time.now) })));
  await runtime.send(editCalls(time.now + 2 * HOUR_MS, { calls: 1000, isFixed: true }));
  await pass(2 * HOUR_MS);
  expect((await get("repairs")).repairs).toMatchObject([
    { verification: { summary: "Verified: no alert in 1,000 successful calls." } },
  ]);
  await raise(anAlert({ id: "a2", kind: "latency_rise", tool: "edit_file", model: null, errorClass: null }, time.now));
  await pass();
  expect((await get("repairs")).repairs).toMatchObject([{ state: "open" }]);
});
