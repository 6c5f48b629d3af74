import type { Event } from "../events/event.ts";
import { parseEventBody } from "../intake/event-body.ts";
import { stableId } from "../shared/digest.ts";
import { UserError } from "../shared/errors.ts";
import { iso } from "../shared/time.ts";
import type { IncomingMessage, OutgoingMessage } from "./broker.ts";

export interface ReadMessage {
  events: Event[];
  /** Why the message, or some of its lines, cannot be taken. */
  reason: string | undefined;
}

const REASONS_NAMED = 5;

/** A message from a harness holds what a request's body may hold. */
export function readEventMessage(message: IncomingMessage, now: number): ReadMessage {
  try {
    const { events, rejected } = parseEventBody(message.value, now);
    if (events.length + rejected.length === 0) return { events, reason: "The message holds no events" };
    const named = rejected.slice(0, REASONS_NAMED).map(({ line, reason }) => `line ${line}: ${reason}`);
    if (rejected.length > REASONS_NAMED) named.push(`and ${rejected.length - REASONS_NAMED} more lines`);
    return {
      events: events.map((event, index) => identified(event, index, message)),
      reason: named.join("; ") || undefined,
    };
  } catch (error) {
    if (error instanceof UserError) return { events: [], reason: error.message };
    throw error;
  }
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
