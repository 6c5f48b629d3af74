import type { Agent } from "node:http";
import type { AgentOptions } from "node:https";
import type { Dispatcher } from "undici";
import { messageOf } from "../errors.ts";
import { ProxyError } from "./proxy-error.ts";
import { type ForwardProxy, hasProxy, proxyFor } from "./proxy-variables.ts";

// Every HTTP request that leaves the process takes one of these three, which honour HTTPS_PROXY, HTTP_PROXY and
// NO_PROXY. undici is loaded only when one of them names a proxy.

/** Node's own `fetch` takes the package's dispatchers, though its types describe another version of them. */
export const viaDispatcher = (dispatcher: Dispatcher | undefined): object => ({ dispatcher });

/** What a proxy answers with when it will not or cannot pass a request on. */
const PROXY_STATUSES = [400, 403, 405, 407, 502, 503, 504];

let shared: Dispatcher | undefined;

/**
 * For a library that takes an undici dispatcher. Undefined when no proxy is set. With `closing` it is a dispatcher of
 * the caller's own, whose connections end at that signal.
 */
export async function outboundDispatcher(closing?: AbortSignal): Promise<Dispatcher | undefined> {
  if (!hasProxy()) return undefined;
  const { createDispatcher } = await import("./agents.ts");
  if (closing) return createDispatcher(closing);
  shared ??= createDispatcher();
  return shared;
}

/** For `node:http` and `node:https` requests to this one origin. Undefined when it has no proxy. */
export async function outboundAgent(target: URL, options: AgentOptions = {}): Promise<Agent | undefined> {
  const proxy = proxyFor(target);
  return proxy && (await import("./agents.ts")).createAgent(target, proxy, options);
}

/** `fetch`. When the proxy is at fault it fails as it does for any network error, with a ProxyError as the cause. */
export async function outboundFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const dispatcher = await outboundDispatcher();
  if (!dispatcher) return fetch(url, init);
  try {
    return await fetch(url, { ...init, ...viaDispatcher(dispatcher) });
  } catch (error) {
    const target = new URL(url);
    const proxy = target.protocol === "http:" && (error as Error).cause instanceof ProxyError && proxyFor(target);
    if (!proxy) throw error;
    return forward(target, init, proxy);
  }
}

/**
 * Many proxies open tunnels to port 443 alone. Forwarding is the second choice, because the proxy's own refusal then
 * looks like an answer of the destination.
 */
async function forward(target: URL, init: RequestInit | undefined, proxy: ForwardProxy): Promise<Response> {
  const forwarder = (await import("./agents.ts")).createForwarder(proxy);
  const failure = (what: string, status?: number): Error =>
    new TypeError("fetch failed", { cause: new ProxyError(proxy, what, status) });
  const response = await fetch(target, { ...init, ...viaDispatcher(forwarder) })
    .catch((error: Error) => {
      const reason = messageOf(error.cause ?? error);
      throw failure(
        `did not pass a request on to ${target.host} (${reason})`,
        reason.includes("(407)") ? 407 : undefined,
      );
    })
    // It closes once the body has been read.
    .finally(() => void forwarder.close());
  if (!PROXY_STATUSES.includes(response.status)) return response;
  await response.body?.cancel();
  throw failure(`answered HTTP ${response.status}, for itself or for ${target.host}`, response.status);
}
