import { z } from "zod";
import { iso } from "../shared/time.ts";
import type { Alert } from "./alert.ts";
import type { RecordKind } from "./record-kind.ts";

export const acknowledgementSchema = z.object({
  incidentId: z.string(),
  author: z.string(),
  note: z.string(),
  time: z.iso.datetime(),
});
export type Acknowledgement = z.infer<typeof acknowledgementSchema>;

/** Someone who takes on a problem takes on every alert that it set off, so the record's id is the incident's. */
export const ACKNOWLEDGEMENT: RecordKind<Acknowledgement> = {
  name: "acknowledgement",
  schema: acknowledgementSchema,
  id: ({ incidentId }) => incidentId,
  time: ({ time }) => Date.parse(time),
};

export function acknowledge(
  { incidentId }: Pick<Alert, "incidentId">,
  { author, note = "" }: { author: string; note?: string | undefined },
  now: number,
): Acknowledgement {
  return { incidentId, author, note, time: iso(now) };
}
