import { z } from "zod";
import { estimateSchema } from "../shared/estimate.ts";

export const INVALID_ARGUMENTS = "InvalidArguments";

export const fieldFaultSchema = z.object({
  field: z.string().describe("Such as path or edits[].line"),
  fault: z.enum(["missing", "unexpected", "wrong_type", "bad_value", "no_match"]),
});
export type FieldFault = z.infer<typeof fieldFaultSchema>;

const tool = { service: z.string(), environment: z.string(), tool: z.string() };

export const argumentFaultsSchema = z.object({
  failures: z.number().describe("All of them in the range"),
  read: z.number().describe("The sample that `fields` is counted in"),
  unnamed: z.number().describe("Those of the sample whose message names no field"),
  fields: z
    .array(
      fieldFaultSchema.extend({
        ...tool,
        failures: z.number(),
        sessions: z.number(),
        models: z.array(z.object({ model: z.string(), failures: z.number() })),
      }),
    )
    .describe("By the sessions hit, so that one loop does not lead"),
  models: z
    .array(z.object({ ...tool, model: z.string(), failures: z.number(), rate: estimateSchema }))
    .describe("The share of its calls of the tool, the highest lower bound first"),
});
/** Which fields and models are at fault in InvalidArguments. */
export type ArgumentFaults = z.infer<typeof argumentFaultsSchema>;

const countsSchema = z.object({ failures: z.number(), calls: z.number() });

export const schemaChangeSchema = z.object({
  ...tool,
  version: z.string(),
  since: z.iso.datetime().describe("The version's first call of the tool"),
  groupIds: z.array(z.string()).describe("The error groups that jumped"),
  fields: z.array(fieldFaultSchema),
  models: z.array(z.object({ model: z.string(), release: countsSchema, before: countsSchema })),
  evidence: z
    .enum(["refuses_what_passed", "definition_changed", "unconfirmed"])
    .describe("What shows that the schema changed, beside the jump itself"),
  backfill: z.boolean().describe("Seen in imported history alone"),
});
/** A release with which a tool began to refuse the arguments that the same models send. */
export type SchemaChange = z.infer<typeof schemaChangeSchema>;

export const invalidArgumentsSchema = argumentFaultsSchema.extend({
  schemaChanges: z
    .array(schemaChangeSchema)
    .describe("Of the versions that first ran in the range, or in the week before it"),
});
export type InvalidArguments = z.infer<typeof invalidArgumentsSchema>;
