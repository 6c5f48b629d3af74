import type { Warned } from "../model/answer-warning.ts";
import { messageOf, UnavailableError, UserError } from "../shared/errors.ts";
import { outboundFetch } from "../shared/network/outbound.ts";
import { ProxyError } from "../shared/network/proxy-error.ts";
import { type Params, queryString } from "../shared/query-string.ts";
import { plain, tell } from "./output.ts";

export interface RequestOptions {
  query?: Params;
  /** Sent as JSON, unless it is bytes. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** A running service, as commands reach it. Only one process can open the embedded store, so they go through here. */
export class ServiceClient {
  readonly url: string;
  readonly #token: string | undefined;

  constructor(url: string, token: string | undefined = process.env.TOOLNINES_TOKEN) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new UserError(`"${url}" is not a URL such as http://127.0.0.1:4318`);
    }
    this.url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  async json<Answer>(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    const response = await this.request(method, path, options);
    if (!response.headers.get("content-type")?.includes("json")) {
      throw new UserError(
        `What answers at ${this.url} is not toolnines. Name the service with --url or TOOLNINES_URL.`,
      );
    }
    const answer = (await response.json()) as Answer & Warned;
    // The warnings of a POST are about its events, and the sender reports those.
    if (method === "GET") for (const { message } of answer.warnings ?? []) tell(plain(`Warning: ${message}`));
    return answer;
  }

  /** Throws an UnavailableError for what may pass by itself, and a UserError for any other answer but 2xx. */
  async request(method: string, path: string, { query = {}, body, headers }: RequestOptions = {}): Promise<Response> {
    const url = this.url + path + queryString(query);
    const isJson = body !== undefined && !(body instanceof Uint8Array);
    const response = await outboundFetch(url, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: {
        ...(isJson && { "content-type": "application/json" }),
        ...(this.#token && { authorization: `Bearer ${this.#token}` }),
        ...headers,
      },
    }).catch((error: Error) => {
      if (error.cause instanceof ProxyError) {
        throw new UnavailableError(`Cannot reach ${this.url}: ${error.cause.message}`, 503);
      }
      const advice = "Start it with `toolnines serve`, or name it with --url or TOOLNINES_URL.";
      throw new UnavailableError(
        `No service answers at ${this.url} (${messageOf(error.cause ?? error)}). ${advice}`,
        503,
      );
    });
    if (response.ok) return response;

    const { error = response.statusText } = (await response.json().catch(() => ({}))) as { error?: string };
    const message = `${this.url} answered ${response.status}: ${error}`;
    if (response.status === 429) throw new UnavailableError(message, 429);
    if ([502, 503, 504].includes(response.status)) throw new UnavailableError(message, 503);
    const needsToken = response.status === 401 || response.status === 403;
    throw new UserError(
      needsToken ? `${message}. Commands read their token from TOOLNINES_TOKEN.` : message,
      response.status,
    );
  }
}
