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
    if (!head && isUpgrade) warn("A WebSocket is passed on but not reported: only those of the Responses API are read");
    else if (!head && request.method === "POST" && OTHER_MODEL_API.test(request.url)) {
      warn(
        "A model call is passed on but not reported: only Responses, Chat Completions, Messages and generateContent are read",
      );
    }
    const copy = head && copies.begin(head);
    if (copy) copyOf.set(request, copy);
    copy?.encoding("request", request.headers["content-encoding"]);
    request.headers = headersToPass(request.rawHeaders, request.headers["transfer-encoding"] !== undefined);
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
    adaptHead(answer, response);
    // Node holds headers back until the body starts, and a model may think for minutes before that.
    setImmediate(() => response.headersSent || response.flushHeaders());
  });

  proxy.on("proxyReqWs", (outgoing, request, socket) => {
    const handedOverAt = socket.bytesWritten;
    socket.once("close", () => outgoing.destroy());
    outgoing.once("error", (error) => {
      if (socket.writable && socket.bytesWritten === handedOverAt) refuseOnSocket(socket, failureOf(error));
    });
    outgoing.once("upgrade", (_answer, upstreamSocket) => {
      socket.once("close", () => upstreamSocket.destroySoon());
      upstreamSocket.once("close", () => socket.destroySoon());
      const copy = copyOf.get(request);
      if (!copy) return;
      socket.once("pipe", () => {
        socket.on("data", (chunk) => copy.data("request", chunk));
        upstreamSocket.on("data", (chunk) => copy.data("response", chunk));
      });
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

/** Changes only what belongs to the connection, and what Node reads but throws on writing. */
function adaptHead(answer: IncomingMessage, response: ServerResponse): void {
  const { headers, statusCode = 0, statusMessage = "" } = answer;
  headers.connection = response.shouldKeepAlive ? "keep-alive" : "close";
  delete headers["keep-alive"];
  response.sendDate = false;
  const isChunked = headers["transfer-encoding"] && response.req.httpVersion !== "1.0";
  if (!isChunked || statusCode === 204 || statusCode === 304) delete headers.trailer;
  if (statusCode < 100) answer.statusCode = 502;
  answer.statusMessage = statusMessage.replace(/[^\t\x20-\x7e\x80-\xff]/g, "");
}

/** Legacy completions, Gemini's Interactions, Bedrock's own APIs and Ollama's. */
const OTHER_MODEL_API =
  /^[^?]*\/(?:completions|interactions|invoke|invoke-with-response-stream|converse|converse-stream|api\/chat)(?:\?|$)/;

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
