import { createRequire } from "node:module";

interface Exchange {
  request: { encode(): Promise<{ buffer: Buffer }> };
  response: { parse(decoded: unknown): Promise<unknown> };
}

interface MetadataApi {
  protocol(choice: { version: number }): (asked: { topics: string[]; allowAutoTopicCreation: boolean }) => Exchange;
}

const api = createRequire(import.meta.url)("kafkajs/src/protocol/requests/metadata") as MetadataApi;
const { protocol } = api;

/**
 * kafkajs 2.2.4 asks about every topic of the cluster whenever it has none to name, as before it creates some, and
 * throws at any partition with an error. So a stranger's partition could stop us. It has no option for either, so
 * this reaches into the library, which is why its version is pinned.
 */
export function keepMetadataToOwnTopics(): void {
  api.protocol = (choice) => (asked) => {
    const { request, response } = protocol(choice)(asked);
    // Only the admin client forbids it. It must learn which topic is missing or has no leader, which no error says.
    const isAdmin = !asked.allowAutoTopicCreation;
    return {
      request: asked.topics.length > 0 ? request : aboutBrokersAlone(request),
      response: isAdmin ? { ...response, parse: async (decoded) => decoded } : response,
    };
  };
}

/** The request opens with the length of its list of topics, where -1 asks for all and 0 for none. */
function aboutBrokersAlone(request: Exchange["request"]): Exchange["request"] {
  return {
    ...request,
    async encode() {
      const encoder = await request.encode();
      encoder.buffer.writeInt32BE(0);
      return encoder;
    },
  };
}
