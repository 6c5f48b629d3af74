import type { OutgoingMessage } from "./broker.ts";

/** A broker takes 1 MB for a partition in one request, unless it is set up for more. */
const MAX_SEND_BYTES = 900_000;
const FRAMING_BYTES = 40;

function sizeOf({ key, value, headers }: OutgoingMessage): number {
  let bytes = FRAMING_BYTES + value.length + Buffer.byteLength(key ?? "");
  for (const name in headers) bytes += name.length + Buffer.byteLength(headers[name] ?? "") + 4;
  return bytes;
}

export function fitsInSend(message: OutgoingMessage): boolean {
  return sizeOf(message) <= MAX_SEND_BYTES;
}

/** Cuts a list into sends that a broker will take, even if they do not compress and all go to one partition. */
export function intoSends(messages: readonly OutgoingMessage[]): OutgoingMessage[][] {
  const sends: OutgoingMessage[][] = [];
  let room = 0;
  for (const message of messages) {
    const size = sizeOf(message);
    if (size > room) {
      sends.push([]);
      room = MAX_SEND_BYTES;
    }
    sends.at(-1)?.push(message);
    room -= size;
  }
  return sends;
}
