import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";
import { asBuffer } from "../body/body.ts";
import { checkRecordCount } from "../body/pieces.ts";
import type { Piece, Reading } from "../body/read-piece.ts";
import type { NameLimits } from "../name-limits.ts";
import { type RunTask, SLICE_MS } from "../threads/task-runner.ts";
import type { DraftJob } from "../threads/tasks.ts";
import { WorkerFailure } from "../threads/worker-pool.ts";
import type { Draft } from "./drafter.ts";

/** A line that is not JSON costs ten times a good one. A body with this many is some other kind of file. */
const MAX_BROKEN_LINES = 10_000;

export interface DraftedSlice {
  draft: Draft;
  reading: Reading;
}

/** Drafts a request's pieces in order, a slice at a time. A slice with a name past its limit is drafted again. */
export async function draftPieces(
  run: RunTask,
  names: NameLimits,
  pieces: readonly Piece[],
  { stamp, origin }: Pick<DraftJob, "stamp" | "origin">,
): Promise<DraftedSlice[]> {
  const slices: DraftedSlice[] = [];
  function keep({ draft, reading }: DraftedSlice): void {
    // A body can hold millions.
    draft.names = [];
    slices.push({ draft, reading });
  }
  let [records, brokenLines] = [0, 0];
  for (const piece of pieces) {
    let skip = 0;
    await draftRecords(run, { stamp, origin, piece, slice: { skip } }, async (slice) => {
      const { length } = slice.reading.lines;
      records += length;
      brokenLines += slice.reading.brokenLines;
      if ("bytes" in piece) checkRecordCount(records);
      if (brokenLines > MAX_BROKEN_LINES) {
        throw new UserError(`More than ${formatCount(MAX_BROKEN_LINES)} lines of the body are not JSON`);
      }
      const folded = names.admit(slice.draft.names, stamp.receivedAt);
      if (folded.size === 0) keep(slice);
      else {
        const job = { stamp, origin, piece, folded, slice: { skip, maxRecords: length } };
        await draftRecords(run, job, keep);
      }
      skip += length;
    });
  }
  return slices;
}

/**
 * Drafts the records that a job names, in as many slices as that takes. When a worker fails, they are tried one at a
 * time, and one on which a worker fails again is rejected, or it would be sent for ever. A worker is needed for that
 * too, so no event is blamed when none works.
 */
async function draftRecords(run: RunTask, whole: DraftJob, take: (slice: DraftedSlice) => unknown): Promise<void> {
  const bytes = "bytes" in whole.piece ? whole.piece.bytes.length : 0;
  let { skip, maxRecords: left = Number.POSITIVE_INFINITY } = whole.slice;
  let [isCareful, rejectAs] = [false, undefined as string | undefined];
  while (left > 0) {
    const job = { ...whole, slice: { skip, maxRecords: isCareful ? 1 : left, maxMs: SLICE_MS, rejectAs } };
    const result = await run("draft", job, bytes).catch((error: unknown) => {
      if (!(error instanceof WorkerFailure) || rejectAs !== undefined) throw error;
      if (isCareful) rejectAs = `toolnines failed on it. ${error.message}`;
      isCareful = true;
    });
    if (!result) continue;
    const { draft, reading } = result;
    for (const block of draft.blocks) block.lines = asBuffer(block.lines);
    await take(result);
    if (reading.isDone) return;
    skip += reading.lines.length;
    left -= reading.lines.length;
    rejectAs = undefined;
  }
}
