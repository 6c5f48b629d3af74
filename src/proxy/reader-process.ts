import { type ChildProcess, fork } from "node:child_process";
import { constants, getPriority, setPriority } from "node:os";
import type { Stats } from "../sdk/queue.ts";
import { SECOND_MS } from "../shared/time.ts";
import { Copies } from "./copies.ts";
import { PROXY_LIMITS } from "./limits.ts";
import {
  type Counter,
  type FromReader,
  MISSES,
  type Miss,
  type Piece,
  type ReaderSettings,
  type ToReader,
} from "./messages.ts";

const RESTART_AFTER_MS = SECOND_MS;
/** Longer than the reader's own last try at the service. */
const STOP_WITHIN_MS = 15 * SECOND_MS;

const MISS_WARNINGS: Record<Miss, string> = {
  tooLarge: `A body of over ${PROXY_LIMITS.bodyBytes / 2 ** 20} MiB was passed on unread`,
  unreadable: "A body that could not be decoded was passed on unread",
  overloaded: "Traffic was passed on unread, because more came than could be read",
  unmatchedResults: "A tool's result was not counted, because the proxy did not see its call. A restart causes this",
};

export interface ProxyStatus extends Record<Counter, number> {
  readerRestarts: number;
  events: Stats;
}

/**
 * Runs the reader. As a process of its own it can parse a large body, run out of memory or crash, and no stream
 * is held up. A worker thread that runs out of memory can take its process with it.
 */
export class ReaderProcess {
  readonly copies: Copies;
  readonly status: ProxyStatus = {
    modelCalls: 0,
    toolCalls: 0,
    tooLarge: 0,
    unreadable: 0,
    overloaded: 0,
    unmatchedResults: 0,
    readerRestarts: 0,
    events: { sent: 0, queued: 0, dropped: 0, rejected: 0 },
  };
  readonly #settings: ReaderSettings;
  readonly #warn: (warning: string) => void;
  #child: ChildProcess | undefined;
  #isStopping = false;

  constructor(settings: ReaderSettings, warn: (warning: string) => void) {
    this.#settings = settings;
    this.#warn = warn;
    this.copies = new Copies(
      (pieces, size) => this.#sendPieces(pieces, size),
      () => this.#take({ counted: { overloaded: 1 } }),
    );
    this.#start();
  }

  /** Lets it send what it has. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    this.copies.flush();
    const child = this.#child;
    if (!child) return;
    const deadline = setTimeout(() => child.kill("SIGKILL"), STOP_WITHIN_MS);
    this.#send({ stop: true });
    await new Promise((resolve) => child.once("close", resolve));
    clearTimeout(deadline);
  }

  #start(): void {
    if (this.#isStopping) return;
    // Its own output is dropped: an uncaught error can quote the body that caused it.
    const child = fork(new URL("./reader/main.js", import.meta.url), {
      stdio: ["pipe", "ignore", "ignore", "ipc"],
      execArgv: [`--max-old-space-size=${PROXY_LIMITS.readerHeapMib}`],
    });
    this.#child = child;
    if (child.pid) lowerPriority(child.pid);
    child.on("message", (message: FromReader) => this.#child === child && this.#take(message));
    // A failure to start or to write is followed by `close`.
    child.on("error", () => undefined);
    child.stdin?.on("error", () => undefined);
    child.on("close", (code, signal) => this.#ended(signal ?? `exit code ${code}`));
    this.#send({ settings: this.#settings });
  }

  #ended(cause: string): void {
    this.#child = undefined;
    this.copies.release();
    if (this.#isStopping) return;
    this.status.readerRestarts++;
    this.#warn(`The process that reads the traffic ended (${cause}), and what it held is lost. It starts again`);
    setTimeout(() => this.#start(), RESTART_AFTER_MS).unref();
  }

  #sendPieces(pieces: readonly Piece[], size: number): void {
    const input = this.#child?.stdin;
    if (!input) {
      this.copies.release(size);
      return;
    }
    input.cork();
    for (const piece of pieces) if (piece.kind === "data") input.write(piece.bytes);
    input.uncork();
    this.#send({
      pieces: pieces.map((piece) => (piece.kind === "data" ? { ...piece, bytes: piece.bytes.length } : piece)),
      size,
    });
  }

  #send(message: ToReader): void {
    if (this.#child?.connected) this.#child.send(message);
  }

  #take({ size = 0, counted = {}, events, problem }: FromReader): void {
    this.copies.release(size);
    for (const name of Object.keys(counted) as Counter[]) this.status[name] += counted[name] ?? 0;
    for (const miss of MISSES) if (counted[miss]) this.#warn(MISS_WARNINGS[miss]);
    if (events) this.status.events = events;
    if (problem) this.#warn(problem);
  }
}

/** Where the two compete for a core, passing traffic on comes first. Set at once, it also holds for Node's threads. */
function lowerPriority(pid: number): void {
  try {
    setPriority(pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  } catch {
    // Some sandboxes forbid it.
  }
}
