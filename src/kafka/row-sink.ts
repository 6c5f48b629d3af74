import { GroupCommit } from "../shared/group-commit.ts";
import { writeInParts } from "../store/blocks.ts";
import type { Block, RowSink } from "../store/encode-rows.ts";
import type { Refusal } from "../store/rows.ts";
import type { Writer } from "../store/writer.ts";
import type { Broker } from "./broker.ts";
import { type RowMessage, toRowMessages } from "./row-messages.ts";
import { fitsInSend } from "./sends.ts";

/** Sends go out side by side, so a group may be several of them. */
const MAX_GROUP_BYTES = 8 * 2 ** 20;
const SMALL_GROUP = { bytes: 64 * 1024, spacingMs: 5 };

/** Rows are durable once the broker has them. The consumer role takes them on to the store. */
export class KafkaSink implements RowSink {
  readonly #queue: GroupCommit<readonly RowMessage[]>;
  readonly #writer: Writer;

  constructor(broker: Broker, topic: string, writer: Writer, queueLimitBytes: number) {
    this.#writer = writer;
    this.#queue = new GroupCommit({
      destination: "Kafka",
      commit: (writes) => broker.send(topic, writes.flat()),
      queueLimitBytes,
      maxGroupBytes: MAX_GROUP_BYTES,
      small: SMALL_GROUP,
    });
  }

  get queuedBytes(): number {
    return this.#queue.queuedBytes;
  }

  async write(blocks: readonly Block[]): Promise<Refusal[]> {
    this.#queue.refuseIfFull();
    this.#writer.refuseIfFull();
    return writeInParts(blocks, (part) => this.#send(toRowMessages(part)));
  }

  #send(messages: readonly RowMessage[]): Promise<Refusal[]> {
    const fitting = messages.filter(fitsInSend);
    const bytes = fitting.reduce((sum, { value }) => sum + value.length, 0);
    // The broker would refuse a huge row for ever, so that one goes straight to the store.
    const huge = messages.filter((message) => !fitsInSend(message));
    return Promise.all([
      bytes > 0 && this.#queue.add(fitting, bytes),
      this.#writer.writeBlocks(
        huge.map(({ headers, value, eventIndexes }) => ({ table: headers.table, lines: value, eventIndexes })),
      ),
    ]).then(([, refused]) => refused);
  }

  close(): Promise<void> {
    return this.#queue.close();
  }
}
