import type { EventQueue } from "./queue.ts";

/** How long a harness that has finished waits for a service that is away. */
const LAST_FLUSH_MS = 2000;

const queues = new Set<EventQueue>();

function beforeExit(): void {
  for (const queue of queues) {
    if (queue.stats.queued > 0) void queue.flush(LAST_FLUSH_MS).then(() => queue.abandon());
  }
}

/** `process.exit()` and an uncaught error skip `beforeExit`, and a crash's last events are the ones most wanted. */
function onExit(): void {
  for (const queue of queues) queue.flushNow();
}

/** Returns the way to undo it. Signals are left alone: a listener would change how the harness ends. */
export function flushOnExit(queue: EventQueue): () => void {
  if (queues.size === 0) process.on("beforeExit", beforeExit).on("exit", onExit);
  queues.add(queue);
  return () => {
    queues.delete(queue);
    if (queues.size === 0) process.off("beforeExit", beforeExit).off("exit", onExit);
  };
}
