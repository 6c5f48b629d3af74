import dns from "node:dns";
import { createServer, type IncomingMessage, request } from "node:http";
import { connect, type Socket } from "node:net";
import { onTestFinished, vi } from "vitest";
import { listen } from "./ports.ts";

export const PROXY_LOGIN = "ada:s3cret%2Fword";

/** No name is really looked up: those given are on this machine, and no other exists. */
export function knowOnly(...names: string[]) {
  const find = (host: string) => (names.includes(host) ? [{ address: "127.0.0.1", family: 4 }] : []);
  const { lookup } = dns;
  function fakeLookup(host: string, ...rest: [object, (error: Error) => void]) {
    if (host === "127.0.0.1" || names.includes(host)) return lookup("127.0.0.1", ...rest);
    process.nextTick(rest[1], new Error(`getaddrinfo ENOTFOUND ${host}`));
  }
  const spies = [
    vi.spyOn(dns.promises, "lookup").mockImplementation((async (host: string) => find(host)) as never),
    vi.spyOn(dns, "lookup").mockImplementation(fakeLookup as never),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
}

/** An outgoing proxy, named in the environment until the test ends. It finds every host on this machine. */
export async function forwardProxy({ privateHosts = [] as string[] } = {}) {
  knowOnly(...privateHosts);
  /** The status with which it refuses tunnels, and requests that are handed to it whole. */
  const refusing: { tunnels?: number; requests?: number } = {};
  const seen: string[] = [];
  const sockets = new Set<Socket>();
  const expected = `Basic ${btoa(decodeURIComponent(PROXY_LOGIN))}`;
  function refusalOf({ method, url, headers }: IncomingMessage, status: number | undefined) {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] === expected ? status : 407;
  }

  const server = createServer((incoming, response) => {
    const status = refusalOf(incoming, refusing.requests);
    if (status) return void response.writeHead(status).end("Access denied");
    const { port, pathname, search } = new URL(incoming.url ?? "");
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const onward = request({ host: "127.0.0.1", port, path: pathname + search, method: incoming.method, headers });
    onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)));
    incoming.pipe(onward).on("error", () => response.writeHead(503).end());
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => undefined)));
  server.on("connect", (incoming, client) => {
    const status = refusalOf(incoming, refusing.tunnels);
    if (status) return void client.end(`HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
    const onward = connect(Number(incoming.url?.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      client.pipe(onward).pipe(client);
    });
    sockets.add(onward.on("error", () => client.end("HTTP/1.1 503 No\r\n\r\n")));
  });

  const origin = `http://127.0.0.1:${await listen(server)}`;
  for (const name of ["https_proxy", "http_proxy"]) vi.stubEnv(name, origin.replace("//", `//${PROXY_LOGIN}@`));
  vi.stubEnv("no_proxy", "exempt.test");
  function close() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    vi.unstubAllEnvs();
    close();
  });
  return { origin, seen, refusing, close };
}

/** A stand-in's address under a name that only the proxy can find. */
export const named = (url: string, name = "outside.test") => url.replace("127.0.0.1", name);
