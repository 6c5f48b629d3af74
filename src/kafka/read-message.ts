import type { Rejection } from "../intake/body/read-piece.ts";
import type { Remarks } from "../intake/body/remarks.ts";
import type { Encoded, Intake } from "../intake/intake.ts";
import { messageOf, UnavailableError } from "../shared/errors.ts";
import type { IncomingMessage, OutgoingMessage } from "./broker.ts";

export interface ReadMessage extends Pick<Remarks, "lines" | "rejected">, Pick<Encoded, "blocks" | "refusals"> {
  /** Why none of it can be read. */
  reason?: string;
}

export const NOTHING_READ: ReadMessage = { lines: [], rejected: [], blocks: [], refusals: [] };

/** A message from a harness holds what a request's body may hold. An UnavailableError means: try it again. */
export async function readEventMessage(intake: Intake, message: IncomingMessage): Promise<ReadMessage> {
  const { topic, partition, offset, timestamp, value } = message;
  const origin = { name: [topic, partition, offset, timestamp], timestamp };
  try {
    // Copied, or a worker would be handed the whole fetch that the message is a view of.
    const read = await intake.inTurn({ bytes: Buffer.from(value) }, (turn) => intake.encodeBody(turn, { origin }));
    return read.lines.length > 0 ? read : { ...NOTHING_READ, reason: "The message holds no events" };
  } catch (error) {
    if (error instanceof UnavailableError) throw error;
    // Nothing else here does I/O, so this message would fail the same way for ever.
    return { ...NOTHING_READ, reason: messageOf(error) };
  }
}

const MAX_REASONS = 5;

export function describeRejections(rejected: readonly Rejection[]): string {
  const named = rejected.slice(0, MAX_REASONS).map(({ line, reason }) => `line ${line}: ${reason}`);
  if (rejected.length > MAX_REASONS) named.push(`and ${rejected.length - MAX_REASONS} more lines`);
  return named.join("; ");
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
