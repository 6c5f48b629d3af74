import { regroupJob } from "../groups/learn-templates.ts";
import type { FileBatch } from "../intake/files/read-files.ts";
import { checkReasoningHistory } from "../reasoning/history.ts";
import { type Block, COLUMNS } from "../store/encode-rows.ts";
import { insertBlocks } from "../store/insert-blocks.ts";
import { decodeLine } from "../store/tsv.ts";
import type { Runtime } from "./runtime.ts";

export interface EventCounts {
  accepted: number;
  duplicates: number;
  rejected: number;
}

/** Enough rows for an insert's fixed cost not to show, and few enough to keep memory flat. */
const BYTES_PER_INSERT = 12 * 2 ** 20;

/** While the input is in order of time, totals and detection catch up after so many inserts, on the other cores. */
const INSERTS_PER_ROUND = 3;

/**
 * Takes the batches through the pipeline, up to where `evaluateHistory` goes on. Nothing is sent out, since no job runs.
 * While a long input seems to be in order of time, `onStoredUpTo` hears how far it has got.
 */
export async function replayBatches(
  runtime: Runtime,
  batches: AsyncIterable<FileBatch>,
  onRefused: (eventId: string | undefined, reason: string) => void,
  onStoredUpTo: (time: number) => void = () => undefined,
): Promise<EventCounts> {
  const counts: EventCounts = { accepted: 0, duplicates: 0, rejected: 0 };
  function refuse(eventId: string | undefined, reason: string): void {
    counts.accepted--;
    counts.rejected++;
    onRefused(eventId, reason);
  }
  async function insert(full: readonly Block[]): Promise<void> {
    for (const { block, line, reason } of await insertBlocks(runtime.store.db, full)) {
      refuse(decodeLine(COLUMNS[block.table], `${line}`).id, reason);
    }
  }
  let earlier = Promise.resolve();
  let blocks: Block[] = [];
  let [inserts, isInOrder, storedUpTo] = [0, true, 0];
  for await (const { events, duplicates, rejected } of batches) {
    counts.accepted += events.length;
    counts.duplicates += duplicates;
    counts.rejected += rejected.length;
    const { blocks: encoded, refusals } = runtime.intake.encode(events);
    blocks.push(...encoded);
    for (const { index, reason } of refusals) refuse(events[index]?.id, reason);
    if (blocks.reduce((bytes, { lines }) => bytes + lines.length, 0) < BYTES_PER_INSERT) continue;
    // The store takes in one batch while the next is parsed.
    await earlier;
    const time = Date.parse(events[0]?.time ?? "");
    isInOrder &&= time > storedUpTo;
    if (isInOrder && ++inserts % INSERTS_PER_ROUND === 0) {
      onStoredUpTo(storedUpTo);
      // What fails here is tried again at the end.
      runtime.store.rollups.refresh().catch(() => undefined);
    }
    storedUpTo = time;
    earlier = insert(blocks);
    // A failure is met at the next await.
    earlier.catch(() => undefined);
    blocks = [];
  }
  await earlier;
  await insert(blocks);
  await runtime.store.rollups.refresh();
  await regroupJob(runtime).run(runtime.clock());
  await checkReasoningHistory(runtime);
  return counts;
}
