import { z } from "zod";
import { ninesSchema } from "../shared/nines.ts";
import { habitSchema } from "./habit.ts";
import type { RecordKind } from "./record-kind.ts";
import { repairStateSchema } from "./repair.ts";

const scope = { service: z.string(), environment: z.string(), tool: z.string() };

const sweptGroupSchema = z.object({
  id: z.string(),
  ...scope,
  errorClass: z.string(),
  title: z.string(),
  change: z.enum(["new", "spiked"]),
  since: z.iso.datetime().describe("Its first failure in the week"),
  failures: z.number(),
  hiddenCount: z.number().optional().describe("Those of `failures` that were reported as ok"),
  sessions: z.number(),
  calls: z.number().describe("The tool's calls in the week"),
  expected: z.number().describe("The failures that the four weeks before would lead one to expect"),
  getsTask: z.boolean(),
  repair: z
    .object({ id: z.string(), state: repairStateSchema })
    .nullable()
    .default(null)
    .describe("The repair that already accounts for it, which may be that of an alert"),
});
export type SweptGroup = z.infer<typeof sweptGroupSchema>;

export const sweepSchema = z.object({
  id: z.string(),
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  groups: z.array(sweptGroupSchema).describe("Unknown errors first, then by the sessions that they hit"),
  tools: z
    .array(z.object({ ...scope, calls: z.number(), week: ninesSchema, weekBefore: ninesSchema.nullable() }))
    .describe("Those with the most Unknown failures first"),
  habits: z.array(habitSchema).default([]).describe("Bursts that raise no alert, the costliest first"),
});
export type Sweep = z.infer<typeof sweepSchema>;

/** Each is written once and never changed, so any process may write one. */
export const SWEEP: RecordKind<Sweep> = {
  name: "sweep",
  schema: sweepSchema,
  id: ({ id }) => id,
  time: ({ to }) => Date.parse(to),
  isActive: () => false,
};
