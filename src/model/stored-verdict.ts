import { z } from "zod";
import type { Scope } from "../events/common.ts";
import { stableId } from "../shared/digest.ts";
import type { RecordKind } from "./record-kind.ts";
import { judgementSchema } from "./release.ts";

const storedVerdictSchema = z.object({
  id: z.string(),
  judgedAt: z.number(),
  /** Of the program and its settings. */
  method: z.string(),
  /** Of the calls. */
  revision: z.string(),
  /** The subjects of the harms that had been reported. Such a harm stands on less evidence. */
  reported: z.array(z.string()),
  judgement: judgementSchema,
});
export type StoredVerdict = z.infer<typeof storedVerdictSchema>;

/** Only spares judging a release again, so any of them may be deleted. */
export const STORED_VERDICT: RecordKind<StoredVerdict> = {
  name: "release_verdict",
  schema: storedVerdictSchema,
  id: ({ id }) => id,
  time: ({ judgedAt }) => judgedAt,
};

export const verdictId = ({ service, environment }: Scope, version: string): string =>
  stableId(JSON.stringify([service, environment, version]));
