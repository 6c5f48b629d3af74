import type { Event } from "../events/event.ts";
import { type ParsedBody, parseEventBody, type Rejection } from "../intake/event-body.ts";
import { stableId } from "../shared/digest.ts";
import { messageOf } from "../shared/errors.ts";
import { iso } from "../shared/time.ts";
import type { IncomingMessage, OutgoingMessage } from "./broker.ts";

/** A message from a harness holds what a request's body may hold. `reason` says why none of it can be read. */
export function readEventMessage(message: IncomingMessage, now: number): ParsedBody & { reason?: string } {
  try {
    const body = parseEventBody(message.value, now);
    if (body.events.length + body.rejected.length === 0) return { ...body, reason: "The message holds no events" };
    return { ...body, events: body.events.map((event, index) => identified(event, index, message)) };
  } catch (error) {
    // Nothing here does I/O, so this message would fail the same way for ever.
    return { events: [], lines: [], rejected: [], warnings: [], reason: messageOf(error) };
  }
}

const MAX_REASONS = 5;

export function describeRejections(rejected: readonly Rejection[]): string {
  const named = rejected.slice(0, MAX_REASONS).map(({ line, reason }) => `line ${line}: ${reason}`);
  if (rejected.length > MAX_REASONS) named.push(`and ${rejected.length - MAX_REASONS} more lines`);
  return named.join("; ");
}

/** Kafka delivers again after a crash, so an id or time that is filled in must come out the same each time. */
function identified(event: Event, index: number, { topic, partition, offset, timestamp }: IncomingMessage): Event {
  if (event.id !== undefined && event.time !== undefined) return event;
  const id = event.id ?? stableId(topic, partition, offset, timestamp, index);
  return { ...event, id, ...(event.time === undefined && timestamp > 0 && { time: iso(timestamp) }) };
}

/** A dead letter must never be refused for its size, since its partition would then stand still. */
const KEPT_BYTES = { value: 512 * 1024, key: 1024, reason: 2000 };

export function deadLetter(message: IncomingMessage, reason: string): OutgoingMessage {
  const { key, value, topic, partition, offset } = message;
  return {
    key: key?.slice(0, KEPT_BYTES.key) ?? null,
    value: value.subarray(0, KEPT_BYTES.value),
    headers: {
      reason: reason.slice(0, KEPT_BYTES.reason),
      topic,
      partition: `${partition}`,
      offset,
      ...(value.length > KEPT_BYTES.value && { cutFromBytes: `${value.length}` }),
    },
  };
}
