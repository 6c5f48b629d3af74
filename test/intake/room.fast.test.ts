import { PassThrough } from "node:stream";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { expectedSize, inflate } from "../../src/intake/body/body.ts";
import { BodyBudget } from "../../src/intake/body/body-budget.ts";
import { Uploads } from "../../src/intake/body/uploads.ts";
import { TaskQueue } from "../../src/intake/threads/task-queue.ts";

const [KIB, MIB] = [2 ** 10, 2 ** 20];
const BYTES = Buffer.allocUnsafe(32 * MIB);

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe("uploads", () => {
  function door() {
    const onTurnedAway = vi.fn();
    const uploads = new Uploads({ timeoutMs: 60_000, onTurnedAway });
    function upload(firstBytes: number, use = async () => {}) {
      const stream = new PassThrough();
      const sender = { status: "sending", stream, send: (bytes) => stream.emit("data", BYTES.subarray(0, bytes)) };
      uploads.hold(stream, 32 * MIB, use).then(
        () => Object.assign(sender, { status: 200 }),
        ({ statusCode }) => Object.assign(sender, { status: statusCode }),
      );
      sender.send(firstBytes);
      return sender;
    }
    const statuses = (senders) => vi.advanceTimersByTimeAsync(0).then(() => senders.map(({ status }) => status));
    return { uploads, upload, statuses, onTurnedAway };
  }

  test("one that stalls holds what it has sent, and may go on until its time is up", async () => {
    const { uploads, upload } = door();
    const [stalled, paused] = [upload(2 * MIB), upload(MIB)];
    await vi.advanceTimersByTimeAsync(59_000);
    expect([stalled.status, Math.round(uploads.heldBytes / MIB)]).toEqual(["sending", 3]);
    paused.stream.emit("end");
    await vi.advanceTimersByTimeAsync(2500);
    expect([stalled.status, paused.status, uploads.heldBytes, vi.getTimerCount()]).toEqual([408, 200, 0, 0]);
  });

  test("one that trickles is dropped when its time is up", async () => {
    const trickling = door().upload(1);
    for (let seconds = 0; seconds <= 60; seconds += 5) {
      expect(trickling.status).toBe("sending");
      trickling.send(1);
      await vi.advanceTimersByTimeAsync(5000);
    }
    expect(trickling.status).toBe(408);
  });

  test("when large ones fill their room, one more may pass it, the next is refused, and smaller ones go on", async () => {
    const { upload, statuses, onTurnedAway } = door();
    const large = [31, 31, 31, 31, 31].map((size) => upload(size * MIB));
    const smaller = [upload(MIB), upload(KIB)];
    expect(await statuses(large)).toEqual(["sending", "sending", "sending", "sending", 429]);
    expect(await statuses(smaller)).toEqual(["sending", "sending"]);
    expect(onTurnedAway.mock.calls).toEqual([[31 * MIB]]);
  });

  test("those that only trickle give their room to one that needs it", async () => {
    const { upload, statuses } = door();
    const [steady, ...slow] = [31, 31, 31].map((size) => upload(size * MIB));
    await vi.advanceTimersByTimeAsync(1500);
    steady.send(100 * KIB);
    for (const one of slow) one.send(1);
    expect(await statuses([steady, ...slow, upload(20 * MIB)])).toEqual(["sending", 429, "sending", "sending"]);
  });

  test("a body counts until its work has ended, though its sender has gone; one that was cut off counts no more", async () => {
    const { uploads, upload, statuses } = door();
    let finish = () => {};
    const work = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const [whole, cutOff] = [upload(MIB, () => work), upload(4 * MIB)];
    whole.stream.emit("end");
    for (const { stream } of [whole, cutOff]) stream.emit("close");
    expect([await statuses([whole, cutOff]), Math.round(uploads.heldBytes / MIB)]).toEqual([["sending", 400], 1]);
    finish();
    expect([await statuses([whole]), uploads.heldBytes]).toEqual([[200], 0]);
  });
});

describe("the budget for bodies at work", () => {
  function budget() {
    const limit = new BodyBudget(() => {});
    const started = new Map<string, () => void>();
    const ask = (name: string, size: number) =>
      limit.within(size, () => new Promise<void>((finish) => started.set(name, finish)));
    const names = () => vi.advanceTimersByTimeAsync(0).then(() => [...started.keys()].join(" "));
    return { ask, names, finish: (name) => started.get(name)?.() };
  }

  test("large bodies wait in order, and smaller ones do not wait for them", async () => {
    const { ask, names, finish } = budget();
    for (const [name, size] of Object.entries({ a: 20, b: 20, c: 32, d: 2, medium: 1, small: 0.001 })) {
      void ask(name, size * MIB);
    }
    expect(await names()).toBe("a b medium small");
    finish("a");
    expect(await names()).toBe("a b medium small c");
    finish("b");
    expect(await names()).toBe("a b medium small c d");
  });

  test("one that has waited for half a minute is told to come again", async () => {
    const { ask } = budget();
    const [, , third] = ["a", "b", "c"].map((name) => ask(name, 32 * MIB).catch((error) => error));
    await vi.advanceTimersByTimeAsync(30_000);
    expect(await third).toMatchObject({ statusCode: 429, retryAfterSeconds: 1 });
  });

  test("a gzip body is charged the size that it states, and is not inflated past it", () => {
    const honest = gzipSync(Buffer.alloc(MIB));
    expect(expectedSize({ bytes: honest, compression: "gzip" })).toBe(MIB);
    expect(inflate({ bytes: honest, maxInflatedBytes: MIB })).toHaveLength(MIB);
    const bytes = Buffer.concat([honest, gzipSync("")]);
    const maxInflatedBytes = expectedSize({ bytes, compression: "gzip" });
    expect(() => inflate({ bytes, maxInflatedBytes })).toThrow(expect.objectContaining({ statusCode: 413 }));
  });
});

test("turns go to the cheapest, the oldest and the newest task by rotation, and to a long one only when it is allowed", () => {
  const queue = new TaskQueue();
  for (const [requestNumber, costMs] of [900, 500, 1, 40, 40].entries()) {
    queue.add({ requestNumber, costMs, isLong: requestNumber === 0 });
  }
  const taken = [true, true, true, true, true].map((_, turn) => queue.take(turn > 1)?.requestNumber);
  expect(taken).toEqual([2, 1, 4, 3, 0]);
});
