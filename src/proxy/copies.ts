import { PROXY_LIMITS } from "./limits.ts";
import type { Head, Piece, Side } from "./messages.ts";

/** A stream's many small parts travel together. */
const SEND_EVERY_MS = 50;
/** Copying this much holds up other streams for well under a millisecond. */
const MAX_BATCH_BYTES = 256 * 1024;
/** What a piece is taken to weigh beside its bytes. */
const PIECE_BYTES = 200;

/** The copy of one exchange or WebSocket. No method waits or throws. */
export interface Copy {
  encoding(side: Side, encoding: string | undefined): void;
  data(side: Side, chunk: Buffer): void;
  requestEnd(): void;
  end(): void;
}

interface Gathered {
  id: number;
  kind: "gathered";
  side: Side;
  time: number;
  chunks: Buffer[];
}

/** Copies traffic for the reader. When the reader falls behind, copies are given up and traffic goes on. */
export class Copies {
  readonly #send: (pieces: Piece[], size: number) => void;
  readonly #onOverload: () => void;
  #batch: (Piece | Gathered)[] = [];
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
    let last: { piece: Gathered; batch: unknown } | undefined;
    let hasEnded = false;
    const add = (piece: Piece): void => {
      if (!hasEnded) this.#add(piece);
    };
    const end = (hasGap: boolean): void => {
      add({ id, kind: "end", time: Date.now(), hasGap });
      hasEnded = true;
    };
    add({ id, kind: "open", head });
    return {
      encoding: (side, encoding) => void (encoding && add({ id, kind: "encoding", side, encoding })),
      data: (side, chunk) => {
        if (hasEnded) return;
        if (this.#isFull) return end(true);
        if (last?.batch !== this.#batch || last.piece.side !== side) {
          last = { piece: { id, kind: "gathered", side, time: 0, chunks: [] }, batch: this.#batch };
          this.#add(last.piece);
        }
        last.piece.time = Date.now();
        last.piece.chunks.push(chunk);
        this.#batchBytes += chunk.length;
        if (this.#batchBytes >= MAX_BATCH_BYTES) this.#sendIn(0);
      },
      requestEnd: () => add({ id, kind: "request-end" }),
      end: () => end(false),
    };
  }

  /** The reader has dealt with so much of what it was sent, or has ended with it unread. */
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
    this.#send(batch.splice(0).map(joined), size);
  }

  get #isFull(): boolean {
    return this.#backlogBytes + this.#batchBytes > PROXY_LIMITS.backlogBytes;
  }

  #add(piece: Piece | Gathered): void {
    this.#batch.push(piece);
    this.#batchBytes += PIECE_BYTES;
    if (!this.#timer) this.#sendIn(SEND_EVERY_MS);
  }

  #sendIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delayMs);
  }
}

function joined(piece: Piece | Gathered): Piece {
  if (piece.kind !== "gathered") return piece;
  const { id, side, time, chunks } = piece;
  return { id, kind: "data", side, time, bytes: Buffer.concat(chunks.splice(0)) };
}
