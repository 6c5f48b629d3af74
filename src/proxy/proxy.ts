import { once } from "node:events";
import { createServer, Agent as HttpAgent, IncomingMessage } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { LRUCache } from "lru-cache";
import { UserError } from "../shared/errors.ts";
import { outboundAgent } from "../shared/network/outbound.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { refusalOf } from "./check-request.ts";
import { createForwarder, refuse, refuseOnSocket } from "./forward.ts";
import type { ReaderSettings } from "./messages.ts";
import { type ProxyStatus, ReaderProcess } from "./reader-process.ts";

export interface ProxyOptions extends ReaderSettings {
  upstream: URL;
  port: number;
  warn(warning: string): void;
}

export interface RunningProxy {
  url: string;
  stop(): Promise<ProxyStatus>;
}

const STATUS_PATH = "/_toolnines/status";
/** With the reader's last try at the service, this fits in the 30 s that Kubernetes allows. */
const FINISH_STREAMS_WITHIN_MS = 20 * SECOND_MS;
const REPEAT_WARNING_AFTER_MS = 10 * MINUTE_MS;
const MAX_HEADER_BYTES = 256 * 1024;

/** Java's client offers an upgrade to HTTP/2 with each request, which Node 20 would hand over with its body unread. */
class Request extends IncomingMessage {
  declare asksToUpgrade: boolean;
}
Object.defineProperty(Request.prototype, "upgrade", {
  get(this: Request): boolean {
    return this.asksToUpgrade && (this.method === "CONNECT" || this.headers.upgrade?.toLowerCase() === "websocket");
  },
  set(this: Request, asks: boolean) {
    this.asksToUpgrade = asks;
  },
});

export async function startProxy({ upstream, port, warn: tell, ...settings }: ProxyOptions): Promise<RunningProxy> {
  const warn = withoutRepeats(tell);
  const agent = await agentFor(upstream);
  // Only the harness and the upstream decide how long anything may take.
  const timeouts = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 };
  const server = createServer({ IncomingMessage: Request, maxHeaderSize: MAX_HEADER_BYTES, ...timeouts });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new UserError(`Cannot listen on port ${port} (${error.code}). Choose another with --port.`);
  });
  const reader = new ReaderProcess(settings, warn);
  const forwarder = createForwarder({ upstream, agent, copies: reader.copies, warn });
  const webSockets = new Set<Socket>();

  server.on("error", (error: NodeJS.ErrnoException) => warn(`A connection was not accepted (${error.code})`));
  server.on("request", (request, response) => {
    const refusal = refusalOf(request.url ?? "", request.headers);
    if (refusal) refuse(response, refusal);
    else if (request.url !== STATUS_PATH) forwarder.request(request, response);
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reader.status));
  });
  server.on("upgrade", (request, socket: Socket, head) => {
    const refusal = refusalOf(request.url ?? "", request.headers);
    if (refusal) return refuseOnSocket(socket, refusal);
    webSockets.add(socket.once("close", () => webSockets.delete(socket)));
    forwarder.upgrade(request, socket, head);
  });
  server.on("connect", (_request, socket: Socket) => {
    refuseOnSocket(socket, { status: 405, reason: "it opens no tunnels. Use its address as the base URL" });
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      // A WebSocket stays open between responses, so there is no end to wait for. Its client connects again.
      for (const socket of webSockets) socket.destroy();
      const sweep = setInterval(() => server.closeIdleConnections(), 100);
      const deadline = setTimeout(() => server.closeAllConnections(), FINISH_STREAMS_WITHIN_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(deadline);
      agent.destroy();
      await reader.stop();
      return reader.status;
    },
  };
}

async function agentFor(upstream: URL): Promise<HttpAgent> {
  // The timeout closes only idle connections. Without one, Node ignores how long the upstream says it keeps them.
  const options = { keepAlive: true, timeout: MINUTE_MS };
  const Agent = upstream.protocol === "https:" ? HttpsAgent : HttpAgent;
  return (await outboundAgent(upstream, options)) ?? new Agent(options);
}

function withoutRepeats(tell: (warning: string) => void): (warning: string) => void {
  const told = new LRUCache<string, true>({ max: 100, ttl: REPEAT_WARNING_AFTER_MS });
  return (warning) => {
    if (told.has(warning)) return;
    told.set(warning, true);
    tell(warning);
  };
}
