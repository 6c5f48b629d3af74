import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { listen } from "../support/ports.ts";
import { framed, int, onFrames, pointAtFront, withApis } from "./frames.ts";

const require = createRequire(import.meta.url);
const Decoder = require("kafkajs/src/protocol/decoder");
const { decode: decodeMetadata } = require("kafkajs/src/protocol/requests/metadata/v2/response");

const [METADATA, API_VERSIONS, CREATE_TOPICS] = [3, 18, 19];
const [UNKNOWN_TOPIC_OR_PARTITION, LEADER_NOT_AVAILABLE] = [3, 5];
const ALL_TOPICS = -1;

const string = (text: string) => Buffer.concat([int(2, text.length), Buffer.from(text)]);
const array = (items: Buffer[][]) => Buffer.concat([int(4, items.length), ...items.flat()]);

/**
 * The mock broker as part of a cluster that others use too, one of whose topics has lost its leader. Like a broker
 * with `auto.create.topics.enable=false`, it knows only the topics that were created, which the mock has no call for.
 */
export async function sharedCluster(brokerAddress: string) {
  const brokerPort = Number(brokerAddress.split(":")[1]);
  const cluster = {
    created: new Map([["billing", 1]]),
    leaderless: new Set(["billing/0"]),
    requestsForAllTopics: 0,
  };

  /** Version 2, which is the mock's highest. */
  async function metadata(answer: Buffer, isForAll: boolean) {
    const { brokers, topicMetadata } = await decodeMetadata(answer.subarray(4));
    const [{ nodeId, host, port }] = brokers;
    const listed = topicMetadata.filter(({ topic }: { topic: string }) => cluster.created.has(topic));
    const topics = isForAll ? [...listed, { topic: "billing", partitionMetadata: [{}] }] : topicMetadata;
    const partition = (topic: string, id: number) => {
      const isLed = !cluster.leaderless.has(`${topic}/${id}`);
      return [int(2, isLed ? 0 : LEADER_NOT_AVAILABLE), int(4, id), int(4, isLed ? nodeId : -1), array([]), array([])];
    };
    const described = topics.map(({ topic, partitionMetadata }: { topic: string; partitionMetadata: unknown[] }) => {
      const length = Math.min(cluster.created.get(topic) ?? 0, partitionMetadata.length);
      const partitions = Array.from({ length }, (_, id) => partition(topic, id));
      return [int(2, length > 0 ? 0 : UNKNOWN_TOPIC_OR_PARTITION), string(topic), int(1, 0), array(partitions)];
    });
    const broker = [int(4, nodeId), string(host), int(4, port), int(2, -1)];
    return Buffer.concat([answer.subarray(0, 4), array([broker]), string("c"), int(4, nodeId), array(described)]);
  }

  /** Version 0. */
  function createTopics(body: Buffer) {
    const results = new Decoder(body).readArray((topic: typeof Decoder) => {
      const name = topic.readString();
      cluster.created.set(name, topic.readInt32());
      // The replication factor, and the empty lists of assignments and settings.
      topic.forward(2 + 4 + 4);
      return [string(name), int(2, 0)];
    });
    return array(results);
  }

  const server = createServer((client) => {
    const broker = connect(brokerPort, "127.0.0.1");
    client.on("error", () => undefined).on("close", () => broker.destroy());
    broker.on("error", () => undefined).on("close", () => client.destroy());
    const edits = new Map<number, (answer: Buffer) => Buffer | Promise<Buffer>>();

    onFrames(client, (request) => {
      const [api, correlation] = [request.readInt16BE(), request.readInt32BE(4)];
      const body = request.subarray(10 + request.readInt16BE(8));
      if (api === CREATE_TOPICS) return client.write(framed(int(4, correlation), createTopics(body)));
      if (api === API_VERSIONS) edits.set(correlation, (answer) => withApis(answer, [CREATE_TOPICS, 0, 0]));
      if (api === METADATA) {
        const isForAll = body.readInt32BE() === ALL_TOPICS;
        if (isForAll) cluster.requestsForAllTopics++;
        edits.set(correlation, (answer) => metadata(answer, isForAll));
      }
      broker.write(framed(request));
    });
    onFrames(broker, async (answer) => {
      const edited = (await edits.get(answer.readInt32BE())?.(answer)) ?? answer;
      client.write(framed(pointAtFront(edited, brokerPort, client)));
    });
  });
  onTestFinished(() => void server.close());
  return Object.assign(cluster, { address: `127.0.0.1:${await listen(server)}` });
}
