import fc from "fast-check";
import { expect, test } from "vitest";
import { cutBody, wholeBody } from "../../src/intake/body/pieces.ts";
import { readPiece } from "../../src/intake/body/read-piece.ts";
import { joinReadings } from "../../src/intake/body/remarks.ts";
import { draftPieces } from "../../src/intake/draft/draft-pieces.ts";
import { NameLimits } from "../../src/intake/name-limits.ts";
import { drafterSetup } from "../../src/intake/open-intake.ts";
import { createTasks } from "../../src/intake/threads/tasks.ts";
import { WorkerFailure } from "../../src/intake/threads/worker-pool.ts";
import { START, testConfig } from "../support/runtime.ts";
import { rowsOf } from "./support.ts";

function read(pieces, maxRecords?: number) {
  const [events, readings] = [[], []];
  for (const piece of pieces) {
    for (let skip = 0, isDone = false; !isDone; ) {
      const reading = readPiece(piece, { skip, maxRecords }, START, (event, index) => events.push([index, event]));
      readings.push(reading);
      [skip, isDone] = [skip + reading.lines.length, reading.isDone];
    }
  }
  const { lines, rejected, warnings } = joinReadings(readings);
  return { events, lines, rejected, warnings };
}

test("a body gives the same events, lines and faults wherever it is cut and however it is sliced", () => {
  const good = [
    '{"tool":"é😀","status":"ok"}',
    '{"tool":"a\\"]","status":"ok","note":1}',
    '{\n"tool":"b",\n"error":"x"\n}',
  ];
  const junk = ["\n", "\r\n", ",", " ", "[", "]", "{", "}", '"', "7", "null", "\ufeff", "\\"];
  const bytes = fc.oneof(
    { arbitrary: fc.constantFrom(...good.flatMap((text) => [`${text}\n`, `${text},`])).map(Buffer.from), weight: 6 },
    { arbitrary: fc.constantFrom(...junk).map(Buffer.from), weight: 6 },
    { arbitrary: fc.constant(Buffer.from([0xe9])), weight: 1 },
  );
  const body = fc.tuple(fc.constantFrom("", "["), fc.array(bytes, { maxLength: 30, size: "max" }));
  const sizes = [fc.integer({ min: 1, max: 80 }), fc.integer({ min: 1, max: 4 })] as const;
  const property = fc.property(body, ...sizes, ([start, parts], pieceLength, maxRecords) => {
    const whole = Buffer.concat([Buffer.from(start), ...parts]);
    expect(read(cutBody(whole, pieceLength), maxRecords)).toEqual(read([wholeBody(whole)]));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

/** Drafts calls of these tools, on a worker that fails whenever `fails` says so of the tools that it was given. */
async function draft(tools: string[], fails: (given: string[]) => boolean) {
  const config = testConfig();
  const tasks = createTasks(drafterSetup(config, "key"));
  const run = async (_name, job) => {
    const result = tasks.draft(job);
    if (fails(rowsOf(result.draft.blocks).map(({ tool }) => tool))) throw new WorkerFailure("it ended");
    return result;
  };
  const body = Buffer.from(tools.map((tool) => JSON.stringify({ tool, status: "ok" })).join("\n"));
  const stamp = { receivedAt: START, backfill: false, firstArrivalIndex: 0 };
  const slices = await draftPieces(run, new NameLimits(config.distinctNames), [wholeBody(body)], { stamp });
  const { rejected } = joinReadings(slices.map(({ reading }) => reading));
  return { tools: rowsOf(slices.flatMap(({ draft }) => draft.blocks)).map(({ tool }) => tool), rejected };
}

test("a worker that fails once costs no event", async () => {
  let tries = 0;
  expect(await draft(["a", "b", "c"], () => tries++ === 0)).toEqual({ tools: ["a", "b", "c"], rejected: [] });
});

test("an event on which workers keep failing is rejected alone", async () => {
  expect(await draft(["a", "fatal", "c"], (given) => given.includes("fatal"))).toEqual({
    tools: ["a", "c"],
    rejected: [{ line: 2, reason: "toolnines failed on it. A worker thread failed: it ended" }],
  });
});

test("when no worker works, no event is blamed and the sender is told to try again", async () => {
  await expect(draft(["a", "b"], () => true)).rejects.toMatchObject({ statusCode: 503 });
});

test("which names are counted as (other) does not depend on where the slices end", async () => {
  const config = testConfig({ distinctNames: { tool: 4, experiment: 2, variant: 2 } });
  const tasks = createTasks(drafterSetup(config, "key"));
  async function rows(body: Buffer, maxRecords: number) {
    const run = async (_name, job) =>
      tasks.draft({ ...job, slice: { ...job.slice, maxRecords: Math.min(job.slice.maxRecords, maxRecords) } });
    const stamp = { receivedAt: START, backfill: false, firstArrivalIndex: 0 };
    const slices = await draftPieces(run, new NameLimits(config.distinctNames), [wholeBody(body)], { stamp });
    return rowsOf(slices.flatMap(({ draft }) => draft.blocks));
  }
  const name = fc.constantFrom(..."abcdef");
  const event = fc.record({
    tool: name,
    status: fc.constantFrom("ok", "error"),
    experiments: fc.dictionary(name, name),
  });
  const property = fc.asyncProperty(fc.array(event, { maxLength: 20, size: "max" }), async (events) => {
    const body = Buffer.from(events.map((one, id) => JSON.stringify({ ...one, id: `${id}` })).join("\n"));
    expect(await rows(body, 100)).toEqual(await rows(body, 1));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
