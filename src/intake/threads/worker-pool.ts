import { availableParallelism } from "node:os";
import type { Piscina } from "piscina";
import { messageOf, UnavailableError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { workerEntry } from "../../shared/worker-entry.ts";
import type { DrafterSetup } from "../draft/drafter.ts";
import { type QueuedTask, TaskQueue } from "./task-queue.ts";
import type { Input, TaskName } from "./tasks.ts";
import type { Outcome } from "./worker.ts";

/** Three draft more than the store can insert. A core that was left for it would idle between inserts. */
const WORKERS = Math.min(availableParallelism(), 3);
/** One more worker stands in while a task is long, or has run for this long. It takes no long task itself. */
const OVERDUE_MS = 250;
/** Over twice what the largest body needs. Under a higher limit, V8 lets more garbage pile up. */
const MAX_HEAP_MB = 1280;
const IDLE_MS = 30 * SECOND_MS;
/** A worker that is on one task for longer is taken to hang. */
const MAX_TASK_MS = 60 * SECOND_MS;

const ENTRY = workerEntry(import.meta.url, "worker");

/** A worker ended, hung or threw while it had this task. */
export class WorkerFailure extends UnavailableError {
  constructor(cause: unknown) {
    super(`A worker thread failed: ${messageOf(cause).split("\n")[0]}`, 503, { cause });
  }
}

interface Running {
  isLong: boolean;
  isOverdue: boolean;
  abort: AbortController;
}

export interface PoolOptions {
  onFailure(failure: WorkerFailure): void;
  maxTaskMs?: number;
}

/** Worker threads that start when there is work for them, and end when there has been none for a while. */
export class WorkerPool {
  readonly #options: PoolOptions;
  readonly #queue = new TaskQueue<QueuedTask & { run(running: Running): Promise<void> }>();
  readonly #running = new Set<Running>();
  readonly #retired = new Set<Promise<void>>();
  #setup: DrafterSetup;
  #pool: Promise<Piscina> | undefined;
  /** The pool, from when a worker of it has started until it has none. */
  #started: Piscina | undefined;
  #isClosed = false;

  constructor(setup: DrafterSetup, options: PoolOptions) {
    this.#setup = setup;
    this.#options = options;
  }

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  get isReady(): boolean {
    return this.#started !== undefined;
  }

  /** Starts a worker ahead of its first task. */
  start(): void {
    if (this.isBusy) return;
    const place = { costMs: 0, requestNumber: 0, isLong: false };
    // A failure is reported through `onFailure`.
    this.run("cut", { bytes: new Uint8Array() }, place).catch(() => undefined);
  }

  async threads(): Promise<Piscina["threads"]> {
    return (await this.#pool)?.threads ?? [];
  }

  run<Name extends TaskName>(name: Name, input: Input<Name>, place: QueuedTask): Promise<Outcome<Name>> {
    return new Promise((resolve, reject) => {
      this.#queue.add({ ...place, run: ({ abort }) => this.#run(name, input, abort).then(resolve, reject) });
      this.#startWaiting();
    });
  }

  /** Later tasks get new workers. The old ones end with the tasks that they have. */
  replaceSetup(setup: DrafterSetup): void {
    this.#setup = setup;
    const retired = this.#pool?.then((pool) => pool.close());
    this.#pool = undefined;
    this.#started = undefined;
    if (retired) this.#retired.add(retired.catch(() => undefined));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#pool?.then((pool) => pool.destroy()), ...this.#retired]);
  }

  #startWaiting(): void {
    for (;;) {
      const slow = [...this.#running].filter(({ isLong, isOverdue }) => isLong || isOverdue).length;
      if (this.#running.size >= WORKERS + Math.min(slow, 1)) return;
      // A long task can take hundreds of megabytes, so there is one at a time however many cores there are.
      const task = this.#queue.take(slow < WORKERS && ![...this.#running].some(({ isLong }) => isLong));
      if (!task) return;
      const running = { isLong: task.isLong, isOverdue: false, abort: new AbortController() };
      const overdue = setTimeout(() => {
        running.isOverdue = true;
        this.#startWaiting();
      }, OVERDUE_MS);
      this.#running.add(running);
      void task.run(running).then(() => {
        clearTimeout(overdue);
        // The request that this task was for gets to queue its next one first.
        setImmediate(() => {
          this.#running.delete(running);
          this.#startWaiting();
        });
      });
    }
  }

  async #run<Name extends TaskName>(name: Name, input: Input<Name>, abort: AbortController): Promise<Outcome<Name>> {
    const { maxTaskMs = MAX_TASK_MS, onFailure } = this.#options;
    const timer = setTimeout(() => abort.abort(`no result in ${maxTaskMs / SECOND_MS} s`), maxTaskMs);
    try {
      if (this.#isClosed) throw new Error("closed");
      this.#pool ??= this.#open();
      return await (await this.#pool).run({ name, input }, { signal: abort.signal });
    } catch (error) {
      if (this.#isClosed) throw new UnavailableError("toolnines is stopping", 503);
      const failure = new WorkerFailure(abort.signal.reason ?? error);
      onFailure(failure);
      throw failure;
    } finally {
      clearTimeout(timer);
    }
  }

  async #open(): Promise<Piscina> {
    const workerData = this.#setup;
    const { Piscina } = await import("piscina");
    const pool = new Piscina({
      ...ENTRY,
      workerData,
      minThreads: 0,
      maxThreads: WORKERS + 1,
      idleTimeout: IDLE_MS,
      closeTimeout: MAX_TASK_MS,
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    pool.on("workerCreate", () => {
      if (workerData === this.#setup) this.#started = pool;
    });
    // The worker is still listed when this is emitted.
    pool.on("workerDestroy", () =>
      queueMicrotask(() => {
        if (this.#started === pool && pool.threads.length === 0) this.#started = undefined;
      }),
    );
    // A worker that cannot start is reported here, and the task that it was started for would wait for ever.
    return pool.on("error", (error: unknown) => {
      for (const { abort } of this.#running) abort.abort(error);
    });
  }
}
