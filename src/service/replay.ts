import { evaluateHistory } from "../alerts/history.ts";
import type { FileBatch } from "../intake/files/read-files.ts";
import { checkReasoningHistory } from "../reasoning/history.ts";
import type { Runtime } from "./runtime.ts";

export interface EventCounts {
  accepted: number;
  duplicates: number;
  rejected: number;
}

/** Enough rows for an insert's fixed cost not to show, and few enough to keep memory flat. */
const EVENTS_PER_WRITE = 20_000;

/** Takes the batches through the whole pipeline. Nothing is sent out, since no job runs. */
export async function replayBatches(runtime: Runtime, batches: AsyncIterable<FileBatch>): Promise<EventCounts> {
  const counts: EventCounts = { accepted: 0, duplicates: 0, rejected: 0 };
  let earlier: Promise<unknown> = Promise.resolve();
  let writes: Promise<void>[] = [];
  let unwritten = 0;
  for await (const { events, duplicates, rejected } of batches) {
    counts.accepted += events.length;
    counts.duplicates += duplicates;
    counts.rejected += rejected.length;
    const write = runtime.intake.accept(events);
    // A failure is met below, when this write's turn comes.
    write.catch(() => undefined);
    writes.push(write);
    unwritten += events.length;
    if (unwritten < EVENTS_PER_WRITE) continue;
    // The store takes in one lot while the next is parsed.
    await earlier;
    earlier = Promise.all(writes);
    earlier.catch(() => undefined);
    [writes, unwritten] = [[], 0];
  }
  await Promise.all([earlier, ...writes]);
  await runtime.store.rollups.refresh();
  await checkReasoningHistory(runtime);
  await evaluateHistory(runtime);
  return counts;
}
