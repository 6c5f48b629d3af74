import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { IdentitySet } from "../../src/intake/files/identity-set.ts";
import { readFiles } from "../../src/intake/files/read-files.ts";
import { at, folderWith, gather, lines, NOW, readFolder, readOne } from "./support.ts";

const common = { type: "tool_call", sessionId: "s", tool: "grep" };
const EVENTS = [
  { ...common, id: "a", time: at(0), status: "ok", durationMs: 1.5, arguments: { path: "x" } },
  { ...common, id: "b", time: at(1), status: "error", error: { message: 'café, "no"\nanswer' } },
];
const CSV = [
  "id,time,sessionId,tool,status,durationMs,arguments,error",
  `a,${at(0)},s,grep,ok,1.5,"{""path"":""x""}",`,
  `b,${at(1)},s,grep,error,,,"café, ""no""\nanswer"`,
  "",
].join("\n");
const SPREADSHEET = [
  "\ufeffTool calls, March;;;",
  "",
  "ID;Timestamp;Session ID;Tool Name;Status;Duration (ms);arguments.path;Error message;",
  "a;1772445600000;s; grep ;OK;1,5;x;NULL;",
  ";;;;;;;;",
  'b;2026-03-02 11:00:01+01;s;grep;Error;\\N;;"café, ""no""\nanswer";',
].join("\r\n");

/** A Zstandard frame of one block that is stored as it is. */
function zstd(text: string) {
  const content = Buffer.from(text);
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x50, 0, 0, 0]);
  header.writeUIntLE((content.length << 3) | 1, 6, 3);
  return Buffer.concat([header, content]);
}

test.each([
  ["calls.jsonl", lines(EVENTS)],
  ["joined.jsonl", EVENTS.map((event) => `\ufeff${JSON.stringify(event)}\r\n\r\n`).join("")],
  ["array.json", JSON.stringify(EVENTS, null, 2)],
  ["wrapped.json", JSON.stringify({ count: 2, data: EVENTS }, null, 2)],
  ["pages.jsonl", lines(EVENTS.map((event) => ({ events: [event] })))],
  ["calls.jsonl.gz", gzipSync(lines(EVENTS))],
  ["calls.jsonl.zst", zstd(lines(EVENTS))],
  ["calls.csv", CSV],
  ["table-by-another-name.json", CSV],
  ["calls.tsv.gz", gzipSync(CSV.replace(/,(?! )/g, "\t"))],
  ["spreadsheet.csv", SPREADSHEET],
])("%s gives the clean events and no remark", async (name, content) => {
  const { events, rejected, warnings } = await readOne(content, { name });
  expect({ events, rejected, warnings }).toEqual({ events: EVENTS, rejected: [], warnings: [] });
});

test.each([
  ["line", lines(EVENTS).slice(0, -20), 2],
  ["entry", JSON.stringify(EVENTS).slice(0, -20), 1],
  ["row", CSV.slice(0, CSV.indexOf("grep,error") + 8), 3],
])("a cut-off last %s is left out with a warning", async (_, content, line) => {
  const { events, rejected, warnings } = await readOne(content);
  expect({ events, rejected }).toEqual({ events: [EVENTS[0]], rejected: [] });
  expect(warnings).toEqual([expect.stringMatching(`^file:${line}: .*cut off`)]);
});

test("a cut-off gzip file gives what it holds, with a warning", async () => {
  const { events, warnings } = await readOne(gzipSync(lines(EVENTS)).subarray(0, -6), { name: "a.jsonl.gz" });
  expect(events).toEqual(EVENTS);
  expect(warnings).toEqual([expect.stringContaining("the rest could not be read")]);
});

