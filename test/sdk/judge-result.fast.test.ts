import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { flaggedError, judgeResult } from "../../src/sdk/results/judge-result.ts";

const judge = (result, args?, tool = "tool", rules?) => judgeResult({ tool, result, arguments: args }, rules);
const mcp = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
const times = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");
const TRACEBACK = `Traceback (most recent call last):\n  File "tool.py", line 3, in run\n    row["id"]\nKeyError: 'id'`;

describe("a hidden failure", () => {
  test.each([
    "Error: no cart",
    "\n  ERROR: no cart",
    "❌ Error: no cart",
    "**Error:** no cart",
    "\u001b[31mError\u001b[0m: no cart",
    "[ERROR] no cart",
    "TypeError: Cannot read properties of undefined (reading 'id')",
    "requests.exceptions.ConnectionError: no route to host",
    "KeyError('id')",
    "Error [ERR_MODULE_NOT_FOUND]: no such package",
    "Error reading file: no such file",
    "Error while fetching https://a.example/x: 503",
    "Failed to fetch the page: timed out",
    "An unexpected error occurred.",
    "An error occurred while running the tool. Please try again. Error: no cart",
    "Error executing tool get_cart: no cart",
    "Tool 'get_cart' failed: no cart",
    "Tool 'get_cart' failed after 3 attempts with KeyError: 'id'. Please try again.",
    "Tool 'get_cart' timed out after 5000ms.",
    "MCP error -32602: Invalid arguments",
    "<tool_use_error>no cart</tool_use_error>",
    "Error: the search failed\nTimeoutError: no answer",
    `Error: no cart\n${times(60, (n) => `    at step${n} (cart.ts:${n}:1)`)}`,
    TRACEBACK,
    `${TRACEBACK}\n\nDuring handling of the above exception, another exception occurred:\n\n${TRACEBACK}`,
  ])("in text: %j", (text) => {
    for (const result of [
      text,
      mcp(text),
      mcp(text).content,
      { result: text },
      JSON.stringify(text),
      JSON.stringify(mcp(text)),
    ]) {
      expect(judge(result)).toEqual({ error: { message: text.trim() }, isFlagged: false });
    }
  });

  test.each([
    [{ error: "no cart" }, { message: "no cart" }],
    [
      { data: null, error: { message: "no cart", code: "E_CART" } },
      { message: "no cart", code: "E_CART" },
    ],
    [{ data: null, errors: [{ message: "no cart" }] }, { message: "no cart" }],
    [{ success: false, message: "no cart" }, { message: "no cart" }],
    [{ success: false, errors: ["no cart"] }, { message: "no cart" }],
    [{ success: false, output: "no cart" }, { message: "no cart" }],
    [{ success: false, error: "no cart", attempts: 3 }, { message: "no cart" }],
    [{ ok: false, error: "channel_not_found" }, { message: "channel_not_found" }],
    [{ error: true, message: "no cart" }, { message: "no cart" }],
    [{ status: "failed", error: "no cart" }, { message: "no cart" }],
    [
      { statusCode: 503, error: "Unavailable", message: "try later" },
      { message: "Unavailable: try later", code: 503 },
    ],
    [
      { jsonrpc: "2.0", id: 4, error: { code: -32603, message: "no cart" } },
      { message: "no cart", code: -32603 },
    ],
    [{ type: "error-text", value: "no cart" }, { message: "no cart" }],
    [
      { error: "no cart", stack: "at load (cart.ts:1:1)" },
      { message: "no cart", stack: "at load (cart.ts:1:1)" },
    ],
    [{ error: "no cart", results: [], query: "socks" }, { message: "no cart" }],
  ])("in JSON: %j", (result, error) => {
    for (const form of [result, JSON.stringify(result, null, 2), mcp(JSON.stringify(result))]) {
      expect(judge(form, { query: "socks" })).toEqual({ error, isFlagged: false });
    }
  });

  test("in a Python dict, and in an error that is returned in place of being thrown", () => {
    expect(judge(`{'success': False, 'error': "it's gone"}`)?.error.message).toBe("it's gone");
    expect(judge(new RangeError("no cart"))?.error).toMatchObject({ message: "no cart", type: "RangeError" });
    expect(judge({ error: new RangeError("no cart") })?.error).toMatchObject({
      message: "no cart",
      type: "RangeError",
    });
  });

  test.each([
    ["read_file", { path: "logs/app.log" }, "Error: ENOENT: no such file or directory, open 'logs/app.log'"],
    ["read_file", { path: "src/app.ts" }, "Error: Cannot read properties of undefined (reading 'lines')"],
    ["read_file", { path: "notes.md" }, "Error: Cannot read properties of undefined (reading 'lines')"],
    ["write_file", { path: "notes.txt", content: "hello" }, "Error: disk full"],
    ["shell", { command: "npm test" }, "Error: spawn EAGAIN"],
    ["shell", { command: "cat a | wc" }, "Error executing tool shell: the pool is closed"],
    ["shell", { command: "cat a | wc" }, '{"error": "the pool is closed", "success": false}'],
    ["editor", { command: "view", path: "a.py" }, TRACEBACK],
    ["grep", { pattern: "cart(" }, "Error: unclosed group in cart("],
  ])("in a call of %s with %j", (tool, args, result) => {
    expect(judge(result, args, tool)).toBeDefined();
  });
});

