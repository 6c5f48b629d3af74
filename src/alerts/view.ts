import { z } from "zod";
import { ACKNOWLEDGEMENT, acknowledgementSchema } from "../model/acknowledgement.ts";
import { type Alert, alertSchema, measureSchema } from "../model/alert.ts";
import { matchesAlert } from "../model/matchers.ts";
import { SILENCE, type Silence, silenceOf, silenceSchema } from "../model/silence.ts";
import { iso } from "../shared/time.ts";
import type { Records } from "../store/records.ts";
import { kindNamed } from "./kinds/index.ts";

export const alertViewSchema = alertSchema.omit({ history: true }).extend({
  measure: measureSchema.nullable().describe("What it is about, which decides its chart"),
  acknowledgement: acknowledgementSchema.nullable(),
  silence: silenceSchema.nullable().describe("The silence that keeps it quiet now"),
});
export type AlertView = z.infer<typeof alertViewSchema>;

export const timelineEntrySchema = z.object({
  time: z.iso.datetime(),
  type: z.enum(["deploy", "began", "fired", "changed", "acknowledged", "silenced", "resolved"]),
  text: z.string(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

export const alertDetailSchema = z.object({
  alert: alertViewSchema,
  timeline: z.array(timelineEntrySchema),
  related: z.array(alertViewSchema).describe("The other alerts of its incident"),
});
export type AlertDetail = z.infer<typeof alertDetailSchema>;

/** Alerts with what people have done about them. */
export async function viewAlerts(records: Records, alerts: readonly Alert[], now: number): Promise<AlertView[]> {
  const silences = await records.list(SILENCE, { from: now });
  const acknowledgements = new Map((await records.list(ACKNOWLEDGEMENT)).map((one) => [one.incidentId, one]));
  return alerts.map(({ history: _, ...alert }) => ({
    ...alert,
    measure: kindNamed(alert.kind)?.measure ?? null,
    acknowledgement: acknowledgements.get(alert.incidentId) ?? null,
    silence: (alert.resolvedAt ? undefined : silenceOf(alert, silences, now)) ?? null,
  }));
}

export function timelineOf(
  alert: Alert & Pick<AlertView, "acknowledgement">,
  silences: readonly Silence[],
  now: number,
): TimelineEntry[] {
  const { deploy, acknowledgement, firedAt, resolvedAt } = alert;
  const entries: TimelineEntry[] = [];
  const add = (type: TimelineEntry["type"], time: string, text: string): number => entries.push({ time, type, text });

  if (deploy)
    add("deploy", deploy.time, deploy.harnessVersion ? `Harness ${deploy.harnessVersion} deployed` : "Deploy");
  if (alert.since < firedAt) add("began", alert.since, "The change began");
  add("fired", firedAt, "The alert fired");
  for (const { time, text } of alert.history) add("changed", time, text);
  if (acknowledgement) {
    const { time, author, note } = acknowledgement;
    add("acknowledged", time, `Acknowledged by ${author}${note && `: ${note}`}`);
  }
  for (const { matchers, startsAt, endsAt, author, reason } of silences) {
    if (endsAt <= firedAt || startsAt > (resolvedAt ?? iso(now)) || !matchesAlert(matchers, alert)) continue;
    add("silenced", startsAt, `Silenced by ${author}: ${reason}`);
  }
  if (resolvedAt) add("resolved", resolvedAt, alert.resolution ?? "Resolved");
  return entries.sort((a, b) => a.time.localeCompare(b.time));
}
