import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { DAY_MS, MINUTE_MS } from "../shared/time.ts";

export const PROGRESS_SAVED_EVERY_MS = MINUTE_MS;
/** Evaluations further apart than this mean that the service, or its store, was down in between. */
const MAX_PAUSE_MS = 3 * MINUTE_MS;
/** As far back as history is ever evaluated again. */
export const RELEARNED_MS = 14 * DAY_MS;

const progressSchema = z.object({
  evaluatedAt: z.number(),
  downtime: z.array(z.object({ from: z.number(), to: z.number() })),
  /** On the database's clock. Calls written before it have been evaluated, or counted as unlearned. */
  mark: z.number(),
  /** Calls that came for times before the checkpoint. */
  unlearned: z.number(),
  hasUnlearnedImport: z.boolean(),
});
export type Progress = z.infer<typeof progressSchema>;

export const PROGRESS_ID = "evaluator";
/** What the live evaluator knows of its own past. */
export const PROGRESS: RecordKind<Progress> = { name: "detector_watch", schema: progressSchema, id: () => PROGRESS_ID };

export function newProgress(now: number, mark: number): Progress {
  return { evaluatedAt: now, downtime: [], mark, unlearned: 0, hasUnlearnedImport: false };
}

export function noteEvaluation(progress: Progress, now: number): Progress {
  const pause = now - progress.evaluatedAt > MAX_PAUSE_MS ? [{ from: progress.evaluatedAt, to: now }] : [];
  return {
    ...progress,
    evaluatedAt: now,
    downtime: [...progress.downtime.filter(({ to }) => to > now - RELEARNED_MS), ...pause],
  };
}
