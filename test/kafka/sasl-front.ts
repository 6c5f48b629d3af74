import type { Socket } from "node:net";
import { tlsFront } from "../support/tls.ts";

const [SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE] = [17, 18, 36];
const SASL_AUTHENTICATION_FAILED = 58;

const int = (bytes: number, value: number) => {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
};
const framed = (...parts: Buffer[]) => Buffer.concat([int(4, Buffer.concat(parts).length), ...parts]);

function onFrames(socket: Socket, handle: (frame: Buffer) => void) {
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

/** The mock broker has neither TLS nor SASL. This adds both, with PLAIN, and passes nothing on without them. */
export function saslFront(brokerPort: number, username: string, password: string) {
  return tlsFront(brokerPort, (client, broker) => {
    let isSignedIn = false;
    let versionsAskedAs: number | undefined;

    onFrames(client, (request) => {
      const [api, correlation] = [request.readInt16BE(), request.subarray(4, 8)];
      if (api === SASL_HANDSHAKE)
        return client.write(framed(correlation, int(2, 0), int(4, 1), int(2, 5), Buffer.from("PLAIN")));
      if (api === SASL_AUTHENTICATE) {
        isSignedIn = request.toString().endsWith(`\0${username}\0${password}`);
        return client.write(
          framed(correlation, int(2, isSignedIn ? 0 : SASL_AUTHENTICATION_FAILED), int(2, -1), int(4, 0)),
        );
      }
      if (api === API_VERSIONS) versionsAskedAs = correlation.readInt32BE();
      else if (!isSignedIn) return client.destroy();
      broker.write(framed(request));
    });

    onFrames(broker, (answer) => {
      if (answer.readInt32BE() === versionsAskedAs) {
        const added = [SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0].map((value) => int(2, value));
        return client.write(
          framed(answer.subarray(0, 6), int(4, answer.readInt32BE(6) + 2), ...added, answer.subarray(10)),
        );
      }
      // The broker tells clients its own address, and they must keep coming here.
      const at = answer.indexOf(Buffer.concat([Buffer.from("127.0.0.1"), int(4, brokerPort)]));
      if (at >= 0) answer.writeInt32BE(client.localPort ?? 0, at + "127.0.0.1".length);
      client.write(framed(answer));
    });
  });
}
