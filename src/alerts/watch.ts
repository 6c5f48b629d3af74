import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { DAY_MS, MINUTE_MS } from "../shared/time.ts";

export const WATCH_SAVED_EVERY_MS = MINUTE_MS;
/** Evaluations further apart than this mean that the service, or its store, was down in between. */
const LONGEST_PAUSE_MS = 3 * MINUTE_MS;
/** As far back as history is ever judged again. */
export const RELEARNED_MS = 14 * DAY_MS;

const watchSchema = z.object({
  evaluatedAt: z.number(),
  downtime: z.array(z.object({ from: z.number(), to: z.number() })),
  /** On the database's clock. Calls written before it have been judged, or counted as unlearned. */
  mark: z.number(),
  /** Calls that came for times before the checkpoint. */
  unlearned: z.number(),
  hasUnlearnedImport: z.boolean(),
});
export type Watch = z.infer<typeof watchSchema>;

export const WATCH_ID = "evaluator";
/** What the live evaluator knows of its own past. */
export const WATCH: RecordKind<Watch> = { name: "detector_watch", schema: watchSchema, id: () => WATCH_ID };

export function newWatch(now: number, mark: number): Watch {
  return { evaluatedAt: now, downtime: [], mark, unlearned: 0, hasUnlearnedImport: false };
}

export function noteEvaluation(watch: Watch, now: number): Watch {
  const pause = now - watch.evaluatedAt > LONGEST_PAUSE_MS ? [{ from: watch.evaluatedAt, to: now }] : [];
  return {
    ...watch,
    evaluatedAt: now,
    downtime: [...watch.downtime.filter(({ to }) => to > now - RELEARNED_MS), ...pause],
  };
}
