import { z } from "zod";
import { listOf } from "../shared/list-setting.ts";

const httpUrl = z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" });

const token = z
  .string()
  .min(16, { error: "a token needs 16 characters or more: make one with `openssl rand -hex 24`" })
  .regex(/^[\x21-\x7e]+$/, { error: "a token must be ASCII with no spaces, to fit in a header" });
const tokens = (what: string) => listOf(token).default([]).describe(what);

export const serverSettings = {
  publicUrl: httpUrl
    .transform((url) => url.replace(/\/+$/, ""))
    .optional()
    .describe(
      "Where people reach this service, for links in messages and issues; the address that it listens on when absent",
    ),
  logLevel: z
    .enum(["debug", "info", "warn", "error", "silent"])
    .default("info")
    .describe("The log is JSON lines on standard error"),
  tokens: z
    .strictObject({
      ingest: tokens("Tokens that may send events"),
      read: tokens("Tokens that may read the API, the web app, MCP and /metrics"),
      admin: tokens("Tokens that may do everything"),
    })
    .prefault({}),
  requestTimeoutSeconds: z
    .number()
    .min(1)
    .max(3600)
    .default(60)
    .describe("How long a client may take to send a request"),
  heartbeatUrl: httpUrl.optional().describe("Fetched once a minute while the active evaluator finds nothing wrong"),
};

export const serverEnvironment: Record<string, string> = {
  PUBLIC_URL: "publicUrl",
  LOG_LEVEL: "logLevel",
  INGEST_TOKEN: "tokens.ingest",
  READ_TOKEN: "tokens.read",
  ADMIN_TOKEN: "tokens.admin",
  HEARTBEAT_URL: "heartbeatUrl",
};
