import { isIP } from "node:net";
import querystring from "node:querystring";
import { isInRange, isLoopback, withoutBrackets } from "./addresses.ts";

export interface ForwardProxy {
  /** Holds no credentials, so it may be logged. */
  origin: string;
  /** For `Proxy-Authorization`. */
  authorization: string | undefined;
}

type Environment = Record<string, string | undefined>;

const PROXY_VARIABLES = ["https_proxy", "http_proxy"] as const;

/** The lower-case name wins, as in curl. An empty value, which Compose gives for an unset one, counts as none. */
const read = (environment: Environment, name: string): string =>
  environment[name]?.trim() || environment[name.toUpperCase()]?.trim() || "";

function parseProxy(text: string): ForwardProxy | undefined {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  // A password with a bare `/`, `?` or `#` makes part of the login look like the host, which would then be logged.
  if (!url || !/^https?:$/.test(url.protocol) || `${url.pathname}${url.search}${url.hash}`.includes("@")) {
    return undefined;
  }
  const login = url.username && querystring.unescape(`${url.username}:${url.password}`);
  return { origin: url.origin, authorization: login ? `Basic ${Buffer.from(login).toString("base64")}` : undefined };
}

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === "https:" ? 443 : 80);

/** An entry of NO_PROXY is `*`, a range, or an address or a domain (with its subdomains) and perhaps a port. */
function isExemptedBy(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  if (entry.includes("/")) return isInRange(target.hostname, entry);
  const [, name = entry, port] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  if (port && Number(port) !== portOf(target)) return false;
  const host = withoutBrackets(target.hostname).replace(/\.$/, "");
  const domain = withoutBrackets(name).replace(/^\*?\.|\.$/g, "");
  return host === domain || (!isIP(host) && host.endsWith(`.${domain}`));
}

/** A service that listens on every address prints one of these as its own. */
const isThisMachine = (hostname: string): boolean => isLoopback(hostname) || ["0.0.0.0", "[::]"].includes(hostname);

/** The proxy that the environment names for this URL. Loopback has none, since a proxy would reach its own. */
export function proxyFor(target: URL, environment: Environment = process.env): ForwardProxy | undefined {
  const proxy = parseProxy(read(environment, target.protocol === "https:" ? "https_proxy" : "http_proxy"));
  if (!proxy || isThisMachine(target.hostname)) return undefined;
  const exemptions = read(environment, "no_proxy")
    .toLowerCase()
    .split(/[\s,]+/);
  return exemptions.some((entry) => entry && isExemptedBy(entry, target)) ? undefined : proxy;
}

export const hasProxy = (environment: Environment = process.env): boolean =>
  PROXY_VARIABLES.some((name) => parseProxy(read(environment, name)));

/** For each variable that is ignored, why. Its value is left out, since it may hold a password. */
export function proxyWarnings(environment: Environment = process.env): string[] {
  return PROXY_VARIABLES.filter((name) => read(environment, name) && !parseProxy(read(environment, name))).map(
    (name) =>
      `${name.toUpperCase()} is ignored: expected http://host:port or https://host:port, with any login percent-encoded`,
  );
}
