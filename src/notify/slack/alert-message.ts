import type { Button, KnownBlock } from "@slack/web-api";
import type { AlertView } from "../../alerts/view.ts";
import { DEFAULT_SCOPE } from "../../events/common.ts";
import type { Delivery } from "../../model/delivery.ts";
import type { Site } from "../../model/links.ts";
import { linkTo, releaseLink } from "../../model/links.ts";

import type { RepairView } from "../../repair/view.ts";
import { counted, formatTime } from "../../shared/format.ts";
import type { Notice, Reason, SendContext } from "../destination.ts";
import { isFiring } from "../priority.ts";
import {
  code,
  contextBlock,
  escaped,
  header,
  link,
  list,
  type Message,
  markup,
  paragraph,
  plainText,
} from "./blocks.ts";

const ICONS = { critical: "🔴", warning: "🟠", info: "🔵" };
const iconOf = (alert: AlertView): string => (isFiring(alert) ? ICONS[alert.severity] : "✅");

/** Updates that the whole channel is shown, and not only the thread. */
export const BROADCAST_REASONS: readonly Reason[] = ["escalated", "reopened", "reminder"];

export const SILENCE_HOURS = 4;
const BUTTONS = { acknowledge: "Acknowledge", silence: `Silence for ${SILENCE_HOURS} hours`, repair: "File a repair" };

export interface Extras {
  hasButtons: boolean;
  /** The rate against its baseline. */
  chart?: KnownBlock | undefined;
}

function scopeOf({ service, environment }: AlertView): string[] {
  return [service, environment].filter((name) => name !== DEFAULT_SCOPE).map((name) => code(name, 60));
}

const authorsOf = ({ acknowledgements }: AlertView): string =>
  [...new Set(acknowledgements.map(({ author }) => author))].join(", ");

function statusOf({ alerts }: Notice): string[] {
  const [alert] = alerts;
  if (alert.resolvedAt) return [`Resolved ${formatTime(alert.resolvedAt)}`];
  const acknowledgedBy = authorsOf(alert);
  return [
    alert.severity,
    acknowledgedBy ? `acknowledged by ${code(acknowledgedBy, 160)}` : "",
    alert.silence ? `silenced by ${code(alert.silence.author, 80)} until ${formatTime(alert.silence.endsAt)}` : "",
  ];
}

function buttonsOf({ alerts: [alert], repairs }: Notice, hasTracker: boolean): KnownBlock[] {
  const isOffered: Record<string, boolean> = {
    acknowledge: isFiring(alert) && alert.acknowledgement === null,
    silence: isFiring(alert) && alert.silence === null,
    // It also takes a repair past the daily cap.
    repair: !repairs.some(({ issue }) => issue || !hasTracker),
  };
  const elements = Object.entries(BUTTONS)
    .filter(([action]) => isOffered[action])
    .map(([action_id, label]): Button => ({ type: "button", action_id, value: alert.id, text: plainText(label, 75) }));
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

function lineOf(alert: AlertView, site: Site, scope: readonly string[] = []): string {
  const url = linkTo(site, "alerts", alert.id);
  return [iconOf(alert), code(alert.title, 160), ...scope, url && link(url, "open")].filter(Boolean).join(" ");
}

/** A state other than open tells on-call that this is known: it may be old clients, or have been declined. */
function repairLink({ id, issue, state }: RepairView, site: Site): string {
  const url = issue?.url ?? linkTo(site, "repairs", id);
  const name = issue ? `Issue ${issue.key}` : url ? "Repair" : `Repair ${id}`;
  return link(url, state === "open" ? name : `${name} (${state})`);
}

function stormMessage({ alerts }: Notice, site: Site): Message {
  const incidents = alerts.filter(
    (alert, index) => alerts.findIndex(({ incidentId }) => incidentId === alert.incidentId) === index,
  );
  const firing = incidents.filter(isFiring).length;
  const title = `${iconOf(alerts[0])} An alert storm: ${counted(incidents.length, "more problem")}, ${firing || "none"} still firing`;
  const footer = contextBlock([
    "They share this message, so as not to flood the channel",
    link(linkTo(site, "alerts"), "All alerts"),
  ]);
  const lines = incidents.map((alert) => lineOf(alert, site, scopeOf(alert)));
  return { text: title, blocks: [header(title), list(lines), footer] };
}

/** The parent message of a thread, as it should read now. */
export function alertMessage(
  notice: Notice,
  site: Pick<SendContext, "publicUrl" | "hasTracker">,
  { hasButtons, chart }: Extras,
): Message {
  if (notice.thread.isStorm) return stormMessage(notice, site);
  const [alert, ...others] = notice.alerts;
  const title = `${iconOf(alert)} ${alert.resolvedAt ? "Resolved: " : ""}${alert.title}`;
  const [top] = notice.alerts.flatMap(({ groups }) => groups);
  const regression = notice.alerts.find(({ measure }) => measure === "release");
  const pages = [
    { url: linkTo(site, "alerts", alert.id), label: "Alert" },
    { url: regression && releaseLink(site, regression), label: "Release" },
    { url: alert.tool && linkTo(site, "tools", alert.tool), label: "Tool" },
    { url: top && linkTo(site, "groups", top.id), label: "Error group" },
  ];
  const blocks = [
    header(title),
    paragraph(alert.summary),
    top && markup(`*Top error*, ${counted(top.count, "time")}: ${code(top.title, 300)}`),
    chart,
    others.length > 0 &&
      list(
        ["*The same problem also set off*", ...others.slice(0, 5).map((other) => lineOf(other, site))],
        others.length + 1,
      ),
    contextBlock([
      ...statusOf(notice),
      ...scopeOf(alert),
      ...pages.map(({ url, label }) => (url ? link(url, label) : "")),
      ...notice.repairs.slice(0, 2).map((repair) => repairLink(repair, site)),
    ]),
    ...(hasButtons ? buttonsOf(notice, site.hasTracker) : []),
  ];
  return { text: escaped(title, 300), blocks: blocks.filter((block) => typeof block === "object") };
}

function updateOf({ reason, thread, alerts }: Notice): string {
  const [alert] = alerts;
  const firing = alerts.filter(isFiring);
  if (reason === "resolved") {
    return thread.isStorm
      ? "✅ Every problem of this storm is resolved."
      : `✅ Resolved. ${alert.resolution ?? ""}`.trim();
  }
  if (reason === "acknowledged") return `👀 Acknowledged by ${authorsOf(alert) || "someone"}.`;
  if (reason === "joined") {
    const newest = alerts.find(({ id }) => id === thread.alertIds.at(-1)) ?? alert;
    return thread.isStorm
      ? `The storm has grown: ${counted(firing.length, "alert")} firing.`
      : `The same problem also shows as: ${newest.title}`;
  }
  const openings: Record<string, string> = {
    escalated: `Now ${alert.severity}`,
    reminder: "Still firing, and not acknowledged",
  };
  return `${iconOf(alert)} ${openings[reason] ?? "It is back"}: ${alert.title}. ${alert.summary}`;
}

/** A reply in the thread. Where there are no threads, `about` names the alert. */
export function updateMessage(notice: Notice, { note }: Delivery, about?: string): Message {
  const text = note ? `🔧 ${note.text}` : updateOf(notice);
  const footer = [note?.url ? link(note.url, "Open") : "", about ? code(about, 200) : ""].filter(Boolean);
  return { text: escaped(text, 300), blocks: [paragraph(text), ...(footer.length > 0 ? [contextBlock(footer)] : [])] };
}
