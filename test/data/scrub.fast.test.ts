import fc from "fast-check";
import { expect, test } from "vitest";
import { Mentions, scrub } from "../../src/data/scrub.ts";
import { truncate } from "../../src/shared/format.ts";

const TRACES = ["user=alice", "alice", "seat=3", "3", "state=critical", "critical", "sess-1", "cannot open diary"];

test.each([
  ["a suspect", { dimension: "user", value: "alice" }, { dimension: "user", value: "[erased]" }],
  ["a map of labels", { labels: { seat: "3", os: "3" } }, { labels: { seat: "[erased]", os: "3" } }],
  ["a sentence", ["Mostly on user=alice, seat=3."], ["Mostly on user=[erased], seat=[erased]."]],
  ["what a person wrote", { reason: "alice is load testing" }, { reason: "[erased] is load testing" }],
  ["a list of sessions", { sessionIds: ["sess-1", "sess-12"] }, { sessionIds: ["[erased]", "sess-12"] }],
  ["a title in a title", { title: "New error: cannot open diary" }, { title: "New error: [erased]" }],
])("a trace goes from %s", (_, record, expected) => {
  expect(scrub(record, new Set(TRACES))).toEqual(expected);
});

test.each([
  ["other people's values", { summary: "On user=alice-b, user=malice, superuser=alice2, seat=3.5 and seat=31." }],
  ["a short value that stands there by chance", { summary: "3 of 40 calls failed", id: "3" }],
  ["a field that code relies on", { severity: "critical", state: "critical" }],
  ["another label with the same short value", { dimension: "shard", value: "3" }],
])("scrubbing spares %s", (_, record) => {
  expect(scrub(record, new Set(TRACES))).toEqual(record);
});

test("any label's value is found and taken out of an alert, also where it was cut short", () => {
  const property = fc.property(fc.string({ unit: "grapheme", minLength: 1, maxLength: 120, size: "max" }), (value) => {
    const alertOn = (shown: string) => ({
      summary: `Mostly on user=${truncate(shown, 80)}.`,
      suspects: [{ dimension: "user", value: shown }],
    });
    const mentions = new Mentions();
    mentions.add({ summary: alertOn(value).summary });
    expect(mentions.mayHold(`user=${value}`)).toBe(true);
    expect(scrub(alertOn(value), new Set([`user=${value}`]))).toEqual(alertOn("[erased]"));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
