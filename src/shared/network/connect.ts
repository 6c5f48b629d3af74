import dns from "node:dns/promises";
import { once } from "node:events";
import { STATUS_CODES } from "node:http";
import net, { type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Client } from "undici";
import { messageOf } from "../errors.ts";
import { MINUTE_MS, SECOND_MS } from "../time.ts";
import { isPrivateAddress, withoutBrackets } from "./addresses.ts";
import { ProxyError } from "./proxy-error.ts";
import { type ForwardProxy, portOf } from "./proxy-variables.ts";

// Together these stay under the 10 s that a delivery has, so that a silent proxy is named, and is no bare timeout.
const LOOKUP_TIMEOUT_MS = SECOND_MS;
const DIRECT_TIMEOUT_MS = 1.5 * SECOND_MS;
const TUNNEL_TIMEOUT_MS = 7 * SECOND_MS;

/** Behind a proxy, a lookup of a public name often gets no answer, so not every connection should wait for one. */
const outsideHosts = new LRUCache<string, true>({ max: 100, ttl: MINUTE_MS });

async function isPrivateHost(host: string): Promise<boolean> {
  if (outsideHosts.has(host)) return false;
  const lookup = dns.lookup(host, { all: true }).catch(() => []);
  const found = await Promise.race([lookup, sleep(LOOKUP_TIMEOUT_MS, [], { ref: false })]);
  const isPrivate = found.length > 0 && found.every(({ address }) => isPrivateAddress(address));
  if (!isPrivate) outsideHosts.set(host, true);
  return isPrivate;
}

async function connectIfPrivate(target: URL): Promise<Socket | undefined> {
  const host = withoutBrackets(target.hostname);
  if (!(await isPrivateHost(host))) return undefined;
  const socket = net.connect({ host, port: portOf(target) });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(DIRECT_TIMEOUT_MS) });
    return socket;
  } catch {
    socket.destroy();
    return undefined;
  }
}

async function openTunnel(target: URL, proxy: ForwardProxy): Promise<Socket> {
  const path = `${target.hostname}:${portOf(target)}`;
  const headers = { host: path, ...(proxy.authorization && { "proxy-authorization": proxy.authorization }) };
  const client = new Client(proxy.origin);
  const silence = new Error(`no answer in ${TUNNEL_TIMEOUT_MS / SECOND_MS} s`);
  const timer = setTimeout(() => client.destroy(silence), TUNNEL_TIMEOUT_MS);
  const { socket, statusCode } = await client
    .connect({ path, headers })
    .catch((error: unknown) => {
      throw new ProxyError(proxy, `did not connect to ${path} (${messageOf(error)})`);
    })
    .finally(() => {
      clearTimeout(timer);
      return client.destroy();
    });
  if (statusCode >= 200 && statusCode < 300) return socket as Socket;
  socket.on("error", () => undefined).destroy();
  const answer = `HTTP ${statusCode} ${STATUS_CODES[statusCode] ?? ""}`.trim();
  throw new ProxyError(proxy, `refused to connect to ${path} (${answer})`, statusCode);
}

/**
 * A plain connection to a host for which the environment names a proxy. A host on a private network is tried directly
 * first: Docker and Kubernetes hand the variables to every container, and NO_PROXY seldom lists its neighbours.
 */
export async function connectWithProxy(target: URL, proxy: ForwardProxy): Promise<Socket> {
  const socket = (await connectIfPrivate(target)) ?? (await openTunnel(target, proxy));
  return socket.setNoDelay().setKeepAlive(true, MINUTE_MS);
}
