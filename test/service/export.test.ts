import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY_MS, iso } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { call } from "../support/calls.ts";
import { runCli, serve } from "../support/cli.ts";
import { START, scratchFolder } from "../support/runtime.ts";

const common = { time: iso(START), sessionId: "s2" };
const files = [{ name: "0123abcd", lines: [{ digest: "89abcdef" }] }];
const EVENTS = [
  call("ok", { userId: "u", durationMs: 12.5, arguments: { pattern: "not kept" }, labels: { os: "linux" } }),
  call("bug", {
    status: "error",
    arguments: { pattern: "a.*" },
    error: { type: "TypeError", message: "x is not a function" },
  }),
  call("next day", { time: iso(START + DAY_MS) }),
  ...simulateExchanges({
    sessionId: "s3",
    model: "gpt-5.5",
    times: [0, 1, 2].map((n) => START + n),
    damage: "dropped",
  }),
  { ...common, id: "1", type: "user_message", text: "not kept", satisfaction: 1 },
  { ...common, id: "2", type: "code_change", repository: "app", saltId: "0123abcd", files },
  { ...common, id: "3", type: "code_check", changeId: "2", afterSeconds: 3600, lines: 1, kept: 1 },
  { ...common, id: "4", type: "eval_result", task: "t", passed: true },
  { ...common, id: "5", type: "deploy", harnessVersion: "2", description: "new edit tool" },
];

test("an export holds every event, replays to the same findings, and no longer holds what was erased", async () => {
  const service = await serve();
  expect(await (await service.post(EVENTS)).json()).toMatchObject({ rejected: [] });
  const cli = (...args: string[]) => runCli([...args, "--url", service.url]);
  const file = join(scratchFolder(), "events.jsonl");
  await cli("export", file);
  const text = readFileSync(file, "utf8");
  expect(text).not.toContain("not kept");
  const exported = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(exported.find(({ id }) => id === "bug")).toMatchObject({ ...EVENTS[1], stored: { errorClass: "Unknown" } });

  const replayed = await runCli(["replay", file, "--json"]);
  expect(replayed.stderr).toBe("");
  const report = JSON.parse(replayed.stdout);
  expect(report.events).toEqual({ accepted: EVENTS.length, duplicates: 0, rejected: 0 });
  expect(report.reasoning).not.toEqual([]);
  for (const list of ["tools", "reasoning"]) await expect.poll(() => service.list(list)).toEqual(report[list]);

  expect(JSON.parse((await cli("export", "--from", "2026-03-03")).stdout).id).toBe("next day");
  expect((await cli("export", "--from", "yesterday")).stderr).toContain("expected an ISO time");
  expect((await cli("erase", "--user", "u")).stdout).toBe("Erased 3 events.\n");
  expect((await cli("export")).stdout).not.toContain('"s1"');
});
