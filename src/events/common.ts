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
  id: name.optional(),
  time: z.iso.datetime({ offset: true, error: "expected an ISO time such as 2026-03-02T10:00:00Z" }).optional(),
  sessionId: name.optional(),
  parentSessionId: name.optional(),
  userId: name.optional(),
  model: name.optional(),
  harnessVersion: name.optional(),
  experiments: labels.optional(),
  labels: labels.optional(),
  service: name.optional(),
  environment: name.optional(),
};

export const UNKNOWN_MODEL = "unknown";
export const DEFAULT_SCOPE = "default";

/** What keeps harnesses, staging and evals apart. */
export interface Scope {
  service: string;
  environment: string;
}
