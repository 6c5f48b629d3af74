import { expect, test, vi } from "vitest";
import { mapInSteps, runInTurns } from "../../src/shared/in-turns.ts";

test("other work gets its turn in a long computation, and a short one is not paused", async () => {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  async function run(stepMs: number) {
    let hasOtherRun = false;
    setImmediate(() => {
      hasOtherRun = true;
    });
    const step = () => {
      now += stepMs;
      return hasOtherRun;
    };
    return runInTurns(mapInSteps([1, 2, 3], step));
  }
  expect(await run(6)).toEqual([false, false, true]);
  expect(await run(1)).toEqual([false, false, false]);
});
