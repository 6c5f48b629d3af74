import type { ResultRules } from "./results/rules.ts";
import type { Transport } from "./transport.ts";

export interface Stats {
  /** Events that the service has stored. */
  sent: number;
  queued: number;
  /** Events given up: the queue was full, the service refused the request, or time ran out at the end. */
  dropped: number;
  /** Events that the service found invalid. */
  rejected: number;
}

export interface QueueOptions {
  transport: Transport;
  flushIntervalMs: number;
  maxQueueSize: number;
  report(problem: string): void;
  /** Hears how the service wants results judged, with each answer. */
  onResultRules?(rules: ResultRules): void;
}

/** In characters. Well under the service's limit on a body, and under the usual limit of a proxy. */
const BATCH_SIZE = 512 * 1024;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
const MAX_HELD = 200;

interface HeldEvent {
  line: string;
  timer: NodeJS.Timeout;
}

/** Holds events as finished lines, so that a retry sends the same ids and the service counts each once. */
export class EventQueue {
  readonly #options: QueueOptions;
  readonly #lines: string[] = [];
  readonly #postponed: (() => void)[] = [];
  readonly #held = new Set<HeldEvent>();
  readonly #counts = { sent: 0, dropped: 0, rejected: 0 };
  #size = 0;
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending = false;
  #abandonments = 0;
  readonly #onEmpty = new Set<() => void>();

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get stats(): Stats {
    return { ...this.#counts, queued: this.#lines.length + this.#held.size };
  }

  add(line: string): void {
    if (this.#size + line.length > this.#options.maxQueueSize) {
      this.drop(1, "the queue is full");
      return;
    }
    const fillsBatch = this.#size < BATCH_SIZE && this.#size + line.length >= BATCH_SIZE;
    this.#lines.push(line);
    this.#size += line.length;
    if (fillsBatch && this.#failures === 0) this.#sendIn(0);
    else if (!this.#timer) this.#sendIn(this.#options.flushIntervalMs);
  }

  /** For an event that takes a while to make: the harness goes on first, but a flush does not miss it. */
  later(addEvent: () => void): void {
    if (this.#postponed.push(addEvent) === 1) setImmediate(() => this.#catchUp());
  }

  /**
   * For an event that a later one may replace. It is queued after the delay, or by a flush. The function that is
   * returned withdraws it, and tells whether that was in time. Undefined if it is not taken, as too many wait.
   */
  hold(line: string, delayMs: number): (() => boolean) | undefined {
    if (this.#held.size >= MAX_HELD) return undefined;
    const held: HeldEvent = { line, timer: setTimeout(() => this.#release(held), delayMs).unref() };
    this.#held.add(held);
    return () => {
      clearTimeout(held.timer);
      held.line = "";
      return this.#held.delete(held);
    };
  }

  #release(...events: HeldEvent[]): void {
    for (const held of events) {
      clearTimeout(held.timer);
      this.#held.delete(held);
      this.add(held.line);
      // Whoever could withdraw it may remember it for long.
      held.line = "";
    }
  }

  drop(count: number, reason: string): void {
    this.#counts.dropped += count;
    this.#options.report(`Events were dropped: ${reason}`);
  }

  /** Whether the queue emptied in time. What is left stays queued. */
  flush(timeoutMs: number): Promise<boolean> {
    this.#catchUp();
    this.#release(...this.#held);
    if (this.#lines.length === 0) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(deadline);
        this.#onEmpty.delete(finish);
        resolve(this.#lines.length === 0);
      };
      // The one timer that keeps the process alive.
      const deadline = setTimeout(finish, timeoutMs);
      this.#onEmpty.add(finish);
      void this.#drain();
    });
  }

  /** The last try of a process that is ending. A batch that was under way goes again, with the same ids. */
  flushNow(): void {
    this.#catchUp();
    this.#release(...this.#held);
    if (this.#lines.length === 0) return;
    if (this.#options.transport.sendNow(this.#lines)) this.#counts.sent += this.#remove(this.#lines.length);
    else this.abandon();
  }

  abandon(): void {
    this.#abandonments++;
    this.#release(...this.#held);
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#lines.length > 0) this.drop(this.#remove(this.#lines.length), "the service did not take them in time");
  }

  #catchUp(): void {
    for (const addEvent of this.#postponed.splice(0)) addEvent();
  }

  #sendIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.#drain();
    }, delayMs).unref();
  }

  async #drain(): Promise<void> {
    if (this.#sending) return;
    this.#sending = true;
    let goOn = true;
    while (goOn && this.#lines.length > 0) goOn = await this.#sendBatch();
    this.#sending = false;
    if (this.#lines.length === 0) for (const finish of this.#onEmpty) finish();
  }

  async #sendBatch(): Promise<boolean> {
    const [batch, abandonments] = [this.#nextBatch(), this.#abandonments];
    const result = await this.#options.transport.send(batch);
    if (abandonments !== this.#abandonments) return true;
    if (result.status === "retryable") {
      const backoffMs = FIRST_RETRY_MS * 2 ** this.#failures++;
      // The jitter keeps a fleet from coming back all at once.
      this.#sendIn(Math.min(Math.max(backoffMs, result.retryAfterMs), MAX_RETRY_MS) * (1 + Math.random() / 2));
      this.#options.report(`Events are waiting: ${result.reason}`);
      return false;
    }
    this.#failures = 0;
    this.#remove(batch.length);
    if (result.status === "refused") this.drop(batch.length, result.reason);
    else {
      this.#counts.sent += batch.length - result.rejections.length;
      this.#counts.rejected += result.rejections.length;
      if (result.rejections.length > 0) this.#options.report(`The service rejected an event: ${result.rejections[0]}`);
      for (const warning of result.warnings ?? []) this.#options.report(`The service warns: ${warning}`);
      // An answer that accepts nothing leaves the rules out.
      if (result.rejections.length < batch.length) this.#options.onResultRules?.(result.resultRules ?? {});
    }
    return true;
  }

  #nextBatch(): string[] {
    let size = 0;
    const end = this.#lines.findIndex((line, index) => {
      size += line.length;
      return index > 0 && size > BATCH_SIZE;
    });
    return this.#lines.slice(0, end < 0 ? undefined : end);
  }

  #remove(count: number): number {
    for (const line of this.#lines.splice(0, count)) this.#size -= line.length;
    return count;
  }
}
