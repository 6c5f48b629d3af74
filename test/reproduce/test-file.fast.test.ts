import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reproductionMarkdown, withTest } from "../../src/repair/reproduce/markdown.ts";
import { isUnedited, testFileOf, withDigest } from "../../src/repair/reproduce/test-file.ts";
import { captured } from "./support.ts";

// Each would set `ran` if it were taken for code.
const PIECES = [
  ...['"', "'", "`", "```", "\\", "\n", "\r", "\u2028", "*/", "//", "\0", "\ud800", "\u202e", "\u200b", "$&", "$1"],
  ...["$" + "{ran=1}", ";ran=1;", '"+(ran=1)+"', '\n"__proto__":', "\nexport ", "\nimport a;\n", "@claude", "<!--"],
];
const hostile = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary" })))
  .map((all) => all.join(""));
const key = fc.oneof(hostile, fc.constantFrom("__proto__", "constructor"));
const objectOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 3 }).map(Object.fromEntries);
const call = fc.record({
  tool: hostile,
  arguments: objectOf(fc.oneof(hostile, objectOf(hostile))),
  toolState: fc.record({ files: objectOf(hostile) }),
  failedWith: hostile,
  faultPhrases: fc.array(hostile, { maxLength: 2 }),
  gaps: fc.array(hostile, { maxLength: 1 }),
  stateGaps: fc.constant([]),
});
const RUNS = { seed: 15, numRuns: 60 };

test("whatever was captured is data in the written test, exact, and changes no line of its code", () => {
  const split = (file) => /^(.*?)(const root = .*?\n\];\n)(.*)$/s.exec(file).slice(1);
  const [head, , code] = split(testFileOf([captured()], { root: "." }));
  fc.assert(
    fc.property(call, hostile, hostile, (call, module, root) => {
      const [before, data, after] = split(Buffer.from(testFileOf([call], { root, module })).toString());
      expect([before, after]).toEqual([head, code]);
      const context = { path: { resolve: (_, path) => path }, ran: 0 };
      const script = `${data.replace("import.meta.dirname", "0")} JSON.stringify([root, settings, calls])`;
      expect(runInNewContext(script, context)).toBe(JSON.stringify([root, { module }, [call]]));
      expect(context.ran).toBe(0);
    }),
    RUNS,
  );
});

test("a brief carries the test unchanged, and nothing in it can mention, hide or leave its fence", () => {
  fc.assert(
    fc.property(call, (call) => {
      const markdown = reproductionMarkdown("id", { calls: [call] }, {});
      const file = testFileOf([call], { root: ".", module: "", timeoutMs: 30_000 });
      expect(markdown.endsWith(`\n\`\`\`js\n${file}\`\`\``)).toBe(true);
      expect(markdown.match(/^```/gm)).toHaveLength(4);
      expect(file).not.toMatch(/@|<!--|```|\p{Cf}/u);
    }),
    RUNS,
  );
});

test("a written test is known for ours until someone edits it", () => {
  const written = withDigest(testFileOf([captured()], { root: "." }));
  expect([written, written.replace("a.ts", "b.ts"), "", "let a;\n"].map(isUnedited)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test("a test that would not fit in an issue is left out, never cut", () => {
  const brief = "x".repeat(60_000);
  expect(withTest(brief, { calls: [captured()] })).toBe(
    `${brief}\n\nThe test is too long to show here. \`--write\` saves it.`,
  );
});

test.each([
  [{}, "toolnines reproduce 'a b' --module FILE --url https://nines.example --write"],
  [{ tool: "bash" }, "refused without `--allow-shell`"],
  [
    { arguments: { key: "[redacted]" } },
    "It cannot tell until you put values into the test: `arguments.key was redacted`",
  ],
  [{ arguments: null }, "The arguments were not kept"],
])("the brief says how to run %j", (fields, words) => {
  expect(reproductionMarkdown("a b", { calls: [captured(fields)] }, { publicUrl: "https://nines.example" })).toContain(
    words,
  );
});
