import { setImmediate as nextTurn } from "node:timers/promises";
import { UserError } from "../../shared/errors.ts";
import { serial } from "../../shared/serial.ts";
import { createDrafter, type Drafter, type DrafterSetup } from "../draft/drafter.ts";
import { createTasks, type Input, type Output, type TaskName, type Tasks } from "./tasks.ts";
import { type PoolOptions, WorkerPool } from "./worker-pool.ts";

const KIB = 1024;

/** Handing a smaller body to a worker costs more than it saves. Users' patterns can cost 10 ms a kilobyte. */
const MAX_MAIN_THREAD_BYTES = { plain: 64 * KIB, withUserPatterns: 2 * KIB };
/**
 * A small body can be heavy too, so the main thread gives them a share of its time, of which it can save up a little.
 * A task that costs no more than its request did is not counted, nor all of one that was slow, as the first few are.
 */
const MAIN_THREAD = { share: 0.2, maxSavedMs: 200, freeMs: 0.5, maxCountedMs: 50 };
/** One task on more than this may take seconds. */
const LONG_TASK_BYTES = 1024 * KIB;
/** What usual events cost, and what is assumed on a connection that has sent none yet. */
const MS_PER_BYTE = { usual: 0.03 / KIB, unknown: 10 / KIB };
/** After this long, a request lets the others have their turn. */
export const SLICE_MS = 40;
/** How much of a connection's use counts against its next request. One slow request must not put it behind strangers. */
const CARRIED = { share: 0.25, maxMs: SLICE_MS / 4 };

/** Runs one task of a request. `bytes` is the size of what the task works on. */
export type RunTask = <Name extends TaskName>(name: Name, input: Input<Name>, bytes: number) => Promise<Output<Name>>;

/** Decides where and when each task runs: small requests on this thread while it has time, the rest on workers. */
export class TaskRunner {
  readonly pool: WorkerPool;
  #here: { drafter: Drafter; tasks: Tasks; maxBytes: number };
  readonly #usage = new WeakMap<object, { ms: number }>();
  readonly #inTurn = serial();
  #requests = 0;
  #saved = { ms: MAIN_THREAD.maxSavedMs, at: performance.now() };

  constructor(setup: DrafterSetup, options: PoolOptions) {
    this.pool = new WorkerPool(setup, options);
    this.#here = onThisThread(setup);
  }

  get drafter(): Drafter {
    return this.#here.drafter;
  }

  replaceSetup(setup: DrafterSetup): void {
    this.#here = onThisThread(setup);
    this.pool.replaceSetup(setup);
  }

  forRequest(requestBytes: number, connection: object = {}): RunTask {
    const requestNumber = this.#requests++;
    const known = this.#usage.get(connection);
    const usage = known ?? { ms: 0 };
    usage.ms = Math.min(usage.ms * CARRIED.share, CARRIED.maxMs);
    this.#usage.set(connection, usage);
    const expectedMs = Math.min(requestBytes * (known ? MS_PER_BYTE.usual : MS_PER_BYTE.unknown), SLICE_MS);

    return async (name, input, bytes) => {
      if (requestBytes <= this.#here.maxBytes && (this.#hasTime() || (await this.#hasNoWorkerYet()))) {
        const began = performance.now();
        try {
          return this.#here.tasks[name](input);
        } finally {
          const ms = performance.now() - began;
          usage.ms += ms;
          this.#saved.ms -= Math.min(Math.max(0, ms - MAIN_THREAD.freeMs), MAIN_THREAD.maxCountedMs);
        }
      }
      const place = { requestNumber, costMs: usage.ms + expectedMs, isLong: bytes > LONG_TASK_BYTES };
      const outcome = await this.pool.run(name, input, place);
      usage.ms += outcome.ms;
      if (outcome.fault) throw new UserError(outcome.fault.message, outcome.fault.statusCode);
      return outcome.output;
    };
  }

  /** A worker takes a while to start. Meanwhile this thread goes on, with one task in each turn of its event loop. */
  async #hasNoWorkerYet(): Promise<boolean> {
    if (this.pool.isReady) return false;
    this.pool.start();
    await this.#inTurn(() => nextTurn());
    return !this.pool.isReady;
  }

  #hasTime(): boolean {
    const now = performance.now();
    const { ms, at } = this.#saved;
    this.#saved = { ms: Math.min(ms + (now - at) * MAIN_THREAD.share, MAIN_THREAD.maxSavedMs), at: now };
    return this.#saved.ms > 0;
  }
}

function onThisThread(setup: DrafterSetup): { drafter: Drafter; tasks: Tasks; maxBytes: number } {
  const drafter = createDrafter(setup);
  const hasUserPatterns = setup.config.redaction.patterns.length > 0 || setup.rules.some(({ isShipped }) => !isShipped);
  const maxBytes = hasUserPatterns ? MAX_MAIN_THREAD_BYTES.withUserPatterns : MAX_MAIN_THREAD_BYTES.plain;
  return { drafter, tasks: createTasks(setup, drafter), maxBytes };
}