test("a flag or an exit code is the result's own report, however long the output", () => {
  const flagged = (message) => ({ error: { message }, isFlagged: true });
  expect(judge({ isError: true, ...mcp("no", "cart") })).toEqual(flagged("no\ncart"));
  expect(judge({ exitCode: 2, stdout: "", stderr: "no rule" })).toEqual(flagged("Exit code 2\nno rule"));
  const output = fc.string({ unit: fc.constantFrom("a", "\\", '"', "\n", "\u0001", "é"), minLength: 1, maxLength: 7 });
  const property = fc.property(output, fc.nat(20), (unit, shift) => {
    const stdout = "x".repeat(shift) + unit.repeat(20_000);
    for (const result of [
      { stdout, exit_code: 1 },
      { exit_code: 1, stdout, stderr: stdout },
    ]) {
      expect(judge(JSON.stringify(result))?.isFlagged).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

describe("no failure", () => {
  test.each([
    "",
    "Errors: 0",
    "Error handling: a guide for Go",
    "Error Boundaries – React",
    "Error rate: 0.2% over the last hour",
    "error_log = /var/log/php.log",
    "ErrorBoundary.tsx\nErrorPage.tsx",
    "ERROR.md\nREADME.md",
    "Exceptions: how to raise your own",
    "Failed: 0, Passed: 42",
    "Failed to find a simpler form, so the expression is unchanged.",
    "No errors found.",
    "src/pay.ts:40:  // Error: card declined",
    "     1\tError: connection reset",
    "2026-03-02T10:00:00Z ERROR: connection reset",
    "Error: connection reset\nError: connection reset\nrecovered",
    "ERROR: disk is full\nINFO: cleaned up",
    "[ERROR] 2026-03-02 10:00:01 disk is full",
    "[ERROR] disk is full\n[ERROR] disk is still full",
    "Error: disk is full\n2026-03-02 10:00:01 cleaned up",
    "TypeError: x is not a function - Stack Overflow\nhttps://stackoverflow.example/q/1\nYou are calling…",
    'TypeError: "x" is not a function\n\n## Message\n\nThe exception occurs when…\n\n## What went wrong?\n\nA typo.',
    `Error: listen EADDRINUSE\n${times(30, (n) => `Answer ${n}: stop the other process.`)}`,
    "The tool failed: that is what the user reported yesterday. The cause is a stale lock.\n\n## Findings\n- one\n\n## Next\n- two",
  ])("in text: %j", (text) => {
    for (const result of [text, mcp(text), { output: text }]) expect(judge(result)).toBeUndefined();
  });

  test.each(
    [
      { error: null, data: 1 },
      { error: "none" },
      { error: 0.02 },
      { error: {} },
      { error: { code: 0, message: "success" } },
      { error: "stale cache was used", data: { price: 4 } },
      { errors: [{ message: "Missing semicolon", line: 3 }], warnings: [] },
      { data: { user: 1 }, errors: [{ message: "one field failed" }] },
      { status: "error" },
      { ok: false },
      { status: "failed", message: "The build failed" },
      { id: 7, status: "error", error: "out of memory" },
      { jobId: "j1", success: false, error: "out of memory" },
      { name: "nightly", status: "error", message: "out of memory" },
      { success: false, passed: 40, failed: 2 },
      { valid: false, error: "the address has no @" },
      { level: "error", message: "disk is full" },
      { type: "error", message: "Uncaught TypeError", line: 3, source: "app.js" },
      { status: 404, body: "Not Found", headers: { server: "nginx" } },
      { container: "web", exitCode: 137 },
      { exitCode: 0, stdout: "Error: expected, as the test shows" },
      { path: "last.txt", content: "Error: connection reset" },
      { error: "Something went wrong", retry: "Try again", save: "Save", cancel: "Cancel" },
      [{ error: "row 1 is invalid" }],
      mcp("Error: connection reset", "Recovered at 10:02"),
    ].map((result) => [result]),
  )("in JSON: %j", (result) => {
    for (const form of [result, JSON.stringify(result)]) expect(judge(form, { id: 7 })).toBeUndefined();
  });

  test.each([
    ["read_file", { path: "/var/log/app.log" }, "Error: connection reset"],
    ["read_file", { file_path: "crash.txt" }, TRACEBACK],
    ["read_file", '{"path": "fixtures/404.json"}', '{"error": "not found"}'],
    ["read_file", { path: "run.json" }, '{"exit_code": 1, "stdout": ""}'],
    ["get_logs", { service: "api" }, "Error: connection reset"],
    ["shell", { command: "tail -1 app.log" }, "Error: connection reset"],
    ["shell", { command: ["bash", "-lc", "make 2>&1 || true"] }, "Error: no rule"],
    ["shell", { command: "curl -s localhost/health" }, '{"error": "starting"}'],
    ["shell", { command: "python job.py" }, TRACEBACK],
    ["grep", { pattern: "^Error" }, "Error: connection reset"],
    ["web_search", { query: "node TypeError fetch" }, "TypeError: fetch failed in Node 20"],
    ["translate", { text: "Error: no cart" }, "Error: no cart"],
  ])("in what %s was asked for with %j", (tool, args, result) => {
    expect(judge(result, args, tool)).toBeUndefined();
  });
});

describe("users' rules", () => {
  const rules = {
    shapes: [
      { tool: "crm_*", matches: "Sorry, *" },
      { field: "meta.healthy", matches: false, messageField: "meta.why" },
    ],
    ignoreTools: ["logs_*"],
  };

  test("add shapes, also inside wrappers, and keep no more of an object than its message", () => {
    expect(judge(mcp("Sorry, the CRM is away"), {}, "crm_find", rules)?.error).toEqual({
      message: "Sorry, the CRM is away",
    });
    expect(judge("Sorry, no match", {}, "search", rules)).toBeUndefined();
    const result = { meta: { healthy: false, why: "stale" }, rows: ["private"] };
    expect(judge(JSON.stringify(result), {}, "search", rules)?.error).toEqual({ message: "stale" });
    expect(judge({ meta: { healthy: false } }, {}, "search", rules)?.error).toEqual({ message: "meta.healthy: false" });
    expect(judge({ meta: { healthy: true } }, {}, "search", rules)).toBeUndefined();
  });

  test("turn it off for a tool", () => {
    expect(judge("Error: no cart", {}, "logs_tail", rules)).toBeUndefined();
    expect(judge("Error: no cart", {}, "cart", rules)).toBeDefined();
  });
});

test("no value makes it throw, a value and its JSON get the same verdict, and a message is bounded", () => {
  const key = fc.constantFrom(
    "error",
    "errors",
    "message",
    "content",
    "text",
    "type",
    "success",
    "status",
    "data",
    "exitCode",
  );
  const leaf = fc.constantFrom(
    "Error: x",
    "error",
    "text",
    "",
    `Error: ${"x".repeat(900)}`,
    false,
    true,
    null,
    0,
    1,
    500,
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(fc.dictionary(key, value, { maxKeys: 3 }), fc.anything(), (result, anything) => {
    judge(anything, anything);
    expect(judge(JSON.stringify(result))).toEqual(judge(result));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
  const circular = { result: {} };
  circular.result = circular;
  expect(judge(circular)).toBeUndefined();
  expect(judge(`Error: ${"x".repeat(1e6)}`)?.error.message?.length).toBeLessThan(17_000);
});

test("a source with no status of its own is read whole, so an exit code between two long outputs counts", () => {
  const output = "compiling\n".repeat(5000);
  const result = (code) => JSON.stringify({ stdout: output, exit_code: code, output });
  expect(flaggedError({ tool: "terminal", result: result(2) })?.message).toMatch(/^Exit code 2\n/);
  expect(flaggedError({ tool: "terminal", result: result(0) })).toBeUndefined();
});
