import { expect, test } from "vitest";
import { callsByHour, isWithdrawn, planComparison, rolloutsOf } from "../../src/detect/release/rollouts.ts";
import { HOUR_MS } from "../../src/shared/time.ts";

/** From each version's calls in each hour. */
function fleetOf(versions: Record<string, number[]>) {
  const hours = Object.entries(versions)
    .flatMap(([version, counts]) =>
      counts.flatMap((calls, hour) => {
        const start = hour * HOUR_MS;
        return calls > 0
          ? [{ version, start, calls, toolCalls: calls, firstAt: start, lastAt: start + 1, revision: "" }]
          : [];
      }),
    )
    .sort((a, b) => a.start - b.start);
  const rollouts = rolloutsOf(hours);
  const named = (version: string) => rollouts.find((one) => one.version === version) as (typeof rollouts)[0];
  const plan = (version: string, harmful: string[] = []) =>
    planComparison(named(version), rollouts, new Set(harmful), Number.POSITIVE_INFINITY);
  return { rollouts, named, plan };
}

test.each<[string, Record<string, number[]>, string[]]>([
  [
    "by their numbers",
    { "1.10.0": [9], "1.9.0": [0, 1], "v1.10.0-rc.1": [0, 0, 1] },
    ["1.9.0", "v1.10.0-rc.1", "1.10.0"],
  ],
  ["by when they came, without numbers", { fed: [5, 5], abc: [0, 900] }, ["fed", "abc"]],
  ["by their traffic, if they came together", { abc: [5, 5], fed: [900, 900] }, ["fed", "abc"]],
])("versions are ordered %s", (_, versions, order) => {
  expect(fleetOf(versions).rollouts.map(({ version }) => version)).toEqual(order);
});

test("of two canaries, the older is not compared with the newer, nor the newer with a harmful one", () => {
  const { plan } = fleetOf({ "1.0": [900, 800], "1.1": [0, 100], "1.2": [0, 100] });
  expect(plan("1.1").concurrent.versions).toEqual(["1.0"]);
  expect(plan("1.2").concurrent.versions).toEqual(["1.0", "1.1"]);
  expect(plan("1.2", ["1.1"]).concurrent.versions).toEqual(["1.0"]);
});

test("a harmful version that everyone runs is still the baseline", () => {
  const { plan } = fleetOf({ "1.0": [900, 1], "1.1": [0, 900], "1.2": [0, 100] });
  expect(plan("1.2", ["1.1"]).concurrent.versions).toContain("1.1");
});

test("the release before is the last that led, and not a straggler or a harmful one", () => {
  const { plan } = fleetOf({ "0.9": [5, 5, 5, 5], "1.0": [900, 900], "1.1": [0, 0, 900], "1.2": [0, 0, 0, 0, 900] });
  expect(plan("1.2").previous).toEqual({ versions: ["1.1"], hours: [2 * HOUR_MS] });
  expect(plan("1.2", ["1.1"]).previous?.versions).toEqual(["1.0"]);
});

test("a version that is rolled back to is not compared with the one that it replaces", () => {
  const { plan } = fleetOf({ "1.0": [900, 0, 0, 900], "1.1": [0, 900, 900, 100] });
  expect(plan("1.0")).toMatchObject({ concurrent: { versions: [] }, previous: undefined });
});

test("a developer's trial does not use up a rollout, and a busy rollout ends after a day", () => {
  const { named } = fleetOf({ "1.1": [20, ...Array(99).fill(0), ...Array(50).fill(10_000)] });
  expect(named("1.1").endsAt).toBe((101 + 24) * HOUR_MS);
});

test.each([
  ["others have its traffic", [900, 900, 1000], true],
  ["the night is quiet", [900, 900, 20], false],
])("a version with no calls when %s: withdrawn is %s", (_, others, expected) => {
  const { rollouts, named } = fleetOf({ "1.0": others, "1.1": [200, 200] });
  expect(isWithdrawn(named("1.1"), callsByHour(rollouts), 3 * HOUR_MS)).toBe(expected);
});
