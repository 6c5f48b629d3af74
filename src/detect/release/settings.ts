import { z } from "zod";
import { shareSchema } from "../settings.ts";

/** Each splits the calls further, and small strata compare badly. */
const MAX_LABELS = 4;

const margins = z.strictObject({
  failures: shareSchema.default(0.02).describe("The rise in the share of failed calls; 0.02 is two points"),
  unknown: shareSchema.default(0.01).describe("The rise in the share that fails as Unknown"),
  emptyResults: shareSchema.default(0.03).describe("The rise in the share of results that are empty"),
  latency: z.number().gt(0).max(10).default(0.25).describe("The rise in a typical call's duration; 0.25 is 25% slower"),
  reasoning: shareSchema.default(0.02).describe("The rise in the share of model calls that lose reasoning"),
  cache: shareSchema.default(0.05).describe("The rise in the share of model calls that break the cache"),
  relative: z
    .number()
    .min(0)
    .max(10)
    .default(0.5)
    .describe("A margin for a share is at least this part of the baseline's share"),
});

export const releasePolicySchema = z.strictObject({
  labels: z
    .array(z.string().min(1))
    .max(MAX_LABELS)
    .default([])
    .describe("Labels such as os or region. Calls are compared within each value, and harm to one value is found"),
  margins: margins
    .prefault({})
    .describe("The harm that `promote` rules out overall. One tool, model or label value may have twice as much"),
  minMinutes: z.number().min(0).default(15).describe("How long a release must have run to be promoted"),
  ignoreTools: z
    .array(z.string().min(1))
    .default([])
    .describe("Tools that are left out, such as one that a release adds or removes. * stands for any text"),
});
export type ReleasePolicy = z.output<typeof releasePolicySchema>;
