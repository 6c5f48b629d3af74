import { z } from "zod";
import { severitySchema } from "../model/alert.ts";
import type { RecordKind } from "../model/record-kind.ts";

/** What one destination has been told of one incident, or of all the incidents of a storm. */
const threadSchema = z.object({
  destination: z.string(),
  /** The first one names the thread. */
  incidentIds: z.array(z.string()),
  isStorm: z.boolean(),
  /** What it was first about. An alert may widen, and a destination that knows it by these must still find it. */
  labels: z.record(z.string(), z.string()),
  /** The alerts that it shows, and how many of them have been announced. */
  alertIds: z.array(z.string()),
  announced: z.number(),
  /** Each severity that it has had since it last opened, the most severe last. */
  severities: z.array(severitySchema),
  isOpen: z.boolean(),
  isAcknowledged: z.boolean(),
  /** The time of the latest acknowledgement that was announced. */
  acknowledgedAt: z.string().optional(),
  openedAt: z.number(),
  toldAt: z.number(),
  sequence: z.number(),
  /** Digests of what the destination shows: the part that should change at once, and the figures. */
  shown: z.object({ status: z.string(), figures: z.string(), at: z.number() }),
});
export type Thread = z.infer<typeof threadSchema>;

export const threadId = (destination: string, subject: string): string => `${destination}/${subject}`;
export const subjectOf = ({ incidentIds }: Thread): string => incidentIds[0] ?? "";

/** Written by the notice planner alone. */
export const THREAD: RecordKind<Thread> = {
  name: "thread",
  schema: threadSchema,
  id: (thread) => threadId(thread.destination, subjectOf(thread)),
  time: ({ openedAt }) => openedAt,
  isActive: ({ isOpen }) => isOpen,
};
