import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../src/classify/fingerprint.ts";
import { readError } from "../../src/classify/read-error.ts";
import { culpritOf } from "../../src/classify/stack.ts";

function print(error) {
  const given = typeof error === "string" ? { message: error } : error;
  const failure = {
    tool: "edit",
    message: "",
    type: "",
    code: "",
    stack: "",
    program: "",
    declaredClass: "",
    ...given,
  };
  return fingerprintOf(readError(failure), failure);
}

const NO_ID = "TypeError: Cannot read properties of undefined (reading 'id')";
const thrownIn = (frame) => ({
  message: NO_ID,
  stack: `${NO_ID}\n    at get (/app/node_modules/lib/get.js:1:1)\n    at ${frame}`,
});

test.each([
  ["paths", "Cannot open /home/a/x.ts for writing", "Cannot open C:\\work\\y.md for writing"],
  ["bare file names", "Cannot open notes.md", "Cannot open src/deep/main.rs"],
  ["ids", "Run 6f1c2a9e-0b1d-4c55-9d3e-aa01b2c3d4e5 was lost", "Run toolu_XkQzRtYuPaLmNbVc was lost"],
  ["numbers, units and plurals", "Read 1 line (900 bytes) in <1 s", "Read 20 lines (1.5 MB) in 300 ms"],
  ["addresses", "No route to 10.0.0.1:80", "No route to fe80::face:b00c"],
  ["host names", "No route to api.example.com", "No route to cache.prod.svc:6379"],
  ["countries and ports", "No route to mail.example.ch", "No route to node-12:80"],
  ["numbers that are no HTTP status", "Child exited with status 401", "Child exited with status 9"],
  ["users", "user ann does not exist", "user bob does not exist"],
  ["empty values", "Login failed; name= uid=0", "Login failed; name=ann uid=7"],
  ["times", "Lease ended at Mon Mar 2 10:00:00 2026", "Lease ended at 2026-11-30T23:59:59.120Z"],
  ["quoted values", 'No match for "let x"', "No match for 'return the total'"],
  ["names that the model made up", "Unknown skill: deploy", "Unknown skill: release-notes"],
  ["names of things that are missing", "Branch main not found", "Branch fix/cart not found"],
  ["channels and flags", "Posting to #ops is False", "Posting to #sales is True"],
  ["quoted constants", 'No match for "MAX_ROWS"', 'No match for "READ_TIMEOUT"'],
  [
    "lines that were looked for",
    "Cannot find these lines in a.go:\nfunc a() {",
    "Cannot find these lines in b.md:\n# Usage",
  ],
  ["lists of any length", "Could not lock 4", "Could not lock 7, 8, 9"],
  ["dumped objects", 'Bad frame {"a":[1,2]} from the pool', 'Bad frame {"kind":{"b":true}} from the pool'],
  ["advice", "No such column. Did you mean total?", "No such column."],
  ["minified names", "t.split is not a function", "Ze.split is not a function"],
  [
    "minified names in quotes",
    "null is not an object (evaluating 'p.split')",
    "null is not an object (evaluating 'Q.split')",
  ],
  ["ways to print a missing key", "KeyError: 'path'", "KeyError('path')"],
  ["words before a missing key", "could not load: KeyError: 'path'", "could not load: KeyError('path')"],
  ["generated parts within a name", "runner-xkqzp-build went away", "runner-b7x2m-build went away"],
  [
    "generated ends after an underscore",
    "sbx_kqhzmwpt and sbx_KqHzMw vanished",
    "sbx_a8k2m9x1 and sbx_a8k2m9 vanished",
  ],
  ["wrappers of a missing key", "KeyError: 'path'", "Error: KeyError('path')\n Please fix your mistakes."],
  ["ways to print a missing number", "KeyError: 3", "KeyError(3)"],
  ["ways to print an exception without words", "TimeoutError", "TimeoutError()"],
  ["ways to print an errno", "OSError: [Errno 28] No space left on device", "OSError(28, 'No space left on device')"],
  ["places for the type", "KeyError: 'path'", { message: "'path'", type: "KeyError" }],
  ["outputs of a command", "Exit code 1\n3 tests failed", "Exit code 1\nno such module"],
  [
    "lines, files and receivers",
    thrownIn("Editor.apply (/v1/edit.js:10:3)"),
    thrownIn("async apply (/v2/chunk-9f.js:99:1)"),
  ],
])("one error stays one across different %s", (_, first, second) => {
  expect(print(first).fingerprint).toBe(print(second).fingerprint);
});

