import { tlsFront } from "../support/tls.ts";
import { framed, int, onFrames, pointAtFront, withApis } from "./frames.ts";

const [SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE] = [17, 18, 36];
const SASL_AUTHENTICATION_FAILED = 58;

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
      const isVersions = answer.readInt32BE() === versionsAskedAs;
      if (isVersions) client.write(framed(withApis(answer, [SASL_HANDSHAKE, 0, 1], [SASL_AUTHENTICATE, 0, 0])));
      else client.write(framed(pointAtFront(answer, brokerPort, client)));
    });
  });
}
