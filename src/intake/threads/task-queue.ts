export interface QueuedTask {
  /** Its sender's recent use of the threads, with what this task is expected to add. */
  costMs: number;
  /** Rises with each request. */
  requestNumber: number;
  /** It cannot be done in short slices. */
  isLong: boolean;
}

/**
 * Turns go by rotation to the cheapest task, so that a light sender never waits behind heavy ones, and to the oldest
 * request's, so that a heavy one is never starved.
 */
export class TaskQueue<Task extends QueuedTask> {
  readonly #tasks = new Set<Task>();
  #turns = 0;

  add(task: Task): void {
    this.#tasks.add(task);
  }

  take(mayBeLong: boolean): Task | undefined {
    const rank = this.#turns % 2 === 0 ? "costMs" : "requestNumber";
    let best: Task | undefined;
    for (const task of this.#tasks) {
      if ((mayBeLong || !task.isLong) && (!best || task[rank] < best[rank])) best = task;
    }
    if (!best) return undefined;
    this.#turns++;
    this.#tasks.delete(best);
    return best;
  }
}
