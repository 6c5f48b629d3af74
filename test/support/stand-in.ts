import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Request {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
}

export interface Answer {
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Fault extends Answer {
  /** The request is carried out first, so only its answer is lost. */
  afterWrite?: boolean;
  /** No answer comes until this settles. */
  heldUntil?: Promise<unknown>;
  times?: number;
}

/** A hosted service, played on a port of this machine until the test ends. */
export async function standIn(answer: (request: Request) => Answer = () => ({})) {
  const requests: Request[] = [];
  const faults: (Fault & { pattern: RegExp; times: number })[] = [];
  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams: query } = new URL(incoming.url ?? "", "http://stand-in");
    const bytes = await buffer(incoming).catch(() => Buffer.alloc(0));
    const request = { method: incoming.method ?? "", path, query, headers: incoming.headers, bytes, text: `${bytes}` };
    requests.push(request);
    const fault = faults.find(({ pattern, times }) => times > 0 && pattern.test(`${request.method} ${path}`));
    if (fault) fault.times--;
    if (fault?.afterWrite) answer(request);
    await fault?.heldUntil;
    const { status = 200, body = {}, headers } = fault ?? answer(request);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return {
    server,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    /** Spoils the next request, or the next `times`, whose "METHOD /path" matches. */
    fail: (pattern: RegExp, fault: Fault) => void faults.push({ times: 1, ...fault, pattern }),

    count: (pattern: RegExp) => requests.filter(({ method, path }) => pattern.test(`${method} ${path}`)).length,
  };
}
