import { z } from "zod";
import { truncate } from "../shared/format.ts";
import type { RecordKind } from "./record-kind.ts";

export const SEVERITIES = ["info", "warning", "critical"] as const;
export const severitySchema = z.enum(SEVERITIES);
export type Severity = z.infer<typeof severitySchema>;

export const suspectSchema = z.object({
  dimension: z.string().describe("harnessVersion, or the name of a label or an experiment"),
  value: z.string(),
});
export type Suspect = z.infer<typeof suspectSchema>;

export const VERSION_DIMENSION = "harnessVersion";

export function suspectText({ dimension, value }: Suspect): string {
  return dimension === VERSION_DIMENSION ? `harness ${value}` : `${dimension}=${truncate(value, 80)}`;
}

/** What an alert is about. With `error_group` its subject is the group's id, and with `experiment` it is name=variant. */
export const measureSchema = z.enum([
  "failures",
  "error_group",
  "latency",
  "result_size",
  "calls",
  "reasoning",
  "cache",
  "experiment",
  "release",
]);
export type Measure = z.infer<typeof measureSchema>;

/** A problem at one moment, with its evidence and its words. */
export const findingSchema = z.object({
  kind: z.string(),
  service: z.string(),
  environment: z.string(),
  tool: z.string().nullable().describe("Null when it spans every tool"),
  model: z.string().nullable().describe("Null when it spans every model"),
  errorClass: z.string().nullable(),
  subject: z.string().nullable().describe("What else tells this problem from others: a group, objective or experiment"),
  severity: severitySchema,
  since: z.iso.datetime().describe("When the problem is thought to have begun"),
  title: z.string().describe("One plain line: grep times out on gpt-5.5: 6.1% of calls, usually 0.8%"),
  summary: z.string().describe("A sentence or two with the evidence and the suspect"),
  evidence: z.object({
    failures: z.number(),
    hiddenFailures: z.number().optional().describe("Those of `failures` that were reported as ok"),
    calls: z.number(),
    sessions: z.number(),
    baselineRate: z.number().nullable(),
  }),
  suspects: z.array(suspectSchema),
  deploy: z.object({ time: z.iso.datetime(), harnessVersion: z.string().nullable() }).nullable(),
  groups: z.array(z.object({ id: z.string(), tool: z.string(), title: z.string(), count: z.number() })),
  backfill: z.boolean().describe("Found in imported history, so nobody is told"),
});
export type Finding = z.infer<typeof findingSchema>;

export const alertSchema = findingSchema.extend({
  id: z.string(),
  incidentId: z.string().describe("Shared by the alerts that one problem set off; the id of the first of them"),
  firedAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  resolvedAt: z.iso.datetime().nullable(),
  resolution: z.string().nullable().describe("Why it ended, in words"),
  standing: z.boolean().default(false).describe("It has stood for a day, so nobody is reminded of it"),
  history: z
    .array(z.object({ time: z.iso.datetime(), text: z.string() }))
    .default([])
    .describe("What changed while it was open"),
  /** The top error when it fired. Null if it had none, or was stored before this was kept. */
  firstGroup: z.object({ id: z.string(), title: z.string() }).nullable().default(null),
  /** The tools and models that it concerned before it widened or narrowed. */
  earlierExtents: z
    .array(z.object({ tool: z.string().nullable(), model: z.string().nullable(), until: z.iso.datetime() }))
    .default([]),
});
export type Alert = z.infer<typeof alertSchema>;

/** Without what is kept for timelines, incidents and silences. */
export function publicPart(stored: Alert): Omit<Alert, "history" | "firstGroup" | "earlierExtents"> {
  const { history: _history, firstGroup: _group, earlierExtents: _extents, ...alert } = stored;
  return alert;
}

export const ALERT: RecordKind<Alert> = {
  name: "alert",
  schema: alertSchema,
  id: ({ id }) => id,
  time: ({ firedAt }) => Date.parse(firedAt),
  isActive: ({ resolvedAt }) => resolvedAt === null,
};

/** Higher is more severe. */
export const severityRank = (severity: Severity): number => SEVERITIES.indexOf(severity);
