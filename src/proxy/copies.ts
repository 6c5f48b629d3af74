import { PROXY_LIMITS } from "./limits.ts";
import type { Head, Piece, Side } from "./messages.ts";

/** Long enough that the copy of a request is seldom sent while that request waits for its first byte. */
const SEND_EVERY_MS = 20;
/** A stream's many small parts are gathered in pages, which cost far less to keep and to send. */
const PAGE_BYTES = 16 * 1024;
/** What a piece is taken to weigh beside its bytes. */
const PIECE_BYTES = 200;

/** The copy of one exchange or WebSocket. No method waits or throws. */
export interface Copy {
  encoding(side: Side, encoding: string | undefined): void;
  data(side: Side, chunk: Buffer): void;
  requestEnd(): void;
  end(): void;
}

/** Copies traffic for the reader. When the reader falls behind, copies are given up and traffic goes on. */
export class Copies {
  readonly #send: (pieces: Piece[], size: number) => void;
  readonly #onOverload: () => void;
  #batch: Piece[] = [];
  #batchBytes = 0;
  #backlogBytes = 0;
  #timer: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(send: (pieces: Piece[], size: number) => void, onOverload: () => void) {
    this.#send = send;
    this.#onOverload = onOverload;
  }

  begin(head: Head): Copy | undefined {
    if (this.#isFull) return void this.#onOverload();
    const id = ++this.#lastId;
    let page: Buffer | undefined;
    let filled = 0;
    let hasEnded = false;
    const add = (piece: Piece): void => {
      if (!hasEnded) this.#add(piece);
    };
    const addPage = (): void => {
      if (page) add({ id, kind: "data", side: "response", time: Date.now(), bytes: page.subarray(0, filled) });
      [page, filled] = [undefined, 0];
    };
    const end = (hasGap: boolean): void => {
      addPage();
      add({ id, kind: "end", time: Date.now(), hasGap });
      hasEnded = true;
    };
    const data = (side: Side, bytes: Buffer): void => {
      if (this.#isFull) end(true);
      if (hasEnded) return;
      if (filled + bytes.length > PAGE_BYTES) addPage();
      // Only the reader can tell where a WebSocket's response ends, so none of that may wait in a page.
      if (side === "response" && head.form !== "websocket" && bytes.length <= PAGE_BYTES) {
        page ??= Buffer.allocUnsafeSlow(PAGE_BYTES);
        filled += bytes.copy(page, filled);
      } else add({ id, kind: "data", side, time: Date.now(), bytes });
    };
    add({ id, kind: "open", head });
    return {
      encoding: (side, encoding) => void (encoding && add({ id, kind: "encoding", side, encoding })),
      data,
      requestEnd: () => add({ id, kind: "request-end" }),
      end: () => end(false),
    };
  }

  /** The reader has dealt with so much of what it was sent, or has ended with all of it unread. */
  release(size = this.#backlogBytes): void {
    this.#backlogBytes -= size;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [batch, size] = [this.#batch, this.#batchBytes];
    if (batch.length === 0) return;
    [this.#batch, this.#batchBytes] = [[], 0];
    this.#backlogBytes += size;
    this.#send(batch, size);
  }

  get #isFull(): boolean {
    return this.#backlogBytes + this.#batchBytes > PROXY_LIMITS.backlogBytes;
  }

  #add(piece: Piece): void {
    this.#batch.push(piece);
    this.#batchBytes += PIECE_BYTES + (piece.kind === "data" ? piece.bytes.length : 0);
    this.#timer ??= setTimeout(() => this.flush(), SEND_EVERY_MS);
  }
}
