import type { Button, KnownBlock } from "@slack/web-api";
import type { AlertView } from "../../alerts/view.ts";
import type { Config } from "../../config/config.ts";
import { DEFAULT_SCOPE } from "../../events/common.ts";
import { trackerNames } from "../../repair/trackers/trackers.ts";
import type { RepairView } from "../../repair/view.ts";
import { counted } from "../../shared/format.ts";
import type { Notice, Reason } from "../destination.ts";
import { linkTo } from "../links.ts";
import { minuteOf } from "../minute.ts";
import type { Delivery } from "../outbox/delivery.ts";
import { isFiring } from "../prominence.ts";
import { code, escaped, header, link, list, type Message, markup, paragraph, plainText, smallPrint } from "./blocks.ts";

const ICONS = { critical: "🔴", warning: "🟠", info: "🔵" };
const iconOf = (alert: AlertView): string => (isFiring(alert) ? ICONS[alert.severity] : "✅");

/** News that the whole channel is shown, and not only the thread. */
export const LOUD: readonly Reason[] = ["escalated", "reopened", "reminder"];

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

function statusOf({ alerts }: Notice): string[] {
  const [alert] = alerts;
  if (alert.resolvedAt) return [`Resolved ${minuteOf(alert.resolvedAt)}`];
  const taker = alert.acknowledgement?.author;
  return [
    alert.severity,
    taker ? `acknowledged by ${code(taker, 80)}` : "",
    alert.silence ? `silenced by ${code(alert.silence.author, 80)} until ${minuteOf(alert.silence.endsAt)}` : "",
  ];
}

function buttonsOf({ alerts: [alert], repairs }: Notice, config: Config): KnownBlock[] {
  const isOffered = {
    acknowledge: isFiring(alert) && alert.acknowledgement === null,
    silence: isFiring(alert) && alert.silence === null,
    // It also takes a repair past the daily cap.
    repair: !repairs.some(({ issue }) => issue || trackerNames(config.repair).length === 0),
  };
  const elements = (Object.keys(BUTTONS) as (keyof typeof BUTTONS)[])
    .filter((action) => isOffered[action])
    .map(
      (action): Button => ({
        type: "button",
        action_id: action,
        value: alert.id,
        text: plainText(BUTTONS[action], 75),
      }),
    );
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

function lineOf(alert: AlertView, config: Config, scope: readonly string[] = []): string {
  const url = linkTo(config, "alerts", alert.id);
  return [iconOf(alert), code(alert.title, 160), ...scope, url && link(url, "open")].filter(Boolean).join(" ");
}

/** A state other than open tells on-call that this is known: it may be old clients, or have been declined. */
function repairLink({ id, issue, state }: RepairView, config: Config): string {
  const url = issue?.url ?? linkTo(config, "repairs", id);
  const name = issue ? `Issue ${issue.key}` : url ? "Repair" : `Repair ${id}`;
  return link(url, state === "open" ? name : `${name} (${state})`);
}

function stormMessage({ alerts }: Notice, config: Config): Message {
  const incidents = alerts.filter(
    (alert, index) => alerts.findIndex(({ incidentId }) => incidentId === alert.incidentId) === index,
  );
  const firing = incidents.filter(isFiring).length;
  const title = `${iconOf(alerts[0])} An alert storm: ${counted(incidents.length, "more problem")}, ${firing || "none"} still firing`;
  const footer = smallPrint([
    "They share this message, so as not to flood the channel",
    link(linkTo(config, "alerts"), "All alerts"),
  ]);
  const lines = incidents.map((alert) => lineOf(alert, config, scopeOf(alert)));
  return { text: title, blocks: [header(title), list(lines), footer] };
}

/** The message that heads a thread, as it should read now. */
export function alertMessage(notice: Notice, config: Config, { hasButtons, chart }: Extras): Message {
  if (notice.thread.isStorm) return stormMessage(notice, config);
  const [alert, ...others] = notice.alerts;
  const title = `${iconOf(alert)} ${alert.resolvedAt ? "Resolved: " : ""}${alert.title}`;
  const [top] = notice.alerts.flatMap(({ groups }) => groups);
  const pages = [
    { url: linkTo(config, "alerts", alert.id), label: "Alert" },
    { url: alert.tool && linkTo(config, "tools", alert.tool), label: "Tool" },
    { url: top && linkTo(config, "groups", top.id), label: "Error group" },
  ];
  const blocks = [
    header(title),
    paragraph(alert.summary),
    top && markup(`*Top error*, ${counted(top.count, "time")}: ${code(top.title, 300)}`),
    chart,
    others.length > 0 &&
      list(
        ["*The same problem also set off*", ...others.slice(0, 5).map((other) => lineOf(other, config))],
        others.length + 1,
      ),
    smallPrint([
      ...statusOf(notice),
      ...scopeOf(alert),
      ...pages.map(({ url, label }) => (url ? link(url, label) : "")),
      ...notice.repairs.slice(0, 2).map((repair) => repairLink(repair, config)),
    ]),
    ...(hasButtons ? buttonsOf(notice, config) : []),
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
  if (reason === "acknowledged") {
    return `👀 Acknowledged by ${alert.acknowledgement?.author ?? "someone"}.`;
  }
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

/** News for the thread. Where there are no threads, `about` says which alert it is news of. */
export function updateMessage(notice: Notice, { note }: Delivery, about?: string): Message {
  const text = note ? `🔧 ${note.text}` : updateOf(notice);
  const footer = [note?.url ? link(note.url, "Open") : "", about ? code(about, 200) : ""].filter(Boolean);
  return { text: escaped(text, 300), blocks: [paragraph(text), ...(footer.length > 0 ? [smallPrint(footer)] : [])] };
}
