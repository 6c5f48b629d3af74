import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { backupStream, checkBackup, restoreBackup } from "../../src/data/backup.ts";
import { inParameterBatches } from "../../src/store/batches.ts";
import { BlockWriter, COLUMNS } from "../../src/store/encode-rows.ts";
import { deleteEvents } from "../../src/store/erase.ts";
import { insertBlocks } from "../../src/store/insert-blocks.ts";
import { openDatabase } from "../../src/store/open-database.ts";
import { put } from "../../src/store/records.ts";
import { START, scratchFolder, storeConfig, testRuntime } from "../support/runtime.ts";

/** What means something to ClickHouse's lexer, its client, its formats or its parameters. */
const PIECES = [
  ...["-- ", "# ", "#!", "/*", "*/", "{ error x }", "{ serverError 60 }", "{ echoOn }", "{", "}", "{a:String}", "$t$"],
  ...[
    "'",
    '"',
    "`",
    "\\",
    "\\N",
    "\\x",
    "NULL",
    "ᴺᵁᴸᴸ",
    ";",
    "; SELECT throwIf(1);",
    " FORMAT JSON",
    "[",
    "]",
    ",",
    ":",
  ],
  ...[
    "\n",
    "\n\n",
    "\r",
    "\t",
    "\0",
    "\b",
    "\f",
    "\u001b",
    "\u2028",
    "\ufeff",
    "\ud83d",
    "😀",
    " ",
    "%",
    "&",
    "+",
    "?",
  ],
];
const piece = fc.oneof(
  { arbitrary: fc.constantFrom(...PIECES), weight: 5 },
  fc.string({ unit: "binary", maxLength: 3 }),
);
const hostile = fc.array(piece, { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(""));
const KNOWN = ["Exit code 1\n-- { error tests }", "failed: https://a.example/x {code: 3, error here }"];

const NOTE = { name: "note", schema: z.object({ id: z.string(), text: z.string() }), id: ({ id }) => id };
const FAILURE_TEXTS = COLUMNS.tool_calls.slice(
  COLUMNS.tool_calls.indexOf("errorClass"),
  COLUMNS.tool_calls.indexOf("hidden"),
);

function rowOf(text: string, n: number) {
  const names = { parentSessionId: text, userHash: text, service: text, environment: text, model: text };
  const maps = { experiments: { [text]: text }, labels: { a: text, [`${text}.`]: "" } };
  const times = { time: START + n, receivedAt: START, backfill: false, certainty: 1 };
  return {
    ...{ table: "tool_calls", tool: text, durationMs: null, resultSize: null, timeIsEnd: false, arrivalIndex: n },
    ...{ argumentShape: text, program: text, traits: [text, text] },
    common: { ...names, ...maps, ...times, sessionId: text, id: `${n}`, harnessVersion: text },
    failure: Object.fromEntries([...FAILURE_TEXTS, "toolState"].map((column) => [column, text])),
  };
}

const READ = `
  SELECT arrayDistinct([sessionId, service, tool, experiments.keys[1], experiments.values[1], labels['a'], traits[2],
    errorMessage, arguments])
  FROM tool_calls FINAL ORDER BY time`;

test("any text comes back as it went in: from rows, records, parameters and a restored backup", async () => {
  const { store, close } = await testRuntime();
  const { db, records } = store;
  const all: string[] = [];
  const property = fc.asyncProperty(fc.array(hostile, { minLength: 1, maxLength: 60, size: "max" }), async (texts) => {
    const whole = texts.map((text) => text.toWellFormed());
    const rows = texts.map((text, n) => rowOf(text, all.length + n));
    const notes = texts.map((text, n) => ({ id: `${all.length + n}${text.toWellFormed()}`, text }));
    all.push(...whole);
    const writer = new BlockWriter();
    for (const row of rows) writer.add(row);
    expect(await insertBlocks(db, writer.take())).toEqual([]);
    await records.saveAll(notes.map((note) => put(NOTE, note)));
    const found = await records.list(NOTE, { ids: notes.map(({ id }) => id) });
    expect(new Set(found)).toEqual(new Set(notes));

    const singles = texts.map((_, n) => `{${n === 0 ? "a" : `p${n}`}:String}`);
    const params = Object.fromEntries(texts.map((text, n) => [n === 0 ? "a" : `p${n}`, text]));
    const echoed = await db.tuples(`SELECT [${singles}], {texts:Array(String)}`, { ...params, texts });
    expect(echoed).toEqual([[whole, whole]]);
  });
  await fc.assert(property, { seed: 1, numRuns: 15, examples: [[KNOWN], [PIECES]], endOnFailure: true });
  expect(await db.tuples(READ)).toEqual(all.map((text) => [[text]]));

  const file = join(scratchFolder(), "backup.gz");
  await pipeline(backupStream(db, START), createWriteStream(file));
  const notes = await records.list(NOTE);
  // A mutation is written out as SQL, with its parameters filled in, and parsed again.
  await deleteEvents(db, { userHash: null, sessions: all });
  expect(await db.tuples(READ)).toEqual([]);
  await close();

  const folder = scratchFolder();
  const empty = await openDatabase(storeConfig(folder), folder, true);
  await restoreBackup(empty, file, await checkBackup(file)).finally(() => empty.close());
  const restored = (await testRuntime({ folder })).store;
  expect(await restored.db.tuples(READ)).toEqual(all.map((text) => [[text]]));
  expect(await restored.records.list(NOTE)).toEqual(notes);
});

test("bytes that are not rows, as a damaged backup or Kafka message may hold, are never run as SQL", async () => {
  const { db } = (await testRuntime()).store;
  const lines = Buffer.from("a\t1772445600.000\n\nDROP TABLE tool_calls;\n");
  await expect(db.insert("imported_events", ["identity", "receivedAt"], lines)).rejects.toThrow("Cannot parse");
  expect(await db.tuples("SELECT count() FROM tool_calls")).toEqual([[0]]);

  const long = Array.from({ length: 1000 }, (_, n) => `${n}${"'界".repeat(126)}`);
  const echoed = [];
  for (const texts of inParameterBatches(long)) echoed.push(await db.tuples("SELECT {texts:Array(String)}", { texts }));
  expect(echoed.flat(3)).toEqual(long);
});