test.each([
  ["tool", { message: "boom", tool: "read" }, { message: "boom", tool: "write" }],
  ["words, in a script with no spaces", "第3行解析失败", "第3行写入失败"],
  ["property", NO_ID, NO_ID.replace("'id'", "'name'")],
  ["field path", "Lost row.user.id", "Lost row.order.id"],
  ["missing key", "KeyError: 'path'", "KeyError: 'content'"],
  ["expression", "null is not an object (evaluating 'output.args')", "null is not an object (evaluating 'input.path')"],
  ["function", thrownIn("applyEdit (/app/a.js:1:1)"), thrownIn("formatDiff (/app/a.js:1:1)")],
  ["HTTP status", "Request failed with status code 404", "Request failed with status code 429"],
  ["code", { message: "request failed", code: "ETIMEDOUT" }, { message: "request failed", code: "ENOTFOUND" }],
  ["inner error", 'Save failed: {"message":"the disk is gone"}', 'Save failed: {"message":"rows is not iterable"}'],
  ["field", '[{"path":["query"],"message":"Required"}]', '[{"path":["limit"],"message":"Required"}]'],
  ["words after a dumped object", 'Frame {"a":1} was lost', 'Frame {"a":1} came twice'],
  ["message among pairs", 'level=error msg="sync failed" n=1', 'level=error msg="save failed" n=1'],
  ["missing part", "Tool result not found", "Tool grep not found"],
  ["program", { message: "Exit code 1", program: "git" }, { message: "Exit code 1", program: "pytest" }],
])("errors that differ in their %s stay apart", (_, first, second) => {
  expect(print(first).fingerprint).not.toBe(print(second).fingerprint);
});

test("a title reads as the error did, with what varies named", () => {
  expect(print("Error: no answer from https://a.example/x?q=1 after 30 s").title).toBe(
    "no answer from <url> after <n>",
  );
  expect(print("HTTP 404 from https://a.example/x").title).toBe("HTTP 404 from <url>");
  expect(print({ message: "gone after 3 tries", code: "404" }).title).toBe("gone after <n> tries (HTTP 404)");
  expect(print(thrownIn("applyEdit (/app/a.js:1:1)")).title).toBe(`${NO_ID} (in applyEdit)`);
  expect(print({ message: "Exit code 2\nusage", program: "grep" }).title).toBe("grep exited with code 2");
});

const TRACEBACK = 'Traceback (most recent call last):\n\n\n  File "/app/t.py", line 3, in load_rows\n    x()\n\n\n';

test.each([
  [`KeyError('total')${TRACEBACK}KeyError: 'total'`, "KeyError: 'total' (in load_rows)"],
  [`Halt(3, 'x')\n\n${TRACEBACK}shop.Halt: the till is shut`, "shop.Halt: the till is shut (in load_rows)"],
  [`ValueError('no rows')${TRACEBACK}`, "ValueError: no rows (in load_rows)"],
  [String.raw`Error running tool: {'tool_name': 'a', 'error': 'it\'s gone\nfor good'}`, "it's gone for good"],
  ["Error code: 400 - {'error': {'message': 'too long', 'param': None}}", "Error code: 400 - too long"],
])("Python's %j has the title %j", (message, title) => {
  expect(print({ message, type: "Exception", stack: "Exception: x\n" }).title).toBe(title);
});

// Stored groups depend on these. If one must change, raise FINGERPRINT_VERSION.
test("fingerprints are the same in every release of one version", () => {
  expect(
    [NO_ID, "Exit code 1", "Cannot open /a/b after 3 tries"].map((text) => print(text).fingerprint),
  ).toMatchInlineSnapshot(`
    [
      "v1-1effe14da977fdf4",
      "v1-9145ca7c5ee87bea",
      "v1-42bd85329dde69be",
    ]
  `);
});

test.each([
  [
    "Python",
    'Traceback (most recent call last):\n  File "/app/loop.py", line 9, in run_loop\n  File "/app/t.py", line 3, in load_rows\n  File "/usr/lib/python3.12/json/decoder.py", line 1, in decode\nValueError: x',
    "load_rows",
  ],
  [
    "Java",
    "java.lang.NullPointerException\n\tat java.util.Objects.requireNonNull(Objects.java:233)\n\tat com.acme.Tools.lambda$loadRows$0(Tools.java:41)",
    "loadRows",
  ],
  [
    "Go",
    "goroutine 1 [running]:\nruntime.gopanic({0x1})\n\t/usr/local/go/src/runtime/panic.go:770 +0x1\nmain.(*Tool).loadRows(0x0)\n\t/app/tool.go:12 +0x1d",
    "loadRows",
  ],
  [
    "Rust",
    "   0: core::option::unwrap_failed\n      at /rustc/abc/library/core/src/option.rs:20:5\n   1: agent::tools::load_rows::{{closure}}\n      at ./src/tools.rs:8:9",
    "load_rows",
  ],
  [
    "an installed harness",
    "Error\n    at parse (/g/node_modules/zod/a.js:1:1)\n    at loadRows (/g/node_modules/agent/a.js:1:1)",
    "loadRows",
  ],
  ["minified code", "Error\n    at Xq (/app/cli.js:1:1)\n    at t (/app/cli.js:1:9)", ""],
])("the innermost function of the harness's own code is found in %s", (_, stack, name) => {
  expect(culpritOf(stack)).toBe(name);
});

test("no choice of values splits a group", () => {
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  const path = fc.array(word, { minLength: 1, maxLength: 4 }).map((parts) => `/${parts.join("/")}`);
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }).map((at) => at.toISOString());
  const value = fc.oneof(
    path,
    date,
    fc.uuid(),
    fc.ipV4(),
    fc.nat(),
    fc.webUrl({ validSchemes: ["https"] }).filter((url) => !/['()]|[.,;:]$/.test(url)),
  );
  const sentence = (a, b) => `Lost track of ${a} while moving it to ${b} again`;
  const { fingerprint } = print(sentence(1, 2));
  fc.assert(
    fc.property(value, value, (a, b) => print(sentence(a, b)).fingerprint === fingerprint),
    { seed: 2, numRuns: 1000 },
  );
});
