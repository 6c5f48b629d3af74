import { z } from "zod";
import type { StoredAcknowledgement } from "../model/acknowledgement.ts";
import type { Alert } from "../model/alert.ts";
import type { Delivery } from "../model/delivery.ts";
import { isCoveredBy, type Silence } from "../model/silence.ts";
import { formatDuration, formatTime } from "../shared/format.ts";
import { uniqueBy } from "../shared/group-by.ts";
import { iso, MINUTE_MS, type TimeRange } from "../shared/time.ts";

/** Entries of one moment come in this order. */
const TYPES = [
  "deploy",
  "began",
  "fired",
  "changed",
  "downtime",
  "acknowledged",
  "handed_back",
  "silenced",
  "unsilenced",
  "resolved",
  "notified",
  "not_notified",
] as const;

export const timelineEntrySchema = z.object({
  time: z.iso.datetime(),
  type: z.enum(TYPES),
  text: z.string(),
  alertId: z.string().optional().describe("The alert that fired, changed or was resolved"),
  author: z.string().optional().describe("Who did it"),
  destination: z.string().optional().describe("Who was told, or could not be"),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

export interface TimelineFacts {
  /** One alert, or all of an incident. */
  alerts: readonly Alert[];
  acknowledgements: readonly StoredAcknowledgement[];
  /** Those that cover none of the alerts are left out. */
  silences: readonly Silence[];
  deliveries?: readonly Delivery[];
  downtime?: readonly TimeRange[];
  now: number;
}

/** What fired, who was told and who did what, the earliest first. */
export function timelineOf(facts: TimelineFacts): TimelineEntry[] {
  const { alerts, acknowledgements, silences, deliveries = [], downtime = [], now } = facts;
  const wasOpen = ({ firedAt, resolvedAt }: Alert, from: string, to: string): boolean =>
    Date.parse(to) > Date.parse(firedAt) - MINUTE_MS && from <= (resolvedAt ?? iso(now));
  const responses = [
    ...acknowledgements.flatMap(acknowledgementEntries),
    ...silences
      .filter((one) => alerts.some((alert) => wasOpen(alert, one.startsAt, one.endsAt) && isCoveredBy(alert, one)))
      .flatMap((one) => silenceEntries(one, now)),
    ...deliveries.filter(({ isMinor }) => !isMinor).map(deliveryEntry),
  ];
  const outages = downtime
    .filter(({ from, to }) => alerts.some((alert) => wasOpen(alert, iso(from), iso(to))))
    .map(({ from, to }): TimelineEntry => {
      const text = `toolnines was down for ${formatDuration(to - from)}, which does not count as recovery`;
      return { type: "downtime", time: iso(from), text };
    });
  return [
    ...originEntries(alerts),
    ...alerts.flatMap((one) => alertEntries(one, alerts, responses)),
    ...responses,
    ...outages,
  ].sort((a, b) => a.time.localeCompare(b.time) || TYPES.indexOf(a.type) - TYPES.indexOf(b.type));
}

function originEntries(alerts: readonly Alert[]): TimelineEntry[] {
  const deploys = alerts.flatMap(({ deploy }) => deploy ?? []);
  const [first] = alerts.toSorted((a, b) => a.since.localeCompare(b.since));
  return [
    ...uniqueBy(deploys, ({ time }) => time).map(
      ({ time, harnessVersion }): TimelineEntry => ({
        type: "deploy",
        time,
        text: harnessVersion ? `Harness ${harnessVersion} deployed` : "Deploy",
      }),
    ),
    ...(first && first.since < first.firedAt
      ? [{ type: "began" as const, time: first.since, text: "The change began" }]
      : []),
  ];
}

function alertEntries(alert: Alert, all: readonly Alert[], responses: readonly TimelineEntry[]): TimelineEntry[] {
  const { id: alertId, kind, tool, firedAt, resolvedAt, resolution, history } = alert;
  const name = `${kind}${tool === null ? "" : ` on ${tool}`}`;
  const named = (text: string): string => (all.length > 1 ? `${name}: ${text}` : text);
  // An alert that fires within a minute takes that minute's end as its time, but was there before anyone responded.
  const minuteStart = iso(Date.parse(firedAt) - MINUTE_MS);
  const [raisedAt = firedAt] = [...responses, ...history]
    .map(({ time }) => time)
    .filter((time) => time > minuteStart && time < firedAt)
    .sort();
  const entries: TimelineEntry[] = [
    { type: "fired", time: raisedAt, text: all.length > 1 ? `${name} fired` : "The alert fired", alertId },
    ...history.map(({ time, text }) => ({ type: "changed" as const, time, text: named(text), alertId })),
  ];
  if (resolvedAt) entries.push({ type: "resolved", time: resolvedAt, text: named(resolution ?? "Resolved"), alertId });
  return entries;
}

function acknowledgementEntries(
  { time, author, note, handedBack }: StoredAcknowledgement,
  index: number,
  all: readonly StoredAcknowledgement[],
): TimelineEntry[] {
  const taken: TimelineEntry = {
    type: "acknowledged",
    time,
    author,
    text: `Acknowledged by ${author}${note && `: ${note}`}`,
  };
  // Handing back ends them all at once.
  if (!handedBack || all.findIndex((one) => one.handedBack?.time === handedBack.time) !== index) return [taken];
  return [taken, byWhom("handed_back", handedBack.time, "Handed back", handedBack.author)];
}

function silenceEntries({ startsAt, endsAt, author, reason, endedBy }: Silence, now: number): TimelineEntry[] {
  const isOver = endsAt <= iso(now);
  const text = `Silenced by ${author}: ${reason}${isOver ? "" : ` (until ${formatTime(endsAt)})`}`;
  const start: TimelineEntry = { type: "silenced", time: startsAt, author, text };
  if (!isOver) return [start];
  return [start, byWhom("unsilenced", endsAt, endedBy ? "The silence was ended" : "The silence ended", endedBy)];
}

function byWhom(type: TimelineEntry["type"], time: string, act: string, author?: string | null): TimelineEntry {
  return author ? { type, time, author, text: `${act} by ${author}` } : { type, time, text: act };
}

const NEWS: Record<string, string> = {
  opened: "it fired",
  reopened: "it is back",
  escalated: "it got worse",
  joined: "another alert joined",
  acknowledged: "it was acknowledged",
  reminder: "it still fires",
  resolved: "it was resolved",
};

function deliveryEntry(delivery: Delivery): TimelineEntry {
  const { destination, reason, note, state, isDropped, error, createdAt, finishedAt } = delivery;
  const news = note ? `${destination} of the repair (${note.text})` : `${destination} that ${NEWS[reason] ?? reason}`;
  const time = iso(finishedAt ?? createdAt);
  if (isDropped) return { type: "not_notified", time, destination, text: `Did not tell ${news}: it had ended by then` };
  if (state === "sent") return { type: "notified", time, destination, text: `Told ${news}` };
  const text = `${state === "failed" ? "Could not tell" : "Waiting to tell"} ${news}${error ? `: ${error}` : ""}`;
  return { type: "not_notified", time, destination, text };
}
