import type { Socket } from "node:net";

export const int = (bytes: number, value: number) => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
};
export const framed = (...parts: Buffer[]) => Buffer.concat([int(4, Buffer.concat(parts).length), ...parts]);

export function onFrames(socket: Socket, handle: (frame: Buffer) => void) {
  let held = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE()) {
      const end = 4 + held.readInt32BE();
      handle(held.subarray(4, end));
      held = held.subarray(end);
    }
  });
}

/** The broker tells clients its own address, and they must keep coming to the front. */
export function pointAtFront(answer: Buffer, brokerPort: number, client: Socket) {
  const at = answer.indexOf(Buffer.concat([Buffer.from("127.0.0.1"), int(4, brokerPort)]));
  if (at >= 0) answer.writeInt32BE(client.localPort ?? 0, at + "127.0.0.1".length);
  return answer;
}

/** Adds to an ApiVersions answer. Each API is its key, and its lowest and highest version. */
export function withApis(answer: Buffer, ...apis: [number, number, number][]) {
  const added = apis.flat().map((value) => int(2, value));
  return Buffer.concat([
    answer.subarray(0, 6),
    int(4, answer.readInt32BE(6) + apis.length),
    ...added,
    answer.subarray(10),
  ]);
}
