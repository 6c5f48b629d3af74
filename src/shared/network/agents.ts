import http from "node:http";
import https from "node:https";
import { addAbortSignal, type Duplex } from "node:stream";
import tls from "node:tls";
import { Agent, buildConnector, type Dispatcher, ProxyAgent } from "undici";
import { connectWithProxy } from "./connect.ts";
import { type ForwardProxy, proxyFor } from "./proxy-variables.ts";

/** Chooses the way for each connection, so a redirect to another host takes its own. `closing` ends them all. */
export function createDispatcher(closing?: AbortSignal): Dispatcher {
  const connect = buildConnector({});
  return new Agent({
    connect(options, callback) {
      const done: buildConnector.Callback = (...result) => {
        if (closing && result[1]) addAbortSignal(closing, result[1]);
        callback(...result);
      };
      const target = new URL(`${options.protocol}//${options.host}`);
      const proxy = proxyFor(target);
      if (!proxy) return connect(options, done);
      connectWithProxy(target, proxy).then(
        (socket) =>
          target.protocol === "https:" ? connect({ ...options, httpSocket: socket }, done) : done(null, socket),
        (error: Error) => callback(error, null),
      );
    },
  });
}

/** Hands a plain HTTP request to the proxy whole, with no tunnel. */
export function createForwarder({ origin, authorization }: ForwardProxy): Dispatcher {
  return new ProxyAgent({ uri: origin, token: authorization, proxyTunnel: false });
}

export function createAgent(target: URL, proxy: ForwardProxy, options: https.AgentOptions): http.Agent {
  const isSecure = target.protocol === "https:";
  function createConnection(request: tls.ConnectionOptions, done: (error: unknown, socket?: Duplex) => void): void {
    connectWithProxy(target, proxy)
      .then((socket) => (isSecure ? tls.connect({ ...request, socket }) : socket))
      .then((socket) => done(null, socket), done);
  }
  return Object.assign(isSecure ? new https.Agent(options) : new http.Agent(options), { createConnection });
}
