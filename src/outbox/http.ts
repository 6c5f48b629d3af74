import querystring from "node:querystring";
import { REQUEST_TIMEOUT_MS } from "../model/delivery.ts";
import { truncate } from "../shared/format.ts";
import { outboundFetch } from "../shared/network/outbound.ts";
import { VERSION } from "../shared/package-files.ts";
import { MINUTE_MS } from "../shared/time.ts";
import { httpUrl } from "./secret.ts";
import { RateLimitError, RefusedError, retryAfterMs, SetupError, serverTime } from "./send-errors.ts";

interface JsonRequest {
  url: string;
  /** Sent as JSON. Without it the request is a GET. */
  body?: object | undefined;
  headers?: Record<string, string>;
  /** What to check when the destination does not know the address or the sender. */
  remedy: string;
}

/** One request, never repeated here: retrying is the outbox's job. Errors leave the URL out, as it may be a secret. */
export async function request({ url, body, headers, remedy }: JsonRequest): Promise<Response> {
  if (!httpUrl.safeParse(url).success) throw new SetupError("its address is not an http or https URL", remedy);
  const target = new URL(url);
  // fetch refuses a URL with credentials in it.
  const login = target.username && querystring.unescape(`${target.username}:${target.password}`);
  [target.username, target.password] = ["", ""];
  return outboundFetch(target, {
    method: body ? "POST" : "GET",
    body: body ? JSON.stringify(body) : null,
    headers: {
      "user-agent": `toolnines/${VERSION}`,
      ...(body && { "content-type": "application/json" }),
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
      ...headers,
    },
    // A followed redirect would turn the POST into a GET, and report success.
    redirect: "manual",
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
}

/** Shorter parts of an address are ordinary words, and no key. */
const MIN_SECRET_LENGTH = 12;

/** What an answer says, without the key in its address: error pages commonly quote the path that was asked for. */
async function bodyText(response: Response): Promise<string> {
  const { pathname, search } = new URL(response.url);
  const keys = `${pathname}${search}`.split(/[^\w-]+/).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  const text = keys.reduce((rest, key) => rest.replaceAll(key, "…"), await response.text());
  return truncate(text.replace(/\s+/g, " "), 200);
}

/** The error that tells the outbox what to do about an answer other than 2xx. */
export async function failureOf(response: Response, remedy: string): Promise<Error> {
  const { status, headers } = response;
  const message = `HTTP ${status} ${await bodyText(response)}`.trim();
  const waitMs = retryAfterMs(headers.get("retry-after"), serverTime(headers.get("date")));
  if (status === 429 || (status >= 500 && waitMs)) return new RateLimitError(message, waitMs ?? MINUTE_MS);
  if (status >= 500 || status === 408) return new Error(message);
  // As Go's and nginx's servers word it.
  if (status === 400 && /HTTP request (?:was sent )?to (?:an )?HTTPS/.test(message)) {
    return new SetupError(message, "Its address must begin with https://.");
  }
  return [400, 413, 422].includes(status) ? new RefusedError(message) : new SetupError(message, remedy);
}

export async function postJson(url: string, body: object, remedy: string, headers = {}): Promise<void> {
  const response = await request({ url, body, headers, remedy });
  if (!response.ok) throw await failureOf(response, remedy);
  await response.body?.cancel();
}
