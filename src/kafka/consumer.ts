import { setTimeout as sleep } from "node:timers/promises";
import { Counter } from "prom-client";
import { type ParsedBody, withRefusals } from "../intake/event-body.ts";
import { messageOf } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";
import { type Block, encodeRows } from "../store/encode-rows.ts";
import type { Refusal } from "../store/rows.ts";
import type { Delivery, IncomingMessage, Membership } from "./broker.ts";
import type { KafkaDependencies } from "./dependencies.ts";
import type { KafkaLink } from "./link.ts";
import { deadLetter, describeRejections, readEventMessage } from "./read-message.ts";
import { fromRowMessage } from "./row-messages.ts";

const RETRY_MS = SECOND_MS;

interface Unpacked extends Pick<ParsedBody, "lines" | "rejected"> {
  message: IncomingMessage;
  blocks: Block[];
  refusals: Refusal[];
  reason?: string;
}

/** Takes both topics into the store. A bad message becomes a dead letter; any other fault is waited out. */
export function startConsumer(dependencies: KafkaDependencies, { broker, names, writer }: KafkaLink): Membership {
  const { intake, log, clock } = dependencies;
  const deadLetters = new Counter({
    name: "toolnines_kafka_dead_letters_total",
    help: "Messages sent to the dead-letter topic",
    registers: [dependencies.metrics],
  });

  function unpack(message: IncomingMessage): Unpacked {
    const refusals: Refusal[] = [];
    if (message.topic !== names.rows) {
      const { events, ...body } = readEventMessage(message, clock());
      return { ...body, message, refusals, blocks: encodeRows(intake.toRows(events, {}, refusals)) };
    }
    const block = fromRowMessage(message);
    const empty = { message, refusals, lines: [], rejected: [], blocks: [] };
    const reason = `Not rows that this version of toolnines can read. Harnesses produce to ${names.events}.`;
    return block ? { ...empty, blocks: [block] } : { ...empty, reason };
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

  return broker.consume(names.consumerGroup, [names.rows, names.events], async (delivery) => {
    const unpacked = delivery.messages.map(unpack);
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
  });
}
