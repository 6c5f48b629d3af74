import { type Agent, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { createProxyServer } from "httpxy";
import { modelApiAt } from "../sdk/exchange/paths.ts";
import { ProxyError } from "../shared/network/proxy-error.ts";
import { type Refusal, withOneLeadingSlash } from "./check-request.ts";
import type { Copies, Copy } from "./copies.ts";
import { headersToPass, headersToRead, inPairs } from "./headers.ts";
import type { Head } from "./messages.ts";

export interface ForwarderOptions {
  upstream: URL;
  agent: Agent;
  copies: Copies;
  warn(warning: string): void;
}

export interface Forwarder {
  request(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void;
}

/** Passes requests and WebSockets to the upstream, and copies those that call a model. */
export function createForwarder({ upstream, agent, copies, warn }: ForwarderOptions): Forwarder {
  const proxy = createProxyServer({ target: upstream, agent, changeOrigin: true, preserveHeaderKeyCase: true });
  const copyOf = new WeakMap<IncomingMessage, Copy>();

  function prepare(request: IncomingMessage, isUpgrade: boolean): Copy | undefined {
    request.url = withOneLeadingSlash(request.url ?? "/");
    const head = headOf(upstream.pathname.replace(/\/$/, "") + request.url, request, isUpgrade);
    const copy = head && copies.begin(head);
    if (copy) copyOf.set(request, copy);
    copy?.encoding("request", request.headers["content-encoding"]);
    request.headers = headersToPass(request.rawHeaders);
    return copy;
  }

  function failureOf(error: NodeJS.ErrnoException): Refusal {
    // Of any other error only the code is told, since its message may quote the request.
    const cause = error instanceof ProxyError ? error.message : (error.code ?? error.name);
    warn(`No answer from ${upstream.origin} (${cause})`);
    return { status: 502, reason: `no answer from ${upstream.origin} (${cause})` };
  }

  // A listener for data sets a body flowing, so each is added only as the library begins to pipe that body.
  proxy.on("proxyReq", (outgoing, request) => {
    const copy = copyOf.get(request);
    if (copy) request.on("data", (chunk) => copy.data("request", chunk));
    request.on("end", () => {
      copy?.requestEnd();
      if (request.rawTrailers.length > 0) outgoing.addTrailers(inPairs(request.rawTrailers));
    });
  });

  proxy.on("proxyRes", (answer, request, response) => {
    const copy = copyOf.get(request);
    copy?.encoding("response", answer.headers["content-encoding"]);
    if (copy) answer.on("data", (chunk) => copy.data("response", chunk));
    answer.on("end", () => {
      copy?.end();
      if (answer.rawTrailers.length > 0) response.addTrailers(inPairs(answer.rawTrailers));
    });
    response.sendDate = false;
    // Node holds headers back until the body starts, and a model may think for minutes before that.
    setImmediate(() => response.headersSent || response.destroyed || response.flushHeaders());
  });

  proxy.on("proxyReqWs", (outgoing, request, socket) => {
    const handedOverAt = socket.bytesWritten;
    socket.once("close", () => outgoing.destroy());
    outgoing.once("error", (error) => {
      if (socket.writable && socket.bytesWritten === handedOverAt) refuseOnSocket(socket, failureOf(error));
    });
    outgoing.once("upgrade", (_answer, upstreamSocket) => {
      const copy = copyOf.get(request);
      if (copy) socket.on("data", (chunk) => copy.data("request", chunk));
      if (copy) upstreamSocket.on("data", (chunk) => copy.data("response", chunk));
      socket.once("close", () => upstreamSocket.destroySoon());
      upstreamSocket.once("close", () => socket.destroySoon());
    });
  });

  return {
    request(request, response) {
      const copy = prepare(request, false);
      if (copy) response.once("close", copy.end);
      proxy.web(request, response).catch((error) => {
        if (response.headersSent || response.destroyed) return void response.destroy();
        request.resume();
        refuse(response, failureOf(error));
      });
    },

    upgrade(request, socket, head) {
      const copy = prepare(request, true);
      if (copy) socket.once("close", copy.end);
      Object.assign(request.headers, { connection: "Upgrade", upgrade: "websocket" });
      proxy.ws(request, socket, {}, head).catch(() => socket.destroySoon());
    },
  };
}

function headOf(target: string, { method, headers }: IncomingMessage, isUpgrade: boolean): Head | undefined {
  const isCompaction = /^[^?]*\/responses\/compact(?:\?|$)/.test(target);
  const called = modelApiAt(isCompaction ? "/responses" : target);
  if (!called || (isUpgrade ? called.api !== "openai-responses" : method !== "POST")) return undefined;
  const form = isUpgrade ? "websocket" : isCompaction ? "compaction" : "http";
  return { ...called, form, time: Date.now(), headers: headersToRead(headers) };
}

/** In the shape that the clients of all four APIs show to their user. */
const errorBody = ({ status, reason }: Refusal): string =>
  JSON.stringify({
    type: "error",
    error: { type: "proxy_error", code: status, message: `toolnines proxy: ${reason}` },
  });

export function refuse(response: ServerResponse, refusal: Refusal): void {
  response.writeHead(refusal.status, { "content-type": "application/json" }).end(errorBody(refusal));
}

/** For a connection that Node has handed over bare, as it does for an upgrade or a CONNECT. */
export function refuseOnSocket(socket: Socket, refusal: Refusal): void {
  const body = errorBody(refusal);
  const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
  socket
    .on("error", () => undefined)
    .write(`HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}\r\n${headers}\r\n\r\n${body}`);
  socket.destroySoon();
}
