import type { LRUCache } from "lru-cache";
import { parseJson } from "../../intake/json/parse-json.ts";
import { asObject, asObjects, asText, type Json } from "../../sdk/exchange/json.ts";
import { readResponse } from "../../sdk/exchange/reduce.ts";
import { entryOf } from "../../shared/maps.ts";
import { PROXY_LIMITS } from "../limits.ts";
import type { Head } from "../messages.ts";
import { TooLargeError } from "./decode.ts";
import type { BodyPiece, OpenCopy } from "./open-copy.ts";
import type { Reporter, ReportResponse } from "./reporter.ts";
import { SocketMessages } from "./socket-messages.ts";

/** A conversation up to a response, as the provider also keeps it, with the settings of its last request. */
export type SocketHistories = LRUCache<string, { request: Json; items: Json[] }>;

const LAST_EVENTS: readonly unknown[] = ["response.completed", "response.failed", "response.incomplete", "error"];
const MAX_LANES = 1000;

interface Asked {
  request: Json;
  time: number;
  size: number;
  events: Json[];
  reportResponse?: ReportResponse;
}

/** One of the conversations that share a socket. Its messages bear its `stream_id`. */
interface Lane {
  /** Oldest first, which is the order that they are answered in. */
  asked: Asked[];
  lastResponse?: string | undefined;
}

/** The Responses API over a WebSocket: each `response.create` is a request, and is answered by a stream's events. */
export class SocketExchanges implements OpenCopy {
  readonly #head: Head;
  readonly #reporter: Reporter;
  readonly #histories: SocketHistories;
  readonly #messages = { request: new SocketMessages("request"), response: new SocketMessages("response") };
  readonly #lanes = new Map<string | undefined, Lane>();

  constructor(head: Head, reporter: Reporter, histories: SocketHistories) {
    this.#head = head;
    this.#reporter = reporter;
    this.#histories = histories;
  }

  get heldBytes(): number {
    const { request, response } = this.#messages;
    const waiting = [...this.#lanes.values()].flatMap(({ asked }) => asked);
    return waiting.reduce((sum, { size }) => sum + size, request.heldBytes + response.heldBytes);
  }

  async take(piece: BodyPiece): Promise<void> {
    if (piece.kind !== "data") return;
    for (const bytes of await this.#messages[piece.side].read(piece.bytes)) {
      const message = asObject(parseJson(bytes.toString()).value);
      const lane = this.#laneOf(asText(message.stream_id));
      if (piece.side === "response") this.#takeEvent(lane, message, bytes.length, piece.time);
      else if (message.type === "response.create") this.#takeRequest(lane, message, bytes.length, piece.time);
    }
  }

  readRequestIfBefore(time: number): void {
    for (const lane of this.#lanes.values()) {
      const [asked] = lane.asked;
      if (asked && asked.time < time) this.#read(asked);
    }
  }

  end(time: number): void {
    this.#messages.request.close();
    this.#messages.response.close();
    for (const lane of this.#lanes.values()) {
      while (lane.asked.length > 0) this.#finish(lane, time);
      this.#histories.delete(lane.lastResponse ?? "");
    }
  }

  #laneOf(id: string | undefined): Lane {
    if (this.#lanes.size >= MAX_LANES && !this.#lanes.has(id)) {
      for (const [idle, { asked }] of this.#lanes) if (asked.length === 0) this.#lanes.delete(idle);
    }
    return entryOf(this.#lanes, id, () => ({ asked: [] }));
  }

  /** With its history put back, a request is measured and checked as it would be over HTTP. */
  #takeRequest(lane: Lane, message: Json, size: number, time: number): void {
    const { previous_response_id: previous, ...rest } = message;
    const history = this.#histories.get(asText(previous) ?? "");
    const request = history ? { ...rest, input: [...history.items, ...itemsOf(message)] } : message;
    lane.asked.push({ request, time, size, events: [] });
  }

  #takeEvent(lane: Lane, event: Json, size: number, time: number): void {
    // When the user steers a response, the provider starts the next one itself, with the user's words as its input.
    if (event.type === "response.created" && lane.asked.length === 0) {
      const { request } = this.#histories.get(lane.lastResponse ?? "") ?? {};
      this.#takeRequest(lane, { ...request, previous_response_id: lane.lastResponse, input: "" }, 0, time);
    }
    const [asked] = lane.asked;
    // The deltas add up to the items, which follow them whole.
    if (!asked || asText(event.type)?.endsWith(".delta")) return;
    asked.events.push(event);
    asked.size += size;
    if (asked.size > 2 * PROXY_LIMITS.bodyBytes) throw new TooLargeError();
    if (LAST_EVENTS.includes(event.type)) this.#finish(lane, time);
  }

  /** A request that only warms the connection up is no model call. */
  #read(asked: Asked): void {
    if (asked.request.generate === false) return;
    asked.reportResponse ??= this.#reporter.takeRequest({ ...this.#head, time: asked.time }, asked.request);
  }

  #finish(lane: Lane, time: number): void {
    const asked = lane.asked.shift();
    if (!asked) return;
    this.#read(asked);
    const read = readResponse(this.#head.api, asked.events);
    asked.reportResponse?.(read, time);
    const responseId = asText(read.response.id);
    if (!responseId) return;
    this.#histories.delete(lane.lastResponse ?? "");
    lane.lastResponse = responseId;
    const { input: _, ...request } = asked.request;
    if (request.previous_response_id) return;
    const history = { request, items: [...itemsOf(asked.request), ...asObjects(read.response.output)] };
    this.#histories.set(responseId, history, { size: JSON.stringify(history).length });
  }
}

const itemsOf = ({ input }: Json): Json[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : asObjects(input);
