import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkRules } from "../../src/classify/check-rules.ts";
import { loadRules } from "../../src/classify/load-rules.ts";
import { errorClassNames } from "../../src/classify/settings.ts";
import { createFailureDescriber } from "../../src/intake/failure.ts";
import { createRedact } from "../../src/intake/redact.ts";
import { scratchFolder, testConfig } from "../support/runtime.ts";

function describer(settings = {}) {
  const config = testConfig(settings);
  const describeFailure = createFailureDescriber(config, createRedact(config), loadRules(config));
  return (error, tool = "tool") => describeFailure(tool, "", typeof error === "string" ? { message: error } : error);
}

function ruleFile(text: string) {
  const file = join(scratchFolder(), "rules.yaml");
  writeFileSync(file, text);
  return file;
}

const rule = (fields = {}) => ({
  name: "warming",
  class: "ProviderError",
  reason: "The index is a vendor's.",
  match: { message: "index is warming" },
  examples: "the index is warming up",
  ...fields,
});
const withRules = (...rules) => ({ rules: [ruleFile(JSON.stringify({ rules }, null, 1))] });

describe("the shipped rules", () => {
  const shipped = describer();

  test("each take their own examples", () => {
    expect(checkRules(loadRules(testConfig()), (example) => example)).toEqual([]);
  });

  test("repeat nothing without a bound, so that they take linear time", () => {
    const patterns = loadRules(testConfig()).flatMap(({ match, unless }) =>
      [...match, ...unless].flatMap((condition) => Object.values(condition).flat()),
    );
    const operators = (pattern) => pattern.replace(/\\./g, "x").replace(/\[[^\]]*\]/g, "x");
    expect(patterns.length).toBeGreaterThan(100);
    expect(patterns.filter((pattern) => /[*+]|,\}|\)\{\d+,\d\d+\}/.test(operators(pattern)))).toEqual([]);
  });

  test.each([
    ["Unknown", "TypeError: Cannot read properties of null (reading 'timeout')"],
    ["Unknown", { message: "'permission denied'", type: "KeyError" }],
    ["Unknown", "Error executing tool lookup: 'cancelled'"],
    ["Unknown", "AttributeError: 'Client' object has no attribute 'rate_limit'"],
    ["Unknown", "the flux capacitor is sad"],
    ["Unknown", "Indexer worker exited with code 1"],
    ["Unknown", 'Lost the value of "READ_TIMEOUT"'],
    ["Unknown", "Queue depth: 500"],
    ["Unknown", {}],
    ["Unknown", "A checkpoint store is required"],
    ["InvalidArguments", "A title is required"],
    ["UserAborted", { message: "no", type: "policy_violation" }],
    ["UnexpectedEnvironment", { code: "CHANNEL_IS_ARCHIVED" }],
    ["Unknown", { type: "unhandled_exception" }],
    ["Unknown", "Tab pool was drained"],
    ["UnexpectedEnvironment", "Tab 4 was discarded"],
    ["Unknown", "Batching is not supported"],
    ["InvalidArguments", "Nested globs are not supported"],
    ["ProviderError", "An error occurred (ThrottlingException) when calling the Query operation: no"],
    ["Unknown", "Session not found"],
    ["UnexpectedEnvironment", "Session 41 not found"],
    ["Unknown", "Cannot refresh the token: TypeError: Cannot read properties of null (reading 'expired')"],
    ["ProviderError", "Cannot refresh the token: 502 Bad Gateway"],
    [
      "UnexpectedEnvironment",
      "Exit code 1\nTypeError: total is not a function\n    at Object.<anonymous> (a.test.js:3:1)",
    ],
    ["UnexpectedEnvironment", "Exit code 22\ncurl: (22) The requested URL returned error: 503"],
    ["UnexpectedEnvironment", "Path does not exist: /srv/rate-limit/timeout.go"],
    ["UnexpectedEnvironment", "reading failed (os error 13)"],
    ["UnexpectedEnvironment", { message: "it went wrong", code: "ENOSPC" }],
    ["InvalidArguments", "String to replace not found in file.\nString: throw new TypeError('timed out')"],
    ["InvalidArguments", "3 INVALID_ARGUMENT: page size"],
    ["ProviderError", { message: "it went wrong", code: 502 }],
    ["ProviderError", 'Search for "permission denied fix" failed with status code 500'],
    [
      "Timeout",
      'Traceback (most recent call last):\n  File "/app/t.py", line 3, in get\n    x()\nhttpx.ConnectTimeout',
    ],
    ["UserAborted", { type: "asyncio.CancelledError" }],
  ])("give %s to %j", (errorClass, error) => {
    expect(shipped(error).errorClass).toBe(errorClass);
  });

  test.each([
    (text) => `<tool_use_error>${text}</tool_use_error>`,
    (text) => `\u001b[31mError: ${text}\u001b[0m\r\n`,
    (text) => `MCP error -32603: Error executing tool find: ${text}`,
    (text) => `Error calling tool (find): ${text}`,
    (text) => JSON.stringify({ message: "The tool execution failed", error: text }),
    (text) => JSON.stringify({ isError: true, content: [{ type: "text", text }] }),
    (text) => `Error invoking tool 'find' with kwargs {'q': 'timed out'} with error:\n ${text}`,
    (text) => `Error running tool: {'tool_name': 'find', 'error': '${text}'}`,
    (text) => `Error running tool (non-fatal): {'tool_name': 'find', 'error': "\\x1b[31m${text}\\x1b[0m"}`,
    (text) => `{'message': 'Error running tool (non-fatal)', 'data': {'tool_name': 'find', 'error': '${text}'}}`,
    (text) => text.replaceAll(" ", "\u00a0"),
  ])("see through wrapper %#", (wrap) => {
    for (const text of ["Too many requests", "No such tool: grpe", "rows.map is not a function"]) {
      const { errorClass, fingerprint } = shipped(text);
      expect(shipped(wrap(text))).toMatchObject({ errorClass, fingerprint });
    }
  });

  test("give any text a valid class and a title", () => {
    const classes = errorClassNames(testConfig());
    const anyText = fc.oneof(fc.string({ unit: "binary" }), fc.json());
    fc.assert(
      fc.property(anyText, anyText, (message, stack) => {
        const { errorClass, title } = shipped({ message, stack });
        return classes.includes(errorClass) && title.length > 0 && title.length <= 200;
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe("the order of authority", () => {
  test("a valid class from the harness wins, however it is spelled, and an invalid one is passed over", () => {
    const classify = describer(withRules(rule()));
    const message = "the index is warming up";
    expect(classify({ message, class: "user_aborted" })).toMatchObject({
      errorClass: "UserAborted",
      rule: "(harness)",
    });
    expect(classify({ message, class: "Oops" })).toMatchObject({ errorClass: "ProviderError", rule: "warming" });
  });

  test("a user's rule comes before the shipped ones, and may give a class of the user's own", () => {
    const own = rule({ class: "Warming", match: { tool: "search|find", summary: "timed out" } });
    const classify = describer({ ...withRules(own), expectedClasses: { Warming: "The index is not ready" } });
    expect(classify("timed out", "search").errorClass).toBe("Warming");
    expect(classify("timed out", "research").errorClass).toBe("Timeout");
  });

  test("a folder of rules is read in the order of its file names", () => {
    const folder = join(scratchFolder(), "rules");
    mkdirSync(folder);
    writeFileSync(join(folder, "b.yml"), JSON.stringify({ rules: [rule({ name: "second" })] }));
    writeFileSync(join(folder, "a.yaml"), JSON.stringify({ rules: [rule({ name: "first" })] }));
    writeFileSync(join(folder, "notes.txt"), "not: [yaml");
    expect(describer({ rules: folder })("the index is warming up").rule).toBe("first");
  });

  test("a user's pattern that would backtrack for ever runs to its end", () => {
    const classify = describer(withRules(rule({ match: { message: "^(a+)+$" } })));
    expect(classify(`${"a".repeat(3000)}!`).errorClass).toBe("Unknown");
    expect(classify("aaaa").errorClass).toBe("ProviderError");
  });
});

describe("a faulty rule file is refused with its line and cause", () => {
  test.each([
    [[rule({ class: "Flaky" })], /rules\.yaml:5: .*"Flaky" is no error class/],
    [[rule({ match: { message: "(open" } })], /rules\.yaml:7: .*missing closing \)/],
    [[rule({ match: { message: "a(?!b)" } })], /lookarounds and backreferences are not supported/],
    [[rule({ match: {} })], /names nothing to match on/],
    [[rule({ match: { mesage: "x" } })], /rules\.yaml:7: .*mesage/],
    [[rule({ examples: undefined })], /examples/],
    [[rule(), rule()], /is also named warming/],
  ])("%#", (rules, message) => {
    expect(() => loadRules(testConfig(withRules(...rules)))).toThrow(message);
  });
});

test("checking finds an example that misses, one that an earlier rule takes, and a counterexample that matches", () => {
  const rules = [
    rule({ counterexamples: "no index is warming" }),
    rule({ name: "late", examples: ["cold", "index is warming"] }),
  ];
  const faults = checkRules(loadRules(testConfig(withRules(...rules))), (example) => example);
  expect(faults.map(({ problem }) => problem)).toEqual([
    'the counterexample "no index is warming" matches',
    'the example "cold" does not match',
    expect.stringMatching(/^the example "index is warming" is taken first by warming/),
  ]);
});
