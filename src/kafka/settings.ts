import { z } from "zod";
import { listOf } from "../shared/list-setting.ts";

const address = z.string().regex(/^[^\s/]+:\d{1,5}$/, { error: "expected host:port, such as kafka.example:9092" });

export const kafkaSettings = {
  kafka: z
    .strictObject({
      brokers: listOf(address).default([]).describe("Puts Kafka between intake and the store; each is `host:port`"),
      prefix: z
        .string()
        .regex(/^[\w.-]{1,200}$/, { error: "expected letters, digits, dots, dashes and underscores" })
        .default("toolnines")
        .describe("Starts the name of every topic and consumer group"),
      tls: z.union([z.boolean(), z.stringbool()]).default(false).describe("Connect over TLS; implied by `caFile`"),
      caFile: z.string().optional().describe("PEM file of the authority that signed the brokers' certificates"),
      saslMechanism: z
        .enum(["plain", "scram-sha-256", "scram-sha-512"])
        .default("plain")
        .describe("How the username and password are sent"),
      username: z.string().optional().describe("Turns SASL on"),
      password: z.string().optional().describe("The SASL password"),
      compression: z
        .enum(["gzip", "snappy", "none"])
        .default("gzip")
        .describe("Compression of the messages that toolnines produces"),
      partitions: z
        .int()
        .min(1)
        .max(1000)
        .default(12)
        .describe("Partitions of the two event topics, if toolnines creates them"),
      sessionTimeoutSeconds: z
        .number()
        .min(3)
        .max(300)
        .default(30)
        .describe("How long a dead consumer or evaluator keeps its place"),
    })
    .refine(({ username, password }) => (username === undefined) === (password === undefined), {
      error: "SASL needs both a username and a password",
    })
    .prefault({}),
};

export type KafkaSettings = z.output<typeof kafkaSettings.kafka>;

export const kafkaEnvironment: Record<string, string> = {
  KAFKA_BROKERS: "kafka.brokers",
  KAFKA_PREFIX: "kafka.prefix",
  KAFKA_TLS: "kafka.tls",
  KAFKA_CA_FILE: "kafka.caFile",
  KAFKA_SASL_MECHANISM: "kafka.saslMechanism",
  KAFKA_USERNAME: "kafka.username",
  KAFKA_PASSWORD: "kafka.password",
};
