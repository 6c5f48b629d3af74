import { LRUCache } from "lru-cache";
import { SECOND_MS } from "../../shared/time.ts";
import { PROXY_LIMITS } from "../limits.ts";
import type { Counter, Piece } from "../messages.ts";
import { missOf } from "./decode.ts";
import { HttpExchange } from "./http-exchange.ts";
import type { OpenCopy } from "./open-copy.ts";
import type { Reporter } from "./reporter.ts";
import { SocketExchanges, type SocketHistories } from "./socket-exchanges.ts";

/**
 * A request is read when its response ends, since by then the response before it has surely been read. The results
 * in one that takes longer than this do not wait, or they would reach detection late.
 */
const SLOW_AFTER_MS = 10 * SECOND_MS;

/** Puts the proxy's pieces together again, within a bound on memory. */
export class Traffic {
  readonly #reporter: Reporter;
  readonly #count: (name: Counter) => void;
  readonly #open = new Map<number, OpenCopy>();
  readonly #heldBytes = new Map<number, number>();
  readonly #histories: SocketHistories = new LRUCache({ maxSize: PROXY_LIMITS.socketHistoryBytes });
  #totalBytes = 0;

  constructor(reporter: Reporter, count: (name: Counter) => void) {
    this.#reporter = reporter;
    this.#count = count;
  }

  async take(piece: Piece): Promise<void> {
    const { id } = piece;
    if (piece.kind === "open") {
      const { head } = piece;
      const isSocket = head.form === "websocket";
      const copy = isSocket
        ? new SocketExchanges(head, this.#reporter, this.#histories)
        : new HttpExchange(head, this.#reporter, this.#count);
      this.#open.set(id, copy);
      return;
    }
    const copy = this.#open.get(id);
    if (!copy) return;
    if (piece.kind === "end") return this.#end(id, piece.time, piece.hasGap ? "overloaded" : undefined);
    try {
      await copy.take(piece);
      this.#weigh(id, copy);
    } catch (error) {
      this.#end(id, Date.now(), missOf(error));
    }
  }

  attendToSlow(now: number): void {
    for (const [id, copy] of this.#open) {
      try {
        copy.readRequestIfBefore(now - SLOW_AFTER_MS);
        this.#weigh(id, copy);
      } catch (error) {
        this.#end(id, now, missOf(error));
      }
    }
  }

  endAll(now: number): void {
    for (const id of this.#open.keys()) this.#end(id, now);
  }

  #weigh(id: number, { heldBytes }: OpenCopy): void {
    const growth = heldBytes - (this.#heldBytes.get(id) ?? 0);
    this.#totalBytes += growth;
    this.#heldBytes.set(id, heldBytes);
    if (growth > 0 && this.#totalBytes > PROXY_LIMITS.openBytes) this.#end(id, Date.now(), "overloaded");
  }

  #end(id: number, time: number, miss?: Counter): void {
    const copy = this.#open.get(id);
    this.#totalBytes -= this.#heldBytes.get(id) ?? 0;
    this.#heldBytes.delete(id);
    this.#open.delete(id);
    try {
      copy?.end(time);
      if (miss) this.#count(miss);
    } catch (error) {
      this.#count(miss ?? missOf(error));
    }
  }
}
