import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { describeThrown } from "./errors.ts";
import type { ResultRules } from "./results/rules.ts";

export type SendResult =
  | {
      status: "delivered";
      rejections: string[];
      warnings?: string[] | undefined;
      resultRules?: ResultRules | undefined;
    }
  | { status: "retryable"; reason: string; retryAfterMs: number }
  | { status: "refused"; reason: string };

export interface Transport {
  /** Never rejects. */
  send(lines: readonly string[]): Promise<SendResult>;
  /** Blocks until it is done, for a process that has no event loop left. */
  sendNow(lines: readonly string[]): boolean;
}

/** By it the service tells a wrong clock from events that waited in the queue. */
export const SENT_AT_HEADER = "x-toolnines-sent-at";

const SEND_TIMEOUT_MS = 10_000;
const EXIT_TIMEOUT_MS = 3000;

const SEND_FROM_STDIN = `
  require("node:stream/consumers").json(process.stdin)
    .then(({ url, ...request }) => fetch(url, request))
    .then(({ ok }) => process.exit(ok ? 0 : 1));`;

/** For a reproduction, whose failures would otherwise count as traffic and reopen the repair. */
export const NO_TRANSPORT: Transport = {
  send: async () => ({ status: "delivered", rejections: [] }),
  sendNow: () => true,
};

export function httpTransport(serviceUrl: string, token: string | undefined): Transport {
  const url = `${serviceUrl.replace(/\/$/, "")}/v1/events`;
  const headers = { "content-type": "application/x-ndjson", ...(token && { authorization: `Bearer ${token}` }) };
  const request = () => ({ method: "POST", headers: { ...headers, [SENT_AT_HEADER]: new Date().toISOString() } });
  return {
    async send(lines) {
      try {
        const body = Buffer.from(lines.join("\n"));
        return await readAnswer(await fetch(url, { ...request(), body, signal: AbortSignal.timeout(SEND_TIMEOUT_MS) }));
      } catch (error) {
        // The code alone: fetch quotes a header or an address that it cannot use, secrets included.
        const { code, type } = describeThrown(error);
        const cause = typeof code === "string" ? code : type;
        return { status: "retryable", reason: `the service cannot be reached (${cause})`, retryAfterMs: 0 };
      }
    },
    sendNow(lines) {
      // In a single-file build, execPath is the harness itself.
      if (!/^node(js|\.exe)?$/.test(basename(process.execPath))) return false;
      const { status } = spawnSync(process.execPath, ["-e", SEND_FROM_STDIN], {
        input: JSON.stringify({ url, ...request(), body: lines.join("\n") }),
        stdio: ["pipe", "ignore", "ignore"],
        env: { ...process.env, NODE_OPTIONS: "" },
        timeout: EXIT_TIMEOUT_MS,
      });
      return status === 0;
    },
  };
}

interface Answer {
  error?: string;
  rejected?: { reason: string }[];
  warnings?: { reason: string }[];
  resultRules?: ResultRules;
}

async function readAnswer(response: Response): Promise<SendResult> {
  const { status, headers } = response;
  const answer = (await response.json().catch(() => undefined)) as Answer | undefined;
  if (Array.isArray(answer?.rejected)) {
    return {
      status: "delivered",
      rejections: answer.rejected.map(({ reason }) => reason),
      warnings: answer.warnings?.map(({ reason }) => reason),
      resultRules: answer.resultRules,
    };
  }
  const reason = `the service answered ${status}${typeof answer?.error === "string" ? `: ${answer.error}` : ""}`;
  // A 200 whose body was cut off, or that came from a proxy's login page, proves nothing.
  if (response.ok || status === 408 || status === 429 || status >= 500) {
    return { status: "retryable", reason, retryAfterMs: (Number(headers.get("retry-after")) || 0) * 1000 };
  }
  return { status: "refused", reason };
}
