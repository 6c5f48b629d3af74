import fc from "fast-check";
import { expect, test } from "vitest";
import { splitJson } from "../../src/intake/json/split-json.ts";
import { parseBody } from "../intake/support.ts";
import { lines, NOW } from "./support.ts";

const call = (id: string) => ({ type: "tool_call", id, tool: "grep", status: "ok" });
const [a, b] = [call("a"), call("b")];
const parse = (text: string) => parseBody(Buffer.from(text), NOW);

test.each([
  ["JSON Lines", lines([a, b])],
  ["a byte-order mark, CRLF and blank lines", `\ufeff${lines([a, b]).replaceAll("\n", "\r\n\r\n")}`],
  ["lines that end in commas", lines([a, b]).replaceAll("\n", ",\n")],
  ["an array", JSON.stringify([a, b])],
  ["an indented array", JSON.stringify([a, b], null, 2)],
  ["an array on each line", lines([[a], [b]])],
  ["objects as jq prints them", [a, b].map((event) => JSON.stringify(event, null, 2)).join("\n")],
])("a body may be %s", (_, text) => {
  expect(parse(text)).toEqual({ events: [a, b], rejected: [], warnings: [] });
});

test("a bad line is refused with its number and cause, and the others are kept", () => {
  const { events, rejected } = parse(`{"tool": oops, "key": "hunter2"}\n\n${lines([a, 7, { tool: "x" }, b])}{"id":`);
  expect(events).toEqual([a, b]);
  expect(rejected).toEqual([
    { line: 1, reason: expect.stringMatching(/^not valid JSON: (?!.*hunter2)/) },
    { line: 4, reason: "expected a JSON object" },
    { line: 5, reason: "status: missing" },
    { line: 7, reason: expect.stringMatching(/^not valid JSON/) },
  ]);
});

test("lines that curl -d has run together are refused with the remedy", () => {
  expect(parse(lines([a, b]).replaceAll("\n", "")).rejected[0].reason).toContain("--data-binary");
});

test("in an array a fault is told by its place, also one of syntax, and spoils no other entry", () => {
  const { events, rejected } = parse(`[${JSON.stringify(a)}, {"tool": oops}, null, "x,]", ${JSON.stringify(b)}, {"id"`);
  expect(events).toEqual([a, b]);
  expect(rejected.map(({ line }) => line)).toEqual([2, 3, 4, 6]);
});

test("each warning is given once, at its first line", () => {
  const { warnings } = parse(lines([a, { ...a, note: 1 }, { ...b, note: 2 }]));
  expect(warnings).toEqual([{ line: 2, reason: 'ignored "note", which is not a known field' }]);
});

test("Python's NaN is an absent value, except inside text", () => {
  const { events } = parse('{"tool":"is \\"NaN\\"","status":"ok","durationMs":NaN,"resultSize":-Infinity}');
  expect(events).toEqual([{ type: "tool_call", tool: 'is "NaN"', status: "ok" }]);
});

test("bodies past a limit are refused with the limit", () => {
  expect(parse(lines([a]).repeat(100_000)).events).toHaveLength(100_000);
  expect(() => parse(lines([a]).repeat(100_001))).toThrow(expect.objectContaining({ statusCode: 413 }));
  expect(parse(`{"arguments":${"[".repeat(5e5)}`).rejected).toEqual([
    { line: 1, reason: "nested more than 100 levels deep" },
  ]);
  const many = "0,".repeat(1e6);
  for (const args of [`[${many}0]`, `"[${many}0]"`]) {
    expect(parse(`{"request":${args}}`).rejected[0].reason).toBe("more than 1,000,000 brackets and commas");
  }
  expect(parse(lines([{ ...a, result: many }])).events).toHaveLength(1);
  expect(() => parseBody(Buffer.from(lines([a]), "utf16le"), NOW)).toThrow("not UTF-8");
});

test("a call whose result or arguments are too much to parse counts without them, and its sender is told", () => {
  const rows = Array(1e6 + 1).fill(0);
  const leftOut = (line, field) => ({ line, reason: expect.stringContaining(`${field}: left out`) });
  const labels = { note: '","result":[' };
  const { events, rejected, warnings } = parse(
    lines([
      { result: rows, ...a, labels, arguments: { result: 1 } },
      { ...b, resultSize: 7, result: rows, arguments: JSON.stringify({ rows }) },
    ]),
  );
  expect(rejected).toEqual([]);
  expect(events).toMatchObject([
    { ...a, labels, arguments: { result: 1 }, resultSize: JSON.stringify(rows).length },
    { ...b, resultSize: 7 },
  ]);
  expect([events[0].result, events[1].result, events[1].arguments].filter(Boolean)).toEqual([]);
  expect(warnings).toEqual([leftOut(1, "result"), leftOut(2, "arguments")]);
});

test("JSON gives the same records however it is laid out and wherever its pieces end", () => {
  const records = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), { minLength: 1, maxLength: 5 });
  const layouts = fc.constantFrom<(values: object[]) => string>(
    lines,
    (values) => JSON.stringify(values),
    (values) => JSON.stringify(values, null, "\t"),
    (values) => values.map((value) => JSON.stringify(value, null, 1)).join(""),
  );
  const property = fc.property(records, layouts, fc.integer({ min: 1, max: 40 }), (given, layOut, size) => {
    const values = [{ first: 1 }, ...given];
    const [text, found] = [layOut(values), [] as unknown[]];
    const fail = (reason: string) => expect.fail(reason);
    const splitter = splitJson(text, { record: (value) => found.push(value), fault: fail, cutOff: fail });
    for (let start = 0; start < text.length; start += size) splitter.push(text.slice(start, start + size));
    splitter.end();
    expect(JSON.stringify(found)).toBe(JSON.stringify(values));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
