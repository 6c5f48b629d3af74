import type { IncomingHttpHeaders } from "node:http";

const OWN_PREFIX = "x-toolnines-";

const NOT_PASSED = new Set([
  "host",
  // These are about the connection to the proxy. Node has answered `expect` already.
  ...["connection", "keep-alive", "upgrade", "http2-settings", "expect", "proxy-connection", "proxy-authorization"],
  // By these a gateway at the upstream could be made to choose another host or path.
  ...["forwarded", "x-forwarded-host", "x-forwarded-server", "x-host", "x-original-url", "x-rewrite-url"],
]);

/** The library looks for these in lower case. */
const FRAMING = ["content-length", "transfer-encoding"];

/** The request's headers for the upstream, in the order and the spelling that they came in. */
export function headersToPass(raw: readonly string[], isChunked: boolean): Record<string, string | string[]> {
  const passed: Record<string, string | string[]> = Object.create(null);
  const spellings = new Map<string, string>();
  for (let index = 0; index < raw.length; index += 2) {
    const [name = "", value = ""] = [raw[index], raw[index + 1]];
    const key = name.toLowerCase();
    if (NOT_PASSED.has(key) || key.startsWith(OWN_PREFIX)) continue;
    // Node refuses to announce trailers on a body that cannot have any.
    if (key === "trailer" && !isChunked) continue;
    const spelling = FRAMING.includes(key) ? key : (spellings.get(key) ?? name);
    spellings.set(key, spelling);
    const earlier = passed[spelling];
    passed[spelling] = earlier === undefined ? value : [earlier, value].flat();
  }
  return passed;
}

/** By name, since a prefix such as `x-claude-code-` also covers signatures and credentials. */
const NAMING = new Set([
  "user-agent",
  "x-claude-code-session-id",
  "x-claude-code-agent-id",
  "x-claude-code-request-class",
  "x-claude-code-prev-tool-durations",
  "session-id",
  "session_id",
  "thread-id",
  "x-codex-parent-thread-id",
  "x-session-id",
  "x-parent-session-id",
]);

/** The only headers that the reader is given. */
export function headersToRead(headers: IncomingHttpHeaders): Record<string, string> {
  const read: Record<string, string> = {};
  for (const name in headers) {
    if (NAMING.has(name) || name.startsWith(OWN_PREFIX)) read[name] = String(headers[name]);
  }
  return read;
}

/** Raw headers or trailers as names with their values. */
export function inPairs(raw: readonly string[]): [string, string][] {
  return raw.flatMap((name, index): [string, string][] => (index % 2 === 0 ? [[name, raw[index + 1] ?? ""]] : []));
}
