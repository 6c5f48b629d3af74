import fc from "fast-check";
import { expect, test } from "vitest";
import { STEP_MINUTES } from "../../src/alerts/bands.ts";
import { ninesOf } from "../../src/shared/nines.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { levelOf } from "../../src/web/ui/nines.tsx";
import { rangeOf, stepsOf } from "../../src/web/view/range.ts";

const now = Date.parse("2026-03-02T10:07:30Z");
const live = { now, span: { from: now - 9 * DAY_MS, to: now }, isReplay: false };
const range = (search: string, present = {}) => rangeOf(new URLSearchParams(search), { ...live, ...present });

test("the last day is shown, unless it is empty or this is a replay", () => {
  expect(range("")).toMatchObject({ key: "24h", from: Date.parse("2026-03-01T10:00:00Z"), stepMs: HOUR_MS / 2 });
  expect(range("", { span: { from: now - 9 * DAY_MS, to: now - 2 * DAY_MS } }).key).toBe("all");
  expect(range("", { isReplay: true }).key).toBe("all");
  expect(range("range=1h", { isReplay: true })).toMatchObject({ key: "1h", stepMs: MINUTE_MS });
});

test("a range that makes no sense falls back to the usual one", () => {
  for (const search of [
    "range=soon",
    "from=x&to=y",
    "from=2026-03-02&to=2026-03-01",
    "from=0001-01-01",
    "from=2026-01-01&to=%2B275000-01-01",
  ]) {
    expect(range(search).key, search).toBe("24h");
  }
  expect(range("from=2026-03-02")).toMatchObject({ key: "custom", to: now });
});

test("all data holds every event, in few steps of a length that baselines come in", () => {
  const spans = fc.record({
    from: fc.integer({ min: now - 9000 * DAY_MS, max: now }),
    ms: fc.nat(),
    times: fc.nat(400),
  });
  const property = fc.property(spans, ({ from, ms, times }) => {
    const to = from + ms * times;
    const shown = range("range=all", { span: { from, to } });
    expect(shown.from <= from && to < shown.to).toBe(true);
    expect(stepsOf(shown).length).toBeLessThanOrEqual(66);
    expect(stepsOf(shown).length).toBeGreaterThan(1);
    if (shown.stepMs <= DAY_MS) expect(STEP_MINUTES).toContain(shown.stepMs / MINUTE_MS);
  });
  fc.assert(property, { seed: 7, examples: [[{ from: now, ms: 0, times: 0 }]] });
});

test.each([
  [0, 10, "neutral"],
  [0, 5000, "good"],
  [1, 99, "neutral"],
  [10, 20, "bad"],
  [5, 1000, "warn"],
  [20, 1000, "bad"],
  [1, 5000, "good"],
])("%i Unknown failures in %i calls are shown as %s", (failures, calls, level) => {
  expect(levelOf(ninesOf(failures, calls))).toBe(level);
});
