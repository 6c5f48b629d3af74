import fc from "fast-check";
import { expect, test } from "vitest";
import { editRows, headsOf, sessionOf, withTimes } from "../../src/store/blocks.ts";
import { BlockWriter } from "../../src/store/encode-rows.ts";
import { instant, splitLines, text } from "../../src/store/tsv.ts";
import { TsvWriter } from "../../src/store/tsv-writer.ts";

const pieces = ["a", "\t", "\n", "\r", "\0", "\x01", "\\", "'", "é", "😀", "x".repeat(130), "\\N"];
const texts = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(""));
const times = fc.integer({ min: 0, max: Date.UTC(2100, 0) });

test("cells written as bytes are the cells written as text", () => {
  const numbers = fc.oneof(fc.nat(), fc.constantFrom(0, 9, 10, 2 ** 32 - 1, 2 ** 32, 1e12, 0.5), fc.double({ min: 0 }));
  const out = new TsvWriter();
  const property = fc.property(texts, fc.array(texts), numbers, times, (one, list, number, time) => {
    out.text(`${one}\ud800`);
    out.textArray(list);
    out.textMap({ [one]: one, b: "" });
    out.number(number);
    out.number(null);
    out.instant(time);
    out.endLine();
    const quoted = (value: string) => `'${text(value)}'`;
    const cells = [`${text(one)}\ufffd`, `[${list.map(quoted)}]`, `{${quoted(one)}:${quoted(one)},'b':''}`];
    expect(`${out.take()}`).toBe(`${[...cells, number, "\\N", instant(time)].join("\t")}\n`);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("reading, editing and dropping encoded rows gives what encoding the changed rows would", () => {
  function encode(rows) {
    const writer = new BlockWriter();
    for (const { name, time, body, eventIndex } of rows) {
      const names = { sessionId: name, id: `${name}1`, service: `${name}2`, environment: `${name}3` };
      const rest = { parentSessionId: name, userHash: "", model: "", harnessVersion: "", experiments: {}, labels: {} };
      const common = { ...names, ...rest, time, receivedAt: 0, certainty: 1, backfill: false, eventIndex };
      writer.add({ table: "other_events", common, type: "deploy", body });
    }
    return writer.take()[0];
  }
  const row = fc.record({ name: texts, time: times, body: texts, eventIndex: fc.nat(), isPicked: fc.boolean() });
  const property = fc.property(fc.array(row, { minLength: 1 }), (rows) => {
    rows[0].isPicked = true;
    const block = encode(rows);
    expect(splitLines(block.lines).map(sessionOf)).toEqual(rows.map(({ name }) => name));
    expect(headsOf(block)).toMatchObject(
      rows.map(({ name, time, eventIndex }) => ({ time, eventIndex, id: `${name}1`, environment: `${name}3` })),
    );
    const picked = [...rows.keys()].filter((place) => rows[place].isPicked);
    expect(editRows(block, picked, ({ get, set }) => set("body", get("body") + get("sessionId")))).toEqual(
      encode(rows.map((one) => (one.isPicked ? { ...one, body: one.body + one.name } : one))),
    );
    expect(withTimes(block, (place) => (rows[place].isPicked ? place : undefined))).toEqual(
      encode(picked.map((place) => ({ ...rows[place], time: place }))),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
