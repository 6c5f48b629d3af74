import { isObject, parseJson } from "./exchange/json.ts";
import { modelApiAt } from "./exchange/paths.ts";
import type { Exchange } from "./exchange/reduce.ts";

export type Fetch = typeof globalThis.fetch;

/** Neither method throws. */
export interface RunningExchange {
  asked(exchange: Exchange): void;
  ended(readResponse: () => string | undefined): void;
}

export type BeginExchange = () => RunningExchange;

/** A longer response is passed on whole, and reported from its first part. */
const LARGEST_RESPONSE_BYTES = 64 * 1024 * 1024;

export function wrapFetch(begin: BeginExchange, inner: Fetch | undefined): Fetch {
  return async (input, init) => {
    const send = inner ?? globalThis.fetch;
    const call = modelCallOf(input, init);
    if (!call) return send(input, init);
    const exchange = begin();
    void call.body.then((text) => {
      const request = parseJson(text);
      if (isObject(request)) exchange.asked({ api: call.api, model: call.model, request });
    });
    try {
      return observe(await send(input, init), exchange.ended);
    } catch (error) {
      void call.body.then(() => exchange.ended(() => undefined));
      throw error;
    }
  };
}

interface ModelRequest extends Pick<Exchange, "api" | "model"> {
  body: Promise<string>;
}

function modelCallOf(input: Parameters<Fetch>[0], init: RequestInit | undefined): ModelRequest | undefined {
  const request = input instanceof Request ? input : undefined;
  const called = modelApiAt(request?.url ?? String(input));
  const body = called && bodyOf(request, init?.body);
  return body && called && { ...called, body };
}

/** A body that is a stream can be read only once, so it is left to the provider. */
function bodyOf(request: Request | undefined, body: RequestInit["body"]): Promise<string> | undefined {
  if (typeof body === "string") return Promise.resolve(body);
  if (body instanceof Uint8Array || body instanceof ArrayBuffer) return Promise.resolve(new TextDecoder().decode(body));
  if (body || !request?.body || request.bodyUsed || request.body.locked) return undefined;
  return request
    .clone()
    .text()
    .catch(() => "");
}

/**
 * Copies the body as the caller reads it. A `clone()` would read ahead, and would keep the connection open, and
 * the model writing, after the caller had cancelled.
 */
function observe(response: Response, finish: RunningExchange["ended"]): Response {
  if (!(response.body instanceof ReadableStream) || response.body.locked || response.status > 599) {
    finish(() => undefined);
    return response;
  }
  const reader: ReadableStreamDefaultReader<Uint8Array> = response.body.getReader();
  const chunks: Buffer[] = [];
  let size = 0;
  let hasEnded = false;
  const end = (): void => {
    if (hasEnded) return;
    hasEnded = true;
    finish(() => new TextDecoder().decode(Buffer.concat(chunks)));
  };
  // An abort fails the body even when nobody is reading it.
  reader.closed.catch(end);
  const body = new ReadableStream({
    type: "bytes",
    async pull(controller) {
      let { value } = await reader.read();
      while (value?.length === 0) ({ value } = await reader.read());
      if (hasEnded) return;
      if (!value) {
        end();
        controller.close();
        controller.byobRequest?.respond(0);
        return;
      }
      size += value.length;
      if (size <= LARGEST_RESPONSE_BYTES) chunks.push(Buffer.from(value));
      // A byte stream takes over the memory that it is given, which may be a pool's.
      controller.enqueue(new Uint8Array(value));
    },
    cancel(reason) {
      end();
      return reader.cancel(reason);
    },
  });
  return standingIn(new Response(body, { status: response.status, headers: response.headers }), response);
}

/** Gives a made response what only a fetched one has. */
function standingIn(copy: Response, original: Response): Response {
  const fetched = ["url", "redirected", "type", "statusText", "headers"] as const;
  return Object.defineProperties(copy, {
    ...Object.fromEntries(fetched.map((field) => [field, { value: original[field] }])),
    clone: { value: () => standingIn(Response.prototype.clone.call(copy), original) },
  });
}
