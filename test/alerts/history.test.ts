import { expect, test, vi } from "vitest";
import { MinuteHistory } from "../../src/alerts/minute-history.ts";
import { MinuteRunner } from "../../src/alerts/minute-runner.ts";
import { detectionSettingsOf } from "../../src/alerts/settings.ts";
import { testRuntime } from "../support/runtime.ts";
import { at, burst } from "./fleet.ts";

const bugAt = (hours: number, tool: string) => burst({ hours, tool, sessions: 30, failing: 1 });

test("detectors that went ahead of a file find the same, also when its last lines are its earliest", async () => {
  const runtime = await testRuntime({ now: at(24) });
  const finish = (history = new MinuteHistory(runtime)) => history.finish(at(9), () => undefined);
  const [inOrder, overtaken] = [new MinuteHistory(runtime), new MinuteHistory(runtime)];
  await runtime.intake.accept(bugAt(1, "grep"));
  await inOrder.goAhead(at(5));
  await overtaken.goAhead(at(5));

  await runtime.intake.accept(bugAt(6, "shell"));
  const early = await finish(inOrder);
  expect(early).toEqual(await finish());

  await runtime.intake.accept(bugAt(2, "edit"));
  const late = await finish(overtaken);
  expect(late).toEqual(await finish());
  expect([early, late].map((all) => all.filter(({ kind }) => kind === "unknown_error_rate").length)).toEqual([2, 3]);
});

test("a thread of their own changes nothing for the detectors, and past the limit on series bugs still alert", async () => {
  const runtime = await testRuntime({ now: at(24), settings: { detection: { maxSeries: 2 } } });
  await runtime.intake.accept(["a", "b", "c"].flatMap((tool, n) => bugAt(1 + n, tool)));
  const warn = vi.spyOn(runtime.log, "warn");
  const options = { settings: detectionSettingsOf(runtime.config), keepsCheckpoints: true };
  async function run(hasOwnThread: boolean) {
    const runner = new MinuteRunner(runtime, { ...options, hasOwnThread }, at(0));
    const ended = [];
    for await (const batch of runner.settleUpTo(at(5))) ended.push(...batch);
    const result = { ended, open: await runner.openAt(at(5)), checkpoint: runner.checkpoint };
    await runner.close();
    if (hasOwnThread) await expect(runner.listHabits()).rejects.toThrow("thread");
    return result;
  }
  const here = await run(false);
  expect(await run(true)).toEqual(here);
  expect(here.checkpoint).toMatchObject({ calls: 90, series: 2 });
  expect(here.open.filter(({ kind }) => kind === "unknown_error_rate").map(({ tool }) => tool)).toEqual([
    "a",
    "b",
    "c",
  ]);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining("raise detection.maxSeries"));
});
