import { type Alert, publicPart } from "../../model/alert.ts";
import { counted, formatCount, formatDuration, formatTime, truncate } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { listAlerts } from "../../store/alerts.ts";
import { listStuckSessions, type StuckSession } from "../../store/stuck-sessions.ts";
import { type Column, plain, table } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const INCIDENTS_SHOWN = 15;
const STUCK_SHOWN = 5;

export const STUCK_COLUMNS: readonly Column<StuckSession>[] = [
  { heading: "Repeats", cell: ({ repeats }) => formatCount(repeats), alignRight: true },
  { heading: "Session", cell: ({ sessionId }) => truncate(sessionId, 40) },
  { heading: "Tool", cell: ({ tool }) => truncate(tool, 28) },
  { heading: "Error", cell: ({ title }) => truncate(title, 60) },
];

export const alertSection: Section = async ({ store }) => {
  const alerts = (await listAlerts(store.db, ALL_TIME)).sort((a, b) => a.firedAt.localeCompare(b.firedAt));
  const stuckSessions = await listStuckSessions(store.db, ALL_TIME);
  return {
    data: { alerts: alerts.map(publicPart), stuckSessions },
    text: () => [describeAlerts(alerts), describeStuck(stuckSessions)].filter(Boolean).join("\n\n"),
  };
};

function describeAlerts(alerts: readonly Alert[]): string {
  if (alerts.length === 0) return "No alert would have fired.";
  const firsts = alerts.filter(({ id, incidentId }) => id === incidentId);
  const extent = firsts.length > INCIDENTS_SHOWN ? `; the last ${INCIDENTS_SHOWN}` : "";
  const [scope] = scopeColumn(alerts);
  const lines = firsts.slice(-INCIDENTS_SHOWN).flatMap((first) => {
    const { firedAt, resolvedAt, severity, title, summary } = first;
    const lasted = resolvedAt ? `lasted ${formatDuration(Date.parse(resolvedAt) - Date.parse(firedAt))}` : "still open";
    const others = alerts.filter((alert) => alert.incidentId === first.id && alert !== first);
    return [
      "",
      `  ${title}`,
      `    ${[formatTime(firedAt), severity, lasted, ...(scope ? [scope.cell(first)] : [])].join(", ")}`,
      `    ${summary}`,
      ...others.map((other) => `    Also: ${other.title}`),
    ];
  });
  return [
    `Alerts that would have fired: ${counted(firsts.length, "incident")}${extent}`,
    ...lines.slice(1).map(plain),
  ].join("\n");
}

function describeStuck(stuck: readonly StuckSession[]): string {
  if (stuck.length === 0) return "";
  const extent = stuck.length > STUCK_SHOWN ? `: the longest ${STUCK_SHOWN} of ${formatCount(stuck.length)} runs` : "";
  return `Sessions stuck on one failing call${extent}\n${table(stuck.slice(0, STUCK_SHOWN), STUCK_COLUMNS)}`;
}
