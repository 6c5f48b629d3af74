import { expect, onTestFinished, test, vi } from "vitest";
import { Writer } from "../../src/store/writer.ts";

/** A store whose inserts end when the test says so. */
function heldStore(queueLimitBytes = 2 ** 30, isMoreComing = () => false) {
  const inserts: { text: string; done(): void; fail(error: Error): void }[] = [];
  const insert = (_table: string, _columns: readonly string[], lines: Buffer) =>
    new Promise<void>((done, fail) => void inserts.push({ text: `${lines}`, done, fail }));
  const writer = new Writer({ insert, command: async () => {} }, queueLimitBytes, async () => {}, isMoreComing);
  return {
    writer,
    inserts,
    write: (text: string) => writer.writeBlocks([{ table: "tool_calls", lines: Buffer.from(text) }]),
  };
}

test("callers that arrive during an insert share the next, and nobody is answered before theirs ends", async () => {
  const { write, inserts } = heldStore();
  const answered: string[] = [];
  const writes = ["a", "b", "c"].map((text) => write(text).then(() => answered.push(text)));
  inserts[0]?.done();
  await expect.poll(() => inserts.map(({ text }) => text)).toEqual(["a", "bc"]);
  expect(answered).toEqual(["a"]);
  inserts[1]?.done();
  await Promise.all(writes);
  expect(answered).toEqual(["a", "b", "c"]);
});

test("a full queue refuses with 429, and a failed insert tells all who wait 503 and frees the queue", async () => {
  const { writer, write, inserts } = heldStore(10);
  const outcomes = Promise.allSettled([write("123456"), write("789012")]);
  await expect(writer.write([])).rejects.toMatchObject({ statusCode: 429 });
  inserts[0]?.fail(Object.assign(new Error("no space"), { type: "NOT_ENOUGH_SPACE" }));
  const refused = { reason: { statusCode: 503, message: "The store did not take the events: no space" } };
  expect(await outcomes).toMatchObject([refused, refused]);
  expect(writer.queuedBytes).toBe(0);
  await writer.write([]);
});

test("a large write goes in parts, and a small one waits for none that were queued before it", async () => {
  const { writer, write, inserts } = heldStore();
  const blocks = (letter: string, count: number) =>
    Array.from({ length: count }, () => ({ table: "tool_calls" as const, lines: Buffer.alloc(3 * 2 ** 20, letter) }));
  const writes = [blocks("a", 2), blocks("b", 1), blocks("c", 1), blocks("d", 1)].map((own) => writer.write(own));
  writes.push(write("s"));
  const seen: string[] = [];
  for (let count = 1; count <= 3; count++) {
    await expect.poll(() => inserts.length).toBe(count);
    seen.push([..."abcds"].filter((letter) => inserts[count - 1]?.text.includes(letter)).join(""));
    inserts[count - 1]?.done();
  }
  await Promise.all(writes);
  expect(seen).toEqual(["a", "bcs", "ad"]);
});

test("an insert waits for rows that are on their way, but not for long", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const { write, inserts } = heldStore(2 ** 30, () => true);
  const writes = [write("a"), write("b")];
  expect(inserts).toEqual([]);
  vi.advanceTimersByTime(100);
  await expect.poll(() => inserts.map(({ text }) => text)).toEqual(["ab"]);
  inserts[0]?.done();
  await Promise.all(writes);
});
