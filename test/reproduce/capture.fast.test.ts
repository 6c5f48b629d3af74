import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { settingsSchema } from "../../src/config/config.ts";
import { createCallReader } from "../../src/intake/call-details.ts";
import { createRedact } from "../../src/intake/redact.ts";
import { argumentGaps, gapsIn } from "../../src/repair/reproduce/gaps.ts";
import { isShellLike, outsidePaths } from "../../src/repair/reproduce/hazards.ts";
import { argumentsJson } from "../../src/sdk/arguments.ts";
import { callsOf, failure } from "./support.ts";

const SECRET = `ghp_${"x7Kq".repeat(9)}`;

function readerFor(settings = {}) {
  const config = settingsSchema.parse(settings);
  const read = createCallReader(config, createRedact(config), []);
  return (fields) => read({ type: "tool_call", tool: "edit_file", status: "error", ...fields });
}
const read = readerFor();
const stored = (input) => JSON.parse(read({ arguments: JSON.parse(argumentsJson(input)) }).argumentValues);

test.each([
  [{ text: "x ".repeat(600) }, "arguments.text was cut"],
  [{ text: "x ".repeat(100_000) }, "arguments.text was cut"],
  [{ lines: Array(51).fill(1) }, "arguments.lines[50] was cut"],
  [Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`f${n}`, n])), "arguments was cut"],
  [{ a: [[[[[[1]]]]]] }, "arguments.a[0][0][0][0][0] was cut"],
  [{ ["long ".repeat(20)]: 1 }, "arguments was cut"],
  [{ text: `use ${SECRET}` }, "arguments.text was redacted"],
  [{ to: ["ann@example.com"] }, "arguments.to[0] was redacted"],
  [{ [SECRET]: 1 }, "a name in arguments was redacted"],
  ['{"path":"a.ts","te', "its arguments were cut"],
])("what intake changed is a gap: %#", (input, gap) => {
  expect(argumentGaps(failure({ arguments: stored(input) }))).toEqual([gap]);
});

test("arguments with no gap are exactly those that were sent", () => {
  const leaf = fc.oneof(fc.jsonValue(), fc.constantFrom(SECRET, "ann@example.com", "ab ".repeat(400)));
  const key = fc.oneof(fc.string(), fc.constantFrom("password", "args", "name", "value"));
  fc.assert(
    fc.property(fc.dictionary(key, fc.oneof(leaf, fc.array(leaf, { maxLength: 3 })), { maxKeys: 4 }), (input) => {
      const kept = stored(input);
      return gapsIn(kept, "").length > 0 || isDeepStrictEqual(kept, JSON.parse(JSON.stringify(input)));
    }),
    { seed: 15, numRuns: 300 },
  );
});

test("the calls that can tell the most are taken, each once", () => {
  const [none, cut, whole] = [null, { text: "a\n[…]\nz" }, { text: "a" }].map((input) => failure({ arguments: input }));
  const withState = failure({ toolState: { files: { "a.ts": "a" } } });
  expect(callsOf([none, cut, whole, whole])).toMatchObject([{ arguments: whole.arguments, gaps: [] }]);
  expect(callsOf([whole, withState])).toMatchObject([{ toolState: withState.toolState }]);
  expect(callsOf([none, cut])).toMatchObject([{ gaps: ["arguments.text was cut"] }]);
  expect(callsOf([])).toEqual([]);
});

test("a pattern that was added after the call was stored makes a gap, in the state too", () => {
  const call = failure({ arguments: { order: "ORD-1234" }, toolState: { files: { "a.txt": "ORD-1234" } } });
  expect(callsOf([call], ["ORD-\\d+"])).toMatchObject([
    { gaps: ["arguments.order was redacted"], stateGaps: ["toolState.files.a.txt was redacted"] },
  ]);
});

test("attached state is redacted and bounded, and otherwise exact", () => {
  const stateOf = (toolState) => JSON.parse(read({ toolState }).toolState);
  const exact = { files: { "src/auth/token.ts": "a\r\n\tb\r\n" }, values: { eol: "\r\n", size: 7 } };
  expect(stateOf(exact)).toEqual(exact);
  expect(stateOf({ files: { "a.ts": `use ${SECRET}`, "api/.env.local": "A=b" }, values: { password: "x" } })).toEqual({
    files: { "a.ts": "use [redacted]", "api/.env.local": "[redacted]" },
    values: { password: "[redacted]" },
  });
  const many = stateOf({
    files: Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`f${n}`, "a ".repeat(9000)])),
  });
  expect(JSON.stringify(many).length).toBeLessThan(13_000);
  expect(many.files["…"]).toBe("+12 more");
});

test("attached state is kept only where the values of arguments are", () => {
  const toolState = { values: { eol: "\n" } };
  expect(read({ toolState, status: "ok", result: "Error: oops" }).toolState).not.toBe("");
  expect(read({ toolState, status: "ok" }).toolState).toBe("");
  expect(readerFor({ captureArguments: "shape" })({ toolState }).toolState).toBe("");
});

test.each([
  ["Bash", {}, true],
  ["mcp__box__runCode", {}, true],
  ["python", "print(1)", true],
  ["do", { command: "date" }, true],
  ["batch", { steps: [{ argv: ["date"] }] }, true],
  ["notebook", { code: "print(1)" }, true],
  ["str_replace_editor", { command: "view", path: "a.ts" }, false],
  ["weather", { code: "US" }, false],
  ["search", { text: "sh -c date" }, false],
  ["push_branch", {}, false],
])("%s %j may run commands: %s", (tool, input, expected) => expect(isShellLike(tool, input)).toBe(expected));

test("paths that leave the scratch folder are named, unless their file is attached", () => {
  const input = { path: "/app/a.ts", files: ["../b.ts", "c..ts", "/app/d.ts"], text: "/* a */" };
  expect(outsidePaths(input, ["/app/d.ts"])).toEqual(["/app/a.ts", "../b.ts"]);
});
