import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { readNumber } from "../../src/intake/tidy/numbers.ts";
import { readTime } from "../../src/intake/tidy/times.ts";
import { NOW } from "./support.ts";

const parse = (fields: object) => parseEvent({ tool: "grep", status: "ok", ...fields }, NOW);
const nested = (depth: number) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

test("an untidy event gives the same as the clean one, with no warning", () => {
  const clean = {
    type: "tool_call",
    id: "7",
    time: "2026-03-02T10:00:00.000Z",
    sessionId: "s1",
    tool: "grep",
    status: "error",
    durationMs: 30012,
    error: { message: "no answer", type: "TimeoutError" },
    labels: { os: "linux", cores: "8" },
  };
  const untidy = {
    Type: "Tool-Call",
    call_id: 7,
    timestamp: "1772445600",
    "Session ID": "s1",
    tool_name: " grep ",
    STATUS: "Failed",
    duration_ms: "30012",
    result_size: "n/a",
    model: null,
    user_id: "",
    error_message: "no answer",
    "error.type": "TimeoutError",
    labels: { cores: 8, gone: null },
    "labels.os": "linux",
  };
  expect(parseEvent(untidy, NOW)).toEqual({ event: clean });
  expect(parseEvent(clean, NOW)).toEqual({ event: clean });
});

test.each([
  [{ success: true }, { status: "ok" }],
  [{ success: "FALSE" }, { status: "error" }],
  [{ is_error: true }, { status: "error" }],
  [{ error: false }, { status: "ok" }],
  [{ error: "boom" }, { status: "error", error: { message: "boom" } }],
  [{ error: { name: "TypeError", message: "x" } }, { status: "error", error: { type: "TypeError", message: "x" } }],
])("%j tells the status of a call that states none", (fields, expected) => {
  expect(parse({ status: undefined, ...fields })).toEqual({ event: { type: "tool_call", tool: "grep", ...expected } });
});

test("tidying leaves alone what belongs to the harness: arguments, label names and raw requests", () => {
  const own = { file_path: null, Count: "3" };
  expect(parse({ status: "OK", arguments: own, labels: { Build_ID: "a" } }).event).toMatchObject({
    arguments: own,
    labels: { Build_ID: "a" },
  });
  const exchange = parseEvent({ type: "model_exchange", session_id: "s", api: "gemini", request: own }, NOW);
  expect(exchange.event).toMatchObject({ sessionId: "s", request: own });
});

test("other types of event are tidied too", () => {
  const { event } = parseEvent({ type: "model_call", usage: { input_tokens: "12,000" }, usage_output_tokens: 4 }, NOW);
  expect(event).toEqual({ type: "model_call", usage: { inputTokens: 12000, outputTokens: 4 } });
  expect(parseEvent({ type: "eval_result", task: 12, passed: "yes" }, NOW).event).toMatchObject({
    task: "12",
    passed: true,
  });
});

test("an unknown key is dropped with a warning that names it, and so is the loser of two spellings", () => {
  const { event, warnings } = parse({ sesionId: "s", session: "a", sessionId: "b", error: { errno: 2 }, stored: {} });
  expect(event?.sessionId).toBe("b");
  expect(warnings).toEqual([
    'ignored "sesionId", which is not a known field',
    'ignored "session", since sessionId is given too',
    'ignored "error.errno", which is not a known field',
  ]);
});

test.each([
  [{ tool: undefined, function: "grep" }, 'tool: missing (ignored "function"'],
  [{ status: "pending" }, "status: expected one of ok, error"],
  [{ type: "span" }, "type: expected one of tool_call, model_call"],
  [{ durationMs: "fast" }, "durationMs: expected a number"],
  [{ durationMs: "1,500" }, "1,500 could be 1500 or 1.500"],
  [{ durationMs: -1 }, "durationMs: "],
  [{ id: 2 ** 60 }, "id: expected text"],
  [{ time: "03/02/2026 10:00" }, "which is the day and which the month"],
  [{ time: "2026-02-30 10:00:00" }, "does not exist"],
  [{ time: "1.77245E+12" }, "rounded by a spreadsheet"],
  [{ time: 46083.4 }, "not a time in this century"],
  [{ time: "1999-12-31T23:59:59Z" }, "before the year 2000"],
  [{ time: "2026-03-04T00:00:01Z" }, "more than a day in the future"],
  [{ labels: { ...Array(65).fill("x") } }, "labels: more than 64 entries"],
  [{ error: { stack: Array(20_001).fill(0) } }, "error: more than 20,000 entries"],
  [{ arguments: nested(100) }, "nested more than 100 levels"],
  [{ arguments: nested(50_000), status: "OK" }, "nested more than 100 levels"],
])("refusal %# names the field and the cause", (fields, reason) => {
  expect(parse(fields).reason).toContain(reason);
});

test("what is just within the limits is taken", () => {
  expect(parse({ labels: { ...Array(64).fill("x") }, arguments: Array(20_001).fill(0) }).reason).toBeUndefined();
  expect(parse({ arguments: nested(99), time: "2026-03-04T00:00:00Z" }).reason).toBeUndefined();
});

test("a reason never repeats text that could be a secret", () => {
  for (const field of ["type", "time", "status", "durationMs", "labels"]) {
    expect(parse({ [field]: "hunter2" }).reason).toMatch(new RegExp(`^${field}: (?!.*hunter2)`));
  }
});

test("a time without a zone is read as UTC, and a warning says so", () => {
  expect(parse({ time: "2026-03-02 10:00" })).toMatchObject({
    event: { time: "2026-03-02T10:00:00.000Z" },
    warnings: ["time names no zone, and was read as UTC"],
  });
});

test("every spelling of a time gives the same instant", () => {
  const seconds = fc.integer({ min: Date.UTC(2000, 0, 2) / 1000, max: Date.UTC(2099, 0) / 1000 });
  const property = fc.property(seconds, (second) => {
    const iso = new Date(second * 1000).toISOString();
    const india = new Date((second + 19_800) * 1000).toISOString().slice(0, 19);
    const spellings = [
      second,
      `${second}000`,
      second * 1e6,
      `${second}000000000`,
      `${india}+0530`,
      `${india.replace("T", " ")},000000 +05:30`,
      `${iso.slice(0, 19).replace("T", " ").replaceAll("-", "/")} UTC`,
      new Date(iso).toUTCString(),
    ];
    for (const spelling of spellings) expect(readTime(spelling)).toEqual({ iso, hasZone: true });
  });
  fc.assert(property, { seed: 1 });
});

test("a number in any locale's form is read right, when it is whole or has two decimals", () => {
  const property = fc.property(fc.nat(1e9), fc.constantFrom("en", "de", "fr", "de-CH"), (hundredths, locale) => {
    const whole = Math.floor(hundredths / 100);
    expect(readNumber(whole.toLocaleString(locale), true)).toEqual({ number: whole });
    const text = (hundredths / 100).toLocaleString(locale, { minimumFractionDigits: 2 });
    expect(readNumber(text, false)).toEqual({ number: hundredths / 100 });
  });
  fc.assert(property, { seed: 1 });
});

test("no value makes it throw, and what it accepts is clean", () => {
  const keys = [
    "type",
    "time",
    "Status",
    "error",
    "error_code",
    "labels",
    "labels.a",
    "usage",
    "id",
    "ok",
    "__proto__",
  ];
  const fields = fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });
  const property = fc.property(fields, (given) => {
    const { event, reason } = parse(given);
    if (event) expect(parseEvent(event, NOW)).toEqual({ event });
    else expect(reason).not.toBe("");
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