test("a table's faults name their lines, counting the title and line breaks inside cells", async () => {
  const rows = ["Export", "tool,status,error,note", 'a,error,"x\r\ny",', "b,maybe,,", "c,error,x,y,z", "d", "e,ok,,hi"];
  const { calls, rejected, warnings } = await readOne([...rows, 'f,error,"never closed', "g,ok,,"].join("\r\n"));
  expect(calls.map(({ tool }) => tool)).toEqual(["a", "e"]);
  expect(rejected).toEqual([
    "file:5: status: expected one of ok, error",
    expect.stringMatching(/^file:6: more cells than the header's 4/),
    "file:7: only 1 of the header's 4 cells",
    expect.stringMatching(/^file:9: a quote opens here/),
  ]);
  expect(warnings).toEqual(['file:8: ignored "note", which is not a known field']);
});

test("any text survives a table's cell", async () => {
  const messages = fc
    .sample(fc.string({ unit: fc.constantFrom('"', ",", "\n", "\r\n", "é", "😀", " ", "\\") }), {
      seed: 1,
      numRuns: 20_000,
    })
    .map((text) => `<${text}>`);
  const rows = messages.map((message) => `x,error,"${message.replaceAll('"', '""')}"\n`);
  const { calls } = await readOne(`tool,status,error\n${rows.join("")}`);
  expect(calls.map(({ error }) => error?.message)).toEqual(messages);
});

test("a file that cannot be read at all says why", async () => {
  await expect(readOne(Buffer.from(CSV, "utf16le"))).rejects.toThrow("not UTF-8 text");
  await expect(readOne(gzipSync(CSV))).rejects.toThrow("name in .gz");
  await expect(readOne(CSV, { name: "a.gz" })).rejects.toThrow(/Cannot read .*a\.gz: incorrect header/);
  await expect(readOne("name,result\ngrep,ok\n")).rejects.toThrow('a "tool" column');
  await expect(gather(readFiles([join(folderWith({}), "gone")], { now: NOW }))).rejects.toThrow("gone: no such file");
  expect((await readOne(Buffer.from(CSV, "latin1"))).warnings).toEqual([expect.stringContaining("not UTF-8")]);
});

test("a folder is walked, copies count once, and files of other kinds are skipped with one remark", async () => {
  const { events, duplicates, rejected, warnings } = await readFolder({
    "a.jsonl": lines([...EVENTS, { ...EVENTS[0], sessionId: "other" }]),
    "deep/down/b.csv": CSV,
    "package.json": '{"name": "shop"}',
    "prices.csv": "item,price\n",
    "notes.md": "# Notes",
    "node_modules/c.jsonl": lines([{ ...EVENTS[0], id: "c" }]),
  });
  expect([events.length, duplicates, rejected]).toEqual([3, 2, []]);
  expect(warnings).toEqual(["package.json:: skipped, with 1 more file: neither events nor a transcript"]);
});

test("events without ids are all kept, and get the same ids when their file is read again after it has grown", async () => {
  const event = { time: at(0), tool: "grep", status: "ok" };
  const ids = async (count: number) => (await readOne(lines(Array(count).fill(event)))).events.map(({ id }) => id);
  const three = await ids(3);
  expect(new Set(three).size).toBe(3);
  expect(await ids(2)).toEqual(three.slice(0, 2));
});

test("tasks with scores are eval results, and like rows are separate trials", async () => {
  const trial = { type: "eval_result", task: "1", passed: true };
  expect((await readOne("Task ID,passed\n1,TRUE\n1,TRUE\n")).events).toMatchObject([trial, trial]);
  expect((await readOne(lines([{ task: 1, passed: true }]))).events).toMatchObject([trial]);
});

test("the given model stands in only where the file names none", async () => {
  const { events } = await readOne(lines([EVENTS[0], { ...EVENTS[1], model: "own" }]), { model: "given" });
  expect(events.map(({ model }) => model)).toEqual(["given", "own"]);
});

test("the set of identities tells half a million similar ones apart, and forgets none as it grows", () => {
  const set = new IdentitySet();
  const countNew = () => Array.from({ length: 500_000 }, (_, n) => set.add(`s${n % 1000}`, `${Math.floor(n / 1000)}`));
  expect(countNew().filter(Boolean)).toHaveLength(500_000);
  expect(countNew().filter(Boolean)).toHaveLength(0);
});
