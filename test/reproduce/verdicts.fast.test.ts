import { describe, expect, test } from "vitest";
import { overallVerdict } from "../../src/repair/reproduce/runner.ts";
import { judgeResult } from "../../src/sdk/results/judge-result.ts";
import { errorIn } from "../../templates/error-in.mjs";
import { judge, reproduce } from "../../templates/run-call.mjs";
import { captured, MESSAGE } from "./support.ts";

const CRASH = `TypeError: ${MESSAGE}`;
const NO_FILE = "ENOENT: no such file or directory, open 'a.ts'";
const text = (text) => ({ content: [{ type: "text", text }] });
const failedWith = (message, type = "Error") => ({ error: { message, type } });

describe.each([
  ["the command", (result, call) => judgeResult({ tool: call.tool, result, arguments: call.arguments })],
  ["a written test", errorIn],
])("%s", (_, errorIn) => {
  const verdictOf = (outcome, fields = {}, accept = undefined) =>
    judge(captured(fields), outcome, { errorIn, accept }).verdict;

  test.each([
    ["is thrown", { thrown: CRASH }],
    ["is thrown under another type", { thrown: `InvalidArgumentsError: bad edit: ${MESSAGE}` }],
    ["is thrown in other words", { thrown: "Error: could not edit", caught: [CRASH] }],
    ["is returned bare", { result: MESSAGE }],
    ["is returned inside a success", { result: { ok: true, notes: [`skipped: ${MESSAGE}`] } }],
    ["is returned as JSON text", { result: text(JSON.stringify({ warning: MESSAGE.replaceAll("'", '"') })) }],
    ["is flagged by an MCP server", { result: { ...text(MESSAGE), isError: true } }],
    ["is caught, and answered with a success", { result: "Done.", caught: [CRASH] }],
    ["ends the process", { trouble: "Its process ended", caught: [CRASH] }],
  ])("is red when the fault %s", (_, outcome) => expect(verdictOf(outcome)).toBe("red"));

  test.each([
    "Error: could not edit",
    "❌ Error: could not edit",
    "RangeError: no edits",
    "Error executing tool edit_file: oops",
    "Tool edit_file failed: oops",
    "Failed to apply the edit: oops",
    "An unexpected error occurred",
    "<tool_use_error>oops</tool_use_error>",
    "[ERROR] oops",
    "Traceback (most recent call last):\n  File 'a.py'\nKeyError: 1",
    '{"error":"oops"}',
    { error: { message: "oops" } },
    { success: false },
    { ok: false, message: "oops" },
    { status: "error", message: "oops" },
    { result: "Error: oops" },
    text("Error: oops"),
  ])("is red when a success is the error %j", (result) => expect(verdictOf({ result })).toBe("red"));

  test.each([
    0,
    "",
    undefined,
    "No edits.",
    "a.ts:3: throw new Error('x')",
    "src/errors.ts:1: export class A {}",
    "error.ts:1: export class A {}",
    "Error handling: a guide",
    { ok: true, errors: [] },
    { error: null, edits: 0 },
    { exitCode: 0, output: "Error: a line of the log" },
    { ...text("Done."), isError: false },
  ])("is green on the result %j", (result) => expect(verdictOf({ result })).toBe("green"));

  test.each([
    ["a file is missing", { thrown: `Error: ${NO_FILE}` }],
    ["a missing file is swallowed", { result: `Error: ${NO_FILE}` }],
    ["another exception is swallowed", { result: "Error: could not edit", caught: ["Error: no workspace"] }],
    ["it crashes on something else", { thrown: "TypeError: Cannot read properties of undefined (reading 'cwd')" }],
    ["a server flags another error", { result: { ...text("no edits"), isError: true } }],
    ["a command fails", { result: { exitCode: 2, stderr: "oops" } }],
    ["it hangs", { trouble: "It gave no answer" }],
  ])("cannot tell when %s", (_, outcome) => expect(verdictOf(outcome)).toBe("cannot_tell"));

  test("knows a fault whose paths and numbers differ, and tells it from another HTTP status", () => {
    const lock = failedWith("Lock on /home/ann/app/a.ts held for 31 s by 4711");
    expect(verdictOf({ thrown: "Error: Lock on /tmp/x/a.ts held for 2 s by 9" }, lock)).toBe("red");
    const http = failedWith("Request failed with status code 500");
    expect(verdictOf({ thrown: "Error: Request failed with status code 500" }, http)).toBe("red");
    expect(verdictOf({ thrown: "Error: Request failed with status code 401" }, http)).toBe("cannot_tell");
  });

  test("takes no chance word, and no echo of the input, for the fault", () => {
    expect(verdictOf({ result: "0 failed" }, failedWith("failed"))).toBe("green");
    expect(verdictOf({ result: `Wrote ${MESSAGE}` }, { arguments: { text: MESSAGE } })).toBe("green");
    expect(verdictOf({ thrown: "Error: anything" }, failedWith("", ""))).toBe("cannot_tell");
  });

  test("lets a fix handle an exception that a library raises, but not answer nothing to it", () => {
    const [fault, caught] = [failedWith("Unexpected end of JSON input"), ["SyntaxError: Unexpected end of JSON input"]];
    expect(verdictOf({ result: "The file is empty.", caught }, fault)).toBe("green");
    expect(verdictOf({ result: null, caught }, fault)).toBe("red");
  });

  test("passes a refusal only when it is accepted", () => {
    const refusal = { thrown: "InvalidArgumentsError: edits is empty" };
    expect([verdictOf(refusal), verdictOf(refusal, {}, "is empty")]).toEqual(["cannot_tell", "green"]);
    expect(verdictOf({ thrown: CRASH }, {}, "is empty")).toBe("red");
  });

  test("can be red, and never green, with a fixture that was cut", () => {
    const cut = { toolState: { files: { "a.ts": "a\n[…]\nz" } } };
    expect([verdictOf({ thrown: CRASH }, cut), verdictOf({ result: 0 }, cut)]).toEqual(["red", "cannot_tell"]);
  });
});

test.each([
  [{ arguments: null }, "its arguments were not kept"],
  [{ arguments: { path: "a.ts", key: "[redacted]" } }, "arguments.key was redacted"],
  [{ tool: "bash", arguments: { command: "true" } }, "may run commands or code"],
])("%j is not run", async (fields, reason) => {
  expect(await reproduce(captured(fields), {})).toEqual({
    verdict: "cannot_tell",
    reason: expect.stringContaining(reason),
  });
});

test.each([
  [["green", "green"], "green"],
  [["green", "cannot_tell"], "cannot_tell"],
  [["cannot_tell", "red", "green"], "red"],
  [[], "cannot_tell"],
])("calls that are %j are %s together", (verdicts, expected) => {
  expect(overallVerdict(verdicts.map((verdict) => ({ verdict })))).toBe(expected);
});
