import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Event } from "../events/event.ts";
import { LIMITS } from "../events/limits.ts";
import type { Rejection } from "../intake/body/read-piece.ts";
import { SENT_AT_HEADER } from "../sdk/transport.ts";
import { UnavailableError } from "../shared/errors.ts";
import { iso, SECOND_MS } from "../shared/time.ts";
import type { ServiceClient } from "./client.ts";

const EVENTS_PER_REQUEST = 10_000;
const BYTES_PER_REQUEST = 4 * 2 ** 20;
const MAX_PAUSE_MS = 15 * SECOND_MS;

export type ImportMode = "backfill" | "live";

export interface ImportCounts {
  /** New to the service. */
  accepted: number;
  /** Copies within the files, and what an earlier import had sent. */
  duplicates: number;
  rejected: number;
}

export interface SenderParts {
  client: ServiceClient;
  /** Waits before another try, or throws the error to give up. */
  pause(ms: number, error: UnavailableError, failures: number): Promise<void>;
  onRejected(event: Event | undefined, reason: string): void;
}

interface Answer {
  accepted: number;
  duplicates?: number;
  rejected: Rejection[];
}

/** Sends events in requests of a bounded size. Every event has an id, so a request can safely be sent again. */
export class ImportSender {
  readonly counts: ImportCounts = { accepted: 0, duplicates: 0, rejected: 0 };
  readonly #parts: SenderParts;
  #waiting: { mode: ImportMode; events: Event[]; lines: string[]; bytes: number } | undefined;

  constructor(parts: SenderParts) {
    this.#parts = parts;
  }

  async add(events: readonly Event[], mode: ImportMode): Promise<void> {
    for (const event of events) {
      const line = JSON.stringify(event);
      const bytes = Buffer.byteLength(line) + 1;
      if (bytes > LIMITS.bodyBytes) {
        this.#reject(event, `larger than the ${LIMITS.bodyBytes / 2 ** 20} MiB that a request may hold`);
        continue;
      }
      const held = this.#waiting;
      const isFull = held && (held.events.length >= EVENTS_PER_REQUEST || held.bytes + bytes > BYTES_PER_REQUEST);
      if (isFull || held?.mode !== mode) await this.flush();
      this.#waiting ??= { mode, events: [], lines: [], bytes: 0 };
      this.#waiting.events.push(event);
      this.#waiting.lines.push(line);
      this.#waiting.bytes += bytes;
    }
  }

  async flush(): Promise<void> {
    if (!this.#waiting) return;
    const { mode, events, lines } = this.#waiting;
    this.#waiting = undefined;
    const {
      accepted,
      duplicates = 0,
      rejected,
    } = await this.#post(await promisify(gzip)(lines.join("\n"), { level: 1 }), mode);
    this.counts.accepted += accepted - duplicates;
    this.counts.duplicates += duplicates;
    for (const { line, reason } of rejected) this.#reject(events[line - 1], reason);
  }

  async #post(body: Buffer, mode: ImportMode): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      const headers = {
        "content-type": "application/x-ndjson",
        "content-encoding": "gzip",
        [SENT_AT_HEADER]: iso(Date.now()),
      };
      try {
        return await this.#parts.client.json<Answer>("POST", "/v1/events", { query: { import: mode }, body, headers });
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        await this.#parts.pause(Math.min(MAX_PAUSE_MS, failures * SECOND_MS), error, failures);
      }
    }
  }

  #reject(event: Event | undefined, reason: string): void {
    this.counts.rejected++;
    this.#parts.onRejected(event, reason);
  }
}
