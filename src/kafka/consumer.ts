import { setTimeout as sleep } from "node:timers/promises";
import { Counter } from "prom-client";
import { withRefusals } from "../intake/body/remarks.ts";
import { messageOf } from "../shared/errors.ts";
import { inTurns } from "../shared/in-turns.ts";
import { SECOND_MS } from "../shared/time.ts";
import { bytesOf } from "../store/blocks.ts";
import type { Delivery, IncomingMessage, Membership } from "./broker.ts";
import type { KafkaDependencies } from "./dependencies.ts";
import type { KafkaLink } from "./link.ts";
import { deadLetter, describeRejections, NOTHING_READ, type ReadMessage, readEventMessage } from "./read-message.ts";
import { fromRowMessage } from "./row-messages.ts";

const RETRY_MS = SECOND_MS;
/** A compressed batch can hold far more than should be in memory as rows. */
const BYTES_PER_WRITE = 4 * 2 ** 20;

interface Unpacked extends ReadMessage {
  message: IncomingMessage;
}

/** Takes both topics into the store. A bad message becomes a dead letter; any other fault is waited out. */
export function startConsumer(dependencies: KafkaDependencies, { broker, names, writer }: KafkaLink): Membership {
  const { intake, log } = dependencies;
  const deadLetters = new Counter({
    name: "toolnines_kafka_dead_letters_total",
    help: "Messages sent to the dead-letter topic",
    registers: [dependencies.metrics],
  });

  async function unpack(message: IncomingMessage): Promise<ReadMessage> {
    if (message.topic !== names.rows) return readEventMessage(intake, message);
    const block = fromRowMessage(message);
    const reason = `Not rows that this version of toolnines can read. Harnesses produce to ${names.events}.`;
    return block ? { ...NOTHING_READ, blocks: [block] } : { ...NOTHING_READ, reason };
  }

  /** The first of these messages, one after another, so that a session's events keep their order. */
  async function unpackSome(messages: readonly IncomingMessage[]): Promise<Unpacked[]> {
    const unpacked: Unpacked[] = [];
    let bytes = 0;
    for await (const message of inTurns(messages)) {
      const read = await unpack(message);
      unpacked.push({ ...read, message });
      bytes += bytesOf(read.blocks);
      if (bytes >= BYTES_PER_WRITE) break;
    }
    return unpacked;
  }

  let lastFault: string | undefined;
  async function untilDone<Result>(work: () => Promise<Result>, { holdOn }: Delivery): Promise<Result> {
    for (;;) {
      // Finding many refused rows can outlast the session, and the partition would then start over for ever.
      const heartbeat = setInterval(() => holdOn().catch(() => undefined), RETRY_MS);
      try {
        const result = await work();
        lastFault = undefined;
        return result;
      } catch (error) {
        if (messageOf(error) !== lastFault) log.error({ err: error }, "messages wait in Kafka until this passes");
        lastFault = messageOf(error);
      } finally {
        clearInterval(heartbeat);
      }
      await holdOn();
      await sleep(RETRY_MS);
    }
  }

  async function store(unpacked: readonly Unpacked[], delivery: Delivery): Promise<void> {
    const refused = await untilDone(() => writer.writeBlocks(unpacked.flatMap(({ blocks }) => blocks)), delivery);
    const letters = unpacked.flatMap((one) => {
      const own = refused.filter(({ block }) => one.blocks.includes(block));
      const reason = one.reason ?? describeRejections(withRefusals(one, [...one.refusals, ...own]));
      return reason ? [deadLetter(one.message, reason)] : [];
    });
    if (letters.length === 0) return;
    await untilDone(() => broker.send(names.deadLetters, letters), delivery);
    deadLetters.inc(letters.length);
    log.warn({ topic: names.deadLetters, messages: letters.length }, "bad messages set aside; their headers say why");
  }

  return broker.consume(names.consumerGroup, [names.rows, names.events], async (delivery) => {
    for (let done = 0; done < delivery.messages.length; ) {
      if (done > 0) await delivery.holdOn();
      const unpacked = await untilDone(() => unpackSome(delivery.messages.slice(done)), delivery);
      await store(unpacked, delivery);
      done += unpacked.length;
    }
  });
}
