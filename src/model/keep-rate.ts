import { z } from "zod";
import { changedFileSchema } from "../events/outcomes.ts";
import { estimateSchema } from "../shared/estimate.ts";

export const keepRateRowSchema = z.object({
  model: z.string().nullable().describe("Null for all models together"),
  afterSeconds: z.number(),
  keepRate: estimateSchema.describe("Of the lines checked"),
  keptLines: z.number(),
  checkedChanges: z.number(),
  pendingChanges: z.number().describe("Not yet due"),
  uncheckedChanges: z.number().describe("Due, and waiting for `toolnines keep-rate`"),
});
export type KeepRateRow = z.infer<typeof keepRateRowSchema>;

export const openChangeSchema = z.object({
  id: z.string(),
  sessionId: z.string(),
  time: z.iso.datetime(),
  service: z.string(),
  environment: z.string(),
  model: z.string(),
  saltId: z.string(),
  dueSeconds: z.array(z.number()).describe("The intervals that have passed and have no check yet"),
  files: z.array(changedFileSchema),
});
export type OpenChange = z.infer<typeof openChangeSchema>;

export const dueChangesSchema = z.object({
  changes: z.array(openChangeSchema),
  repositories: z
    .array(
      z.object({
        repository: z.string(),
        changes: z.number(),
        pendingChanges: z.number().describe("Not yet old enough for the first interval"),
      }),
    )
    .describe("Every repository that changes were recorded for"),
});
export type DueChanges = z.infer<typeof dueChangesSchema>;
