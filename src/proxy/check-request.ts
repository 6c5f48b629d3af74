import type { IncomingHttpHeaders } from "node:http";
import { isLoopback } from "../shared/network/addresses.ts";

export interface Refusal {
  status: number;
  reason: string;
}

/** How a container of Docker Desktop reaches this machine's loopback. Nobody can register a name under `.internal`. */
const DOCKER_HOST = "host.docker.internal";

/** Servers differ in what they decode and in which slash they take, so every spelling of `..` counts. */
const PARENT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){2}(?:[/\\;#]|%2f|%5c|$)/i;

/** Why the request is not passed on, if it is not. The reason never quotes the request, which may hold a key. */
export function refusalOf(target: string, headers: IncomingHttpHeaders): Refusal | undefined {
  if (!target.startsWith("/")) {
    return { status: 400, reason: "it serves one upstream. Use its address as the base URL, not as HTTP_PROXY" };
  }
  if (PARENT_SEGMENT.test(target.split("?", 1)[0] ?? "")) return { status: 400, reason: "a path may not hold `..`" };
  // A page can point its own name at 127.0.0.1, but its requests still bear that name.
  const name = headers.host?.replace(/:\d+$/, "");
  if (name !== undefined && name !== "127.0.0.1" && name !== DOCKER_HOST && !isLoopback(name)) {
    return { status: 403, reason: "it answers only as localhost" };
  }
  return isFromWebPage(headers) ? { status: 403, reason: "it takes no requests from other sites' pages" } : undefined;
}

function isFromWebPage({ origin, "sec-fetch-site": site }: IncomingHttpHeaders): boolean {
  // An image or a link bears no origin.
  if (origin === undefined) return site === "cross-site";
  if (!URL.canParse(origin)) return true;
  // Editors and desktop apps have schemes of their own, which no web page can claim.
  const { protocol, hostname } = new URL(origin);
  return (protocol === "http:" || protocol === "https:") && !isLoopback(hostname);
}

/** A base URL that ends in a slash gives `//v1/messages`, which a URL parser further on would take for a host. */
export const withOneLeadingSlash = (target: string): string => target.replace(/^[/\\]+/, "/");
