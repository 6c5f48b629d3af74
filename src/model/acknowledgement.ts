import { z } from "zod";
import { stableId } from "../shared/digest.ts";
import { iso } from "../shared/time.ts";
import type { RecordKind } from "./record-kind.ts";

export const acknowledgementSchema = z.object({
  incidentId: z.string(),
  author: z.string(),
  note: z.string(),
  time: z.iso.datetime(),
});
export type Acknowledgement = z.infer<typeof acknowledgementSchema>;

const storedSchema = acknowledgementSchema.extend({
  /** Absent from those of the first release, which kept one for each incident under the incident's id. */
  id: z.string().optional(),
  handedBack: z.object({ time: z.iso.datetime(), author: z.string().nullable() }).optional(),
});
export type StoredAcknowledgement = z.infer<typeof storedSchema>;

/** Someone who takes on a problem takes on every alert that it set off. Each is a record, so none overwrites another. */
export const ACKNOWLEDGEMENT: RecordKind<StoredAcknowledgement> = {
  name: "acknowledgement",
  schema: storedSchema,
  id: ({ id, incidentId }) => id ?? incidentId,
  time: ({ time }) => Date.parse(time),
  isActive: ({ handedBack }) => !handedBack,
};

/** The incident's `earlier` one, if this only repeats it. Two copies of a request that race each other get one id. */
export function acknowledge(
  { incidentId, author, note = "" }: { incidentId: string; author: string; note?: string | undefined },
  earlier: readonly StoredAcknowledgement[],
  now: number,
): StoredAcknowledgement {
  const own = earlier.filter((one) => one.author === author);
  const repeated = own.find((one) => !one.handedBack && (note === "" || one.note === note));
  return repeated ?? { id: stableId(incidentId, author, note, own.length), incidentId, author, note, time: iso(now) };
}

/** Those that change when an incident is handed back. */
export function handBack(
  earlier: readonly StoredAcknowledgement[],
  author: string | undefined,
  now: number,
): StoredAcknowledgement[] {
  const handedBack = { time: iso(now), author: author ?? null };
  return earlier.filter((one) => !one.handedBack).map((one) => ({ ...one, handedBack }));
}

/** The earliest first. */
export function inForce(stored: readonly StoredAcknowledgement[]): Acknowledgement[] {
  return stored
    .filter(({ handedBack }) => !handedBack)
    .map(({ incidentId, author, note, time }) => ({ incidentId, author, note, time }))
    .sort((a, b) => a.time.localeCompare(b.time));
}
