import { setTimeout as sleep } from "node:timers/promises";
import { Counter } from "prom-client";
import { messageOf } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";
import { isUnreadableInput } from "../store/database.ts";
import { encodeRows } from "../store/encode-rows.ts";
import { type Block, insertBlocks } from "../store/writer.ts";
import type { Delivery, IncomingMessage, Membership, OutgoingMessage } from "./broker.ts";
import type { KafkaDependencies } from "./dependencies.ts";
import type { KafkaLink } from "./link.ts";
import { deadLetter, readEventMessage } from "./read-message.ts";
import { fromRowMessage } from "./row-messages.ts";

const RETRY_MS = SECOND_MS;

interface Unpacked {
  message: IncomingMessage;
  blocks: Block[];
  reason: string | undefined;
}

/** Takes both topics into the store. A bad message becomes a dead letter; any other fault is waited out. */
export function startConsumer(dependencies: KafkaDependencies, { broker, names, writer }: KafkaLink): Membership {
  const { intake, store, log, clock } = dependencies;
  const deadLetters = new Counter({
    name: "toolnines_kafka_dead_letters_total",
    help: "Messages sent to the dead-letter topic",
    registers: [dependencies.metrics],
  });

  function unpack(message: IncomingMessage): Unpacked {
    if (message.topic === names.rows) {
      const block = fromRowMessage(message);
      const reason = `Not rows that this version of toolnines can read. Harnesses produce to ${names.events}.`;
      return block ? { message, blocks: [block], reason: undefined } : { message, blocks: [], reason };
    }
    try {
      const { events, reason } = readEventMessage(message, clock());
      return { message, blocks: [...encodeRows(intake.toRows(events))], reason };
    } catch (error) {
      // Nothing here does I/O, so this message would fail the same way for ever.
      log.error({ err: error }, "a message could not be turned into rows");
      return { message, blocks: [], reason: `toolnines failed on it: ${messageOf(error)}` };
    }
  }

  /** Gives the letters for what the store could not read. */
  async function write(unpacked: readonly Unpacked[], { holdOn }: Delivery): Promise<OutgoingMessage[]> {
    try {
      await writer.writeBlocks(unpacked.flatMap(({ blocks }) => blocks));
      return [];
    } catch (error) {
      if (!isUnreadableInput((error as Error).cause)) throw error;
    }
    return findUnreadable(unpacked, holdOn);
  }

  /** Halves the messages until the bad ones stand alone. Rows that go in twice on the way count once. */
  async function findUnreadable(unpacked: readonly Unpacked[], holdOn: Delivery["holdOn"]): Promise<OutgoingMessage[]> {
    await holdOn();
    try {
      await insertBlocks(
        store.db,
        unpacked.flatMap(({ blocks }) => blocks),
      );
      return [];
    } catch (error) {
      if (!isUnreadableInput(error)) throw error;
      const half = Math.floor(unpacked.length / 2);
      if (half === 0) return unpacked.map(({ message }) => deadLetter(message, messageOf(error)));
      const first = await findUnreadable(unpacked.slice(0, half), holdOn);
      return [...first, ...(await findUnreadable(unpacked.slice(half), holdOn))];
    }
  }

  let lastFault: string | undefined;
  async function untilDone<Result>(work: () => Promise<Result>, { holdOn }: Delivery): Promise<Result> {
    for (;;) {
      try {
        const result = await work();
        lastFault = undefined;
        return result;
      } catch (error) {
        if (messageOf(error) !== lastFault) log.error({ err: error }, "messages wait in Kafka until this passes");
        lastFault = messageOf(error);
      }
      await holdOn();
      await sleep(RETRY_MS);
    }
  }

  return broker.consume(names.consumerGroup, [names.rows, names.events], async (delivery) => {
    const unpacked = delivery.messages.map(unpack);
    const letters = [
      ...unpacked.flatMap(({ message, reason }) => (reason ? [deadLetter(message, reason)] : [])),
      ...(await untilDone(() => write(unpacked, delivery), delivery)),
    ];
    if (letters.length === 0) return;
    await untilDone(() => broker.send(names.deadLetters, letters), delivery);
    deadLetters.inc(letters.length);
    log.warn({ topic: names.deadLetters, messages: letters.length }, "bad messages set aside; their headers say why");
  });
}
