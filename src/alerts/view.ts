import { z } from "zod";
import { ACKNOWLEDGEMENT, acknowledgementSchema, inForce } from "../model/acknowledgement.ts";
import { type Alert, alertSchema, measureSchema, publicPart } from "../model/alert.ts";
import { SILENCE, silenceOf, silenceSchema } from "../model/silence.ts";
import { groupBy } from "../shared/group-by.ts";
import type { Records } from "../store/records.ts";
import { kindNamed } from "./kinds/index.ts";
import { timelineEntrySchema } from "./timeline.ts";

export const alertViewSchema = alertSchema.omit({ history: true, firstGroup: true, earlierExtents: true }).extend({
  measure: measureSchema.nullable().describe("What it is about, which decides its chart"),
  acknowledgement: acknowledgementSchema.nullable().describe("The first of `acknowledgements`"),
  acknowledgements: z
    .array(acknowledgementSchema)
    .describe("Of all who have taken its incident on, the earliest first"),
  silence: silenceSchema.nullable().describe("The silence that keeps it quiet now"),
});
export type AlertView = z.infer<typeof alertViewSchema>;

export const alertDetailSchema = z.object({
  alert: alertViewSchema,
  timeline: z.array(timelineEntrySchema),
  related: z.array(alertViewSchema).describe("The other alerts of its incident"),
});
export type AlertDetail = z.infer<typeof alertDetailSchema>;

export const incidentDetailSchema = z.object({
  id: z.string(),
  alerts: z.array(alertViewSchema).describe("The first to fire comes first"),
  timeline: z.array(timelineEntrySchema),
});
export type IncidentDetail = z.infer<typeof incidentDetailSchema>;

/** Alerts with what people have done about them. */
export async function viewAlerts(records: Records, alerts: readonly Alert[], now: number): Promise<AlertView[]> {
  const silences = await records.list(SILENCE, { from: now });
  const taken = groupBy(inForce(await records.list(ACKNOWLEDGEMENT, { activeOnly: true })), (one) => one.incidentId);
  const byIncident = new Map(taken.map((own) => [own[0].incidentId, own]));
  return alerts.map((alert) => {
    const acknowledgements = byIncident.get(alert.incidentId) ?? [];
    return {
      ...publicPart(alert),
      measure: kindNamed(alert.kind)?.measure ?? null,
      acknowledgement: acknowledgements[0] ?? null,
      acknowledgements,
      silence: (alert.resolvedAt ? undefined : silenceOf(alert, silences, now)) ?? null,
    };
  });
}
