import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { rankModels } from "../../src/insights/arguments/faults.ts";
import { fieldsAtFault } from "../../src/insights/arguments/fields.ts";
import { cameWithRelease } from "../../src/insights/arguments/jump.ts";
import { findCandidates } from "../../src/insights/arguments/schema-changes.ts";
import { fieldsNowRefused, passedBefore } from "../../src/insights/arguments/shapes.ts";
import { DAY_MS } from "../../src/shared/time.ts";
import type { VersionTotals } from "../../src/store/insights/invalid-arguments.ts";

const blamed = (message: string, shape: unknown = {}, rule = "schema-violation") =>
  fieldsAtFault({ rule, message, shape })
    .map(({ field, fault }) => `${field} ${fault}`)
    .sort();

describe("the fields at fault", () => {
  test.each([
    [
      "The required parameter `new` is missing\nAn unexpected parameter `nw` was provided",
      "new missing",
      "nw unexpected",
    ],
    ["The parameter `offset` type is expected as `number` but provided as `string`", "offset wrong_type"],
    ["params must have required property 'path'", "path missing"],
    ["data/edits/0/line must be integer", "edits[].line wrong_type"],
    ["'city' is a required property", "city missing"],
    ["Additional properties are not allowed ('town' was unexpected)", "town unexpected"],
    ["failed to parse function arguments: missing field `cmd` at line 1", "cmd missing"],
    ["unknown field `cwd`, expected one of `cmd`, `workdir`", "cwd unexpected"],
    ["run() got an unexpected keyword argument 'dir'", "dir unexpected"],
    ["run() missing 1 required positional argument: 'path'", "path missing"],
    ["Missing required parameter: file_path", "file_path missing"],
    ["1 validation error for Pay\namount\n  Field required [type=missing, input_value={}]", "amount missing"],
    ['[{"type":"int_parsing","loc":["rows",0,"n"],"msg":"Input should be a valid integer"}]', "rows[].n wrong_type"],
    ["limit must be greater than zero", "limit bad_value"],
    ["Invalid arguments"],
    ["Each item must be an object"],
  ])("%s", (message, ...expected) => {
    expect(blamed(message)).toEqual(expected);
  });

  test("in zod's own reports", () => {
    const schema = z.strictObject({
      path: z.string(),
      edits: z.array(z.object({ line: z.number() })),
      n: z.int().min(1),
    });
    const { error } = schema.safeParse({ file: "a", edits: [{ line: "1" }], n: 0 });
    const expected = ["edits[].line wrong_type", "file unexpected", "n bad_value", "path missing"];
    expect(blamed(`Invalid input for tool edit: ${error?.message}`)).toEqual(expected);
    expect(blamed(z.prettifyError(error as z.ZodError))).toEqual(expected);
  });

  test("a plain word is no field, and neither is a name in the model's own text", () => {
    expect(blamed("No such path on this command", { path: "string(1)", command: "string(1)" })).toEqual([]);
    expect(blamed("Cannot go past end_line", { end_line: "number" })).toEqual(["end_line bad_value"]);
    const echo = "String to replace not found: missing field `x`";
    expect(blamed(echo, { old_string: "string(9)" }, "edit-text-not-found")).toEqual(["old_string no_match"]);
  });

  test("any text gives a few short names", () => {
    const piece = fc.constantFrom("missing field ", "`", "'", "a", "{", '"path":[', "]", "\n", "  ", "→ at ", "0", ".");
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 200 }), (pieces) => {
        const found = fieldsAtFault({ rule: "", message: pieces.join(""), shape: null });
        expect(found.length).toBeLessThanOrEqual(8);
        for (const { field } of found) expect(field).toMatch(/^.{1,400}$/);
      }),
      { seed: 1 },
    );
  });
});

const where = { service: "s", environment: "e", tool: "edit" };

