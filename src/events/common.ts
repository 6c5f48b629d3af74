import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const name = z.string().trim().min(1).max(LIMITS.nameLength);
export const quantity = z.number().min(0).max(LIMITS.quantity);
export const wholeQuantity = z.int().min(0).max(LIMITS.quantity);

const labels = z
  .record(name, z.string().max(LIMITS.labelValueLength))
  .refine((entries) => Object.keys(entries).length <= LIMITS.labelsPerEvent, {
    error: `more than ${LIMITS.labelsPerEvent} entries`,
  });

/** The fields that every type of event takes. */
export const commonFields = {
  id: name
    .optional()
    .describe(
      "Unique within the session; a random one when absent. Ids that start with `transcript:` are kept for importers.",
    ),
  time: z.iso
    .datetime({ offset: true, error: "expected an ISO time such as 2026-03-02T10:00:00Z" })
    .optional()
    .describe("When it happened, such as `2026-03-02T10:00:00Z`; the time of arrival when absent"),
  sessionId: name.optional().describe("One conversation or run. An event without it is a session of its own."),
  formerSessionId: name
    .optional()
    .describe("For importers: the event is a copy if it was imported under this session. It is not stored."),
  parentSessionId: name.optional().describe("For a subagent, the session that started it"),
  userId: name.optional().describe("Stored as a keyed hash"),
  model: name.optional().describe("The model that made the call; `unknown` when absent"),
  harnessVersion: name.optional().describe("Lets an alert name the release behind it"),
  experiments: labels.optional().describe('The variant of each experiment: `{"short-prompt":"on"}`'),
  labels: labels.optional().describe('Anything else that could explain a change: `{"os":"linux"}`'),
  service: name.optional().describe("Keeps harnesses apart in every baseline, group and alert; `default` when absent"),
  environment: name.optional().describe("Keeps production, staging and evals apart likewise; `default` when absent"),
};

export const UNKNOWN_MODEL = "unknown";
export const DEFAULT_SCOPE = "default";

/** What keeps harnesses, staging and evals apart. */
export interface Scope {
  service: string;
  environment: string;
}
