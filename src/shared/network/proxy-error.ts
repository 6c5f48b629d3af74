import type { ForwardProxy } from "./proxy-variables.ts";

const LOGIN_ADVICE = "Check the user and password in HTTPS_PROXY and HTTP_PROXY.";
const HOST_ADVICE = "Check the proxy, or add the host to NO_PROXY.";

/** The proxy stood in the way, so this says nothing of what the destination would answer. */
export class ProxyError extends Error {
  constructor({ origin }: ForwardProxy, what: string, status?: number) {
    super(`the proxy ${origin} ${what}. ${status === 407 ? LOGIN_ADVICE : HOST_ADVICE}`);
  }
}