test("models rank by their rate, and neither the busiest, a loop nor two calls lead", () => {
  const row = (model: string, failures: number, sessions: number, toolCalls: number) => ({
    ...{ ...where, model, failures, sessions, toolCalls, lastFailureAt: 0 },
  });
  const rows = [
    row("busy", 900, 800, 90_000),
    row("loop", 300, 1, 1000),
    row("few", 1, 1, 4),
    row("bad", 200, 150, 1000),
  ];
  expect(rankModels(rows)[0]).toMatchObject({ model: "bad", rate: { value: 0.2, of: 1000 } });
});

describe("a jump", () => {
  const on = (
    version: string,
    model: string,
    toolCalls: number,
    hits: Record<string, number>,
    more = {},
  ): VersionTotals => {
    const first = Number(version) * DAY_MS;
    return { ...where, version, model, toolCalls, hits, failures: hits, first, last: first + DAY_MS, ...more };
  };
  const usual = on("1.0", "a", 10_000, { habit: 500 });
  const jumped = on("2.0", "a", 1000, { habit: 50, renamed: 100 });

  test.each<[string, VersionTotals[], string[]]>([
    ["a new fault beside a habit", [jumped], ["2.0 renamed"]],
    ["a steady habit", [on("2.0", "a", 10_000, { habit: 540 })], []],
    ["a habit that wanders", [on("2.0", "a", 100_000, { habit: 9000 })], []],
    ["a reworded message", [on("2.0", "a", 10_000, { reworded: 510 })], []],
    ["a worse model's share", [on("1.0", "b", 100, { other: 30 }), on("2.0", "b", 9000, { other: 2800 })], []],
    ["a new model", [on("2.0", "b", 9000, { other: 2800 }), on("2.0", "a", 1000, { habit: 50 })], []],
    ["one loop", [on("2.0", "a", 1000, { habit: 50, loop: 1 }, { failures: { habit: 50, loop: 400 } })], []],
    ["the version after it", [jumped, on("3.0", "a", 1000, { habit: 50, renamed: 100 })], ["2.0 renamed"]],
    ["an old client", [on("0.5", "a", 1000, { old: 200 }, { first: 3 * DAY_MS, last: 4 * DAY_MS })], []],
    [
      "one model of two",
      [on("1.0", "b", 9000, { habit: 90 }), on("2.0", "b", 9000, { habit: 20 }), jumped],
      ["2.0 renamed"],
    ],
  ])("%s", (_, rows, expected) => {
    const found = findCandidates([usual, ...rows], 0);
    expect(found.map(({ version, groupIds }) => `${version} ${groupIds}`)).toEqual(expected);
  });

  /** Hits in each step of 100 calls; a dot is a step without calls. */
  const steps = (hits: string, isRelease: boolean) =>
    [...hits].flatMap((n, start) =>
      n === "." ? [] : { start, model: "a", isRelease, toolCalls: 100, hits: Number(n) },
    );

  test.each([
    ["at the release", "000000......", "......888888", true],
    ["on a canary", "000000000000", "......888888", true],
    ["on both versions at once", "000000008888", "......008888", false],
    ["just before the release", "000088......", "......888888", false],
    ["long after the release", "000.........", "...000000888", false],
    ["after the release, and ever since", "000.....................", "...000888888888888888888", false],
  ])("%s", (_, older, release, expected) => {
    const all = [...steps(older, false), ...steps(release, true)].sort((a, b) => a.start - b.start);
    expect(cameWithRelease(all)).toBe(expected);
  });
});

test("shapes show what passed before and is refused now", () => {
  const many = (shape: object) => Array.from({ length: 20 }, () => shape);
  const [old, renamed] = [many({ path: "string(3)", n: "number" }), many({ file: "string(3)", n: "number" })];
  const shapes = { failing: old, passingBefore: old, passingNow: renamed };
  expect(fieldsNowRefused(shapes)).toEqual([
    { field: "path", fault: "unexpected" },
    { field: "file", fault: "missing" },
  ]);
  expect(passedBefore(shapes, { field: "file", fault: "missing" })).toBe(true);
  expect(passedBefore({ ...shapes, passingBefore: renamed }, { field: "file", fault: "missing" })).toBe(false);
});
