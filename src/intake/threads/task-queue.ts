export interface QueuedTask {
  /** Its sender's recent use of the threads, with what this task is expected to add. */
  costMs: number;
  /** Rises with each request. */
  requestNumber: number;
  /** It cannot be done in short slices. */
  isLong: boolean;
}

/**
 * Turns go by rotation to the task that is lowest by each of these. The cheapest, so that a light sender does not wait
 * behind heavy ones. The oldest request's, so that a heavy one is never starved. The newest, so that nobody waits out a
 * burst whose cost is not yet known.
 */
const RANKS: readonly ((task: QueuedTask) => number)[] = [
  ({ costMs }) => costMs,
  ({ requestNumber }) => requestNumber,
  ({ requestNumber }) => -requestNumber,
];

export class TaskQueue<Task extends QueuedTask> {
  readonly #tasks = new Set<Task>();
  #turns = 0;

  add(task: Task): void {
    this.#tasks.add(task);
  }

  take(mayBeLong: boolean): Task | undefined {
    const rank = RANKS[this.#turns % RANKS.length] ?? (() => 0);
    let best: Task | undefined;
    for (const task of this.#tasks) {
      if ((mayBeLong || !task.isLong) && (!best || rank(task) < rank(best))) best = task;
    }
    if (!best) return undefined;
    this.#turns++;
    this.#tasks.delete(best);
    return best;
  }
}
