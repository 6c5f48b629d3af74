import { evaluateHistory } from "../alerts/history.ts";
import type { FileBatch } from "../intake/files/read-files.ts";
import { checkReasoningHistory } from "../reasoning/history.ts";
import { encodeRows } from "../store/encode-rows.ts";
import { type Block, insertBlocks } from "../store/writer.ts";
import type { Runtime } from "./runtime.ts";

export interface EventCounts {
  accepted: number;
  duplicates: number;
  rejected: number;
}

/** Enough rows for an insert's fixed cost not to show, and few enough to keep memory flat. */
const BYTES_PER_INSERT = 12 * 2 ** 20;

/** Takes the batches through the whole pipeline. Nothing is sent out, since no job runs. */
export async function replayBatches(runtime: Runtime, batches: AsyncIterable<FileBatch>): Promise<EventCounts> {
  const counts: EventCounts = { accepted: 0, duplicates: 0, rejected: 0 };
  let earlier = Promise.resolve();
  let blocks: Block[] = [];
  for await (const { events, duplicates, rejected } of batches) {
    counts.accepted += events.length;
    counts.duplicates += duplicates;
    counts.rejected += rejected.length;
    blocks.push(...encodeRows(runtime.intake.toRows(events)));
    if (blocks.reduce((bytes, [, lines]) => bytes + lines.length, 0) < BYTES_PER_INSERT) continue;
    // The store takes in one batch while the next is parsed.
    await earlier;
    earlier = insertBlocks(runtime.store.db, blocks);
    // A failure is met at the next await.
    earlier.catch(() => undefined);
    blocks = [];
  }
  await earlier;
  await insertBlocks(runtime.store.db, blocks);
  await runtime.store.rollups.refresh();
  await checkReasoningHistory(runtime);
  await evaluateHistory(runtime);
  return counts;
}
