import type { LRUCache } from "lru-cache";
import { parseJson } from "../../intake/json/parse-json.ts";
import { asObject, asObjects, asText, type Json } from "../../sdk/exchange/json.ts";
import { readResponse } from "../../sdk/exchange/reduce.ts";
import { PROXY_LIMITS } from "../limits.ts";
import type { Head } from "../messages.ts";
import { TooLargeError } from "./decode.ts";
import type { BodyPiece, OpenCopy } from "./open-copy.ts";
import type { Reporter, ReportResponse } from "./reporter.ts";
import { SocketMessages } from "./socket-messages.ts";

/** Each socket's conversation up to its last response, as the provider also keeps it. */
export type SocketHistories = LRUCache<object, { responseId: string; items: Json[] }>;

const LAST_EVENTS: readonly unknown[] = ["response.completed", "response.failed", "response.incomplete", "error"];

interface Asked {
  request: Json;
  time: number;
  size: number;
  events: Json[];
  reportResponse?: ReportResponse;
}

/** The Responses API over a WebSocket: each `response.create` is a request, and is answered by a stream's events. */
export class SocketExchanges implements OpenCopy {
  readonly #head: Head;
  readonly #reporter: Reporter;
  readonly #histories: SocketHistories;
  readonly #messages = { request: new SocketMessages("request"), response: new SocketMessages("response") };
  /** Oldest first, which is the order that they are answered in. */
  readonly #asked: Asked[] = [];

  constructor(head: Head, reporter: Reporter, histories: SocketHistories) {
    this.#head = head;
    this.#reporter = reporter;
    this.#histories = histories;
  }

  get heldBytes(): number {
    const { request, response } = this.#messages;
    return this.#asked.reduce((sum, { size }) => sum + size, request.heldBytes + response.heldBytes);
  }

  async take(piece: BodyPiece): Promise<void> {
    if (piece.kind !== "data") return;
    for (const bytes of await this.#messages[piece.side].read(piece.bytes)) {
      const message = asObject(parseJson(bytes.toString()).value);
      if (piece.side === "response") this.#takeEvent(message, bytes.length, piece.time);
      else if (message.type === "response.create") this.#takeRequest(message, bytes.length, piece.time);
    }
  }

  readRequestIfBefore(time: number): void {
    const [asked] = this.#asked;
    if (asked && asked.time < time) this.#read(asked);
  }

  end(time: number): void {
    this.#messages.request.close();
    this.#messages.response.close();
    try {
      while (this.#asked.length > 0) this.#finish(time);
    } finally {
      this.#histories.delete(this);
    }
  }

  /** With its history put back, a request is measured and checked as it would be over HTTP. */
  #takeRequest(message: Json, size: number, time: number): void {
    const { previous_response_id: previous, ...rest } = message;
    const history = this.#histories.get(this);
    const goesOn = history !== undefined && history.responseId === previous;
    const request = goesOn ? { ...rest, input: [...history.items, ...itemsOf(message)] } : message;
    this.#asked.push({ request, time, size, events: [] });
  }

  #takeEvent(event: Json, size: number, time: number): void {
    const [asked] = this.#asked;
    // The deltas add up to the items, which follow them whole.
    if (!asked || asText(event.type)?.endsWith(".delta")) return;
    asked.events.push(event);
    asked.size += size;
    if (asked.size > 2 * PROXY_LIMITS.bodyBytes) throw new TooLargeError();
    if (LAST_EVENTS.includes(event.type)) this.#finish(time);
  }

  /** A request that only warms the connection up is no model call. */
  #read(asked: Asked): void {
    if (asked.request.generate === false) return;
    asked.reportResponse ??= this.#reporter.takeRequest({ ...this.#head, time: asked.time }, asked.request);
  }

  #finish(time: number): void {
    const asked = this.#asked.shift();
    if (!asked) return;
    this.#read(asked);
    const read = readResponse(this.#head.api, asked.events);
    asked.reportResponse?.(read, time);
    const responseId = asText(read.response.id);
    if (!responseId || asked.request.previous_response_id) return;
    const items = [...itemsOf(asked.request), ...asObjects(read.response.output)];
    this.#histories.set(this, { responseId, items }, { size: JSON.stringify(items).length });
  }
}

const itemsOf = ({ input }: Json): Json[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : asObjects(input);
