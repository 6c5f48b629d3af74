import fc from "fast-check";
import snappy from "snappyjs";
import { expect, test } from "vitest";
import { unsnappy } from "../../src/kafka/kafkajs/codecs.ts";
import { ConsumerProgress } from "../../src/kafka/progress.ts";
import { deadLetter, describeRejections, readEventMessage } from "../../src/kafka/read-message.ts";
import { fitsInSend, intoSends } from "../../src/kafka/sends.ts";
import { headsOf } from "../../src/store/blocks.ts";
import { START, testRuntime } from "../support/runtime.ts";

const message = (value: string, offset = "7") => ({
  ...{ topic: "t", partition: 0, offset, timestamp: START },
  ...{ key: null, value: Buffer.from(value), headers: {} },
});

test("an event with no id or time gets the same ones each time that Kafka delivers it, and its twin gets others", async () => {
  const { intake, time } = await testRuntime();
  const twins = '{"tool":"a","status":"ok"}\n{"tool":"a","status":"ok"}';
  const read = async (offset?: string) =>
    (await readEventMessage(intake, message(twins, offset))).blocks.flatMap(headsOf);
  const rows = await read();
  time.now += 5000;
  expect(await read()).toEqual(rows);
  expect(new Set([...rows, ...(await read("8"))].map(({ id }) => id)).size).toBe(4);
  expect(rows[0]?.time).toBe(START);
});

test("a message's good lines are taken, and its bad ones are named", async () => {
  const { intake } = await testRuntime();
  const { blocks, rejected } = await readEventMessage(intake, message('{"tool":"a","status":"ok"}\n{"status":"ok"}'));
  expect(blocks.flatMap(headsOf)).toHaveLength(1);
  expect(describeRejections(rejected)).toMatch(/^line 2: tool/);
  expect((await readEventMessage(intake, message(""))).reason).toBe("The message holds no events");
  const notJson = await readEventMessage(intake, message("x\n".repeat(20_000)));
  expect(notJson.reason).toBe("More than 10,000 lines of the body are not JSON");
});

test("the dead letter for a huge message still fits in a send, and says that it was cut", () => {
  const letter = deadLetter({ ...message("x".repeat(5e6)), key: Buffer.alloc(1e6) }, "why ".repeat(1e6));
  expect(fitsInSend(letter)).toBe(true);
  expect(letter.headers).toMatchObject({ cutFromBytes: "5000000", topic: "t", offset: "7" });
});

test("sends keep every message in order, and each is under a broker's 1 MB", () => {
  const property = fc.property(fc.array(fc.nat(800_000), { maxLength: 12 }), (sizes) => {
    const sends = intoSends(sizes.map((size) => ({ key: "k", value: Buffer.allocUnsafe(size), headers: {} })));
    const sent = sends.map((send) => send.map(({ value }) => value.length));
    expect(sent.flat()).toEqual(sizes);
    for (const send of sent) expect(send.reduce((sum, size) => sum + size)).toBeLessThan(1e6);
  });
  fc.assert(property, { seed: 1 });
});

test("snappy is read both bare and in the blocks that Java clients write", () => {
  const property = fc.property(fc.array(fc.string(), { minLength: 1 }), (texts) => {
    const blocks = texts.flatMap((text) => {
      const [length, block] = [Buffer.alloc(4), snappy.compress(Buffer.from(text))];
      length.writeUInt32BE(block.length);
      return [length, block];
    });
    const framed = Buffer.concat([Buffer.from("82534e41505059000000000100000001", "hex"), ...blocks]);
    expect(`${unsnappy(framed)}`).toBe(texts.join(""));
    expect(`${unsnappy(snappy.compress(Buffer.from(texts.join(""))))}`).toBe(texts.join(""));
  });
  fc.assert(property, { seed: 1 });
});

test("the store is complete up to the last look whose offsets every partition has passed", () => {
  const progress = new ConsumerProgress();
  const look = (time: number, ...partitions: [done: number, end: number][]) => {
    progress.observe(
      time,
      partitions.map(([done, end], n) => ({ name: `t/${n}`, done, end })),
    );
    return [progress.completeUpTo, progress.waitingSince, progress.lagMessages];
  };
  expect(look(10, [0, 5], [0, 5])).toEqual([0, 10, 10]);
  expect(look(20, [9, 9], [4, 9])).toEqual([0, 10, 5]);
  expect(look(30, [12, 12], [8, 12])).toEqual([10, 20, 4]);
  expect(look(40, [12, 12], [12, 12])).toEqual([40, undefined, 0]);
  expect(look(50, [12, 99], [12, 12])).toEqual([40, 50, 87]);
  // The topic was deleted and made anew.
  expect(look(60, [0, 0], [0, 0])).toEqual([60, undefined, 0]);
});
