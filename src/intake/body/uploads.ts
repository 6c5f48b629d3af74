import type { Readable } from "node:stream";
import { UnavailableError, UserError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { BODY_TOO_LARGE } from "./body.ts";

const [KIB, MIB] = [2 ** 10, 2 ** 20];

export const SMALL_BODY_BYTES = 64 * KIB;

/** How many bytes may be held in all for an upload of some size to go on. The last of the room is kept for small ones. */
function roomFor(bytes: number): number {
  if (bytes <= SMALL_BODY_BYTES) return 128 * MIB;
  return bytes <= MIB ? 112 * MIB : 96 * MIB;
}

/** What a chunk takes beside its bytes. */
const CHUNK_BYTES = 128;
const MAX_BYTES_PER_TURN = 4 * MIB;
/** An upload that is slower than this gives way when another needs its room. */
const MIN_PACE = { bytes: 64 * KIB, ms: SECOND_MS };

interface Upload {
  held: number;
  startedAt: number;
  /** When it last completed `MIN_PACE.bytes`, and its length then. */
  paced: { at: number; length: number };
  fail(error: Error): void;
}

export interface UploadOptions {
  /** How long one upload may take. */
  timeoutMs: number;
  onTurnedAway(size: number): void;
}

/** The bodies that a process holds as they came, on every door. One counts from its first byte until its work has ended. */
export class Uploads {
  readonly #options: UploadOptions;
  readonly #arriving = new Set<Upload>();
  #held = 0;
  #readThisTurn = 0;
  /** One at a time may pass the limit, or a large body might never get in among smaller ones. */
  #exempt: Upload | undefined;
  #watch: NodeJS.Timeout | undefined;

  constructor(options: UploadOptions) {
    this.#options = options;
  }

  get heldBytes(): number {
    return this.#held;
  }

  /** Reads the stream to its end. After a refusal the rest is read and dropped, so that the sender sees the answer. */
  async hold<Result>(stream: Readable, maxBytes: number, use: (bytes: Buffer) => Promise<Result>): Promise<Result> {
    const now = performance.now();
    const upload: Upload = { held: 0, startedAt: now, paced: { at: now, length: 0 }, fail() {} };
    try {
      return await use(await this.#read(stream, maxBytes, upload));
    } finally {
      this.#release(upload);
    }
  }

  #read(stream: Readable, maxBytes: number, upload: Upload): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let length = 0;
      const cutOff = (): void => {
        if (this.#arriving.has(upload)) upload.fail(new UserError("The body was cut off"));
      };
      upload.fail = (error) => {
        this.#arriving.delete(upload);
        this.#release(upload);
        chunks.length = 0;
        reject(error);
      };
      this.#arriving.add(upload);
      this.#watch ??= setInterval(() => this.#dropOverdue(), SECOND_MS).unref();
      if (stream.destroyed) return cutOff();

      stream.on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length > SMALL_BODY_BYTES) this.#pace(stream, chunk.length);
        if (!this.#arriving.has(upload)) return;
        if (length > maxBytes) return upload.fail(new UserError(BODY_TOO_LARGE, 413));
        if (this.#charge(upload, chunk.length + CHUNK_BYTES, length)) return void chunks.push(chunk);
        this.#options.onTurnedAway(length);
        upload.fail(new UnavailableError("Too many bytes are under way", 429));
      });
      stream.on("end", () => {
        if (this.#arriving.delete(upload)) resolve(Buffer.concat(chunks.splice(0), length));
      });
      stream.on("error", cutOff).on("close", cutOff);
    });
  }

  /** Node reads up to 2 MiB from each socket in one turn of the event loop, which makes a turn long when there are many. */
  #pace(stream: Readable, bytes: number): void {
    if (this.#readThisTurn === 0) {
      setImmediate(() => {
        this.#readThisTurn = 0;
      });
    }
    this.#readThisTurn += bytes;
    if (this.#readThisTurn <= MAX_BYTES_PER_TURN) return;
    stream.pause();
    setImmediate(() => stream.resume());
  }

  #charge(upload: Upload, bytes: number, length: number): boolean {
    const now = performance.now();
    const fits = (): boolean => this.#held + bytes <= roomFor(length);
    if (!fits()) {
      for (const other of this.#arriving) {
        if (other === upload || other.held === 0 || now - other.paced.at <= MIN_PACE.ms) continue;
        other.fail(new UnavailableError("The body came too slowly, and its room was needed", 429));
        if (fits()) break;
      }
    }
    if (!fits()) {
      if (length > MIB) this.#exempt ??= upload;
      if (this.#exempt !== upload) return false;
    }
    // What the exempt one adds would otherwise take the room that is kept for small ones.
    if (this.#exempt !== upload) {
      this.#held += bytes;
      upload.held += bytes;
    }
    if (length - upload.paced.length >= MIN_PACE.bytes) upload.paced = { at: now, length };
    return true;
  }

  #release(upload: Upload): void {
    this.#held -= upload.held;
    upload.held = 0;
    if (this.#exempt === upload) this.#exempt = undefined;
  }

  #dropOverdue(): void {
    const [now, { timeoutMs }] = [performance.now(), this.#options];
    for (const { startedAt, fail } of this.#arriving) {
      if (now - startedAt > timeoutMs) fail(new UserError(`The body took over ${timeoutMs / SECOND_MS} s`, 408));
    }
    if (this.#arriving.size > 0) return;
    clearInterval(this.#watch);
    this.#watch = undefined;
  }
}
