import { userInfo } from "node:os";
import { type Command, Option } from "commander";
import type { AlertDetail, AlertView, IncidentDetail } from "../../alerts/view.ts";
import type { Matchers } from "../../model/matchers.ts";
import type { Silence } from "../../model/silence.ts";
import { UserError } from "../../shared/errors.ts";
import { counted, formatCount, formatTime, truncate } from "../../shared/format.ts";
import { DAY_MS, iso } from "../../shared/time.ts";
import type { StuckSession } from "../../store/stuck-sessions.ts";
import { ServiceClient } from "../client.ts";
import { parseDuration, type ServiceOptions, serviceCommand, withCallFilters } from "../options.ts";
import { plain, print, printJson, table } from "../output.ts";
import { scopeColumn } from "../report/scope-column.ts";

type SignedOptions = ServiceOptions & { author?: string };

interface SilenceOptions extends ServiceOptions, Omit<Matchers, "errorClass"> {
  class?: string;
  for: number;
  reason: string;
  author?: string;
}

export function addAlertCommands(program: Command): void {
  const last = (description: string): Option => new Option("--last <time>", description).argParser(parseDuration);
  const author = (): Option => new Option("--author <name>", "who you are (default: your user name)");

  const alerts = program.command("alerts").description("list, read and acknowledge alerts");
  serviceCommand(alerts, "list", "list the open alerts", true)
    .addOption(last("also those of this long ago, such as 7d"))
    .action(list);
  serviceCommand(alerts, "show", "show an alert with its evidence and its incident's timeline")
    .argument("<id>", "the alert")
    .action(show);
  serviceCommand(alerts, "timeline", "show what fired in an incident, who was told and who did what")
    .argument("<id>", "the incident, or any of its alerts")
    .action(showTimeline);
  serviceCommand(alerts, "ack", "take on an alert's incident, which stops its reminders")
    .argument("<id>", "the alert")
    .addOption(author())
    .option("--note <text>", "what you are doing about it")
    .action(acknowledge);
  serviceCommand(alerts, "unack", "hand an alert's incident back")
    .argument("<id>", "the alert")
    .addOption(author())
    .action(handBack);
  withCallFilters(serviceCommand(alerts, "stuck", "list sessions that repeat one failing call"))
    .addOption(last("how far back (default: 1d)"))
    .action(stuck);

  const silences = program.command("silence").description("keep alerts from notifying anyone for a while");
  serviceCommand(silences, "list", "list the silences that have not ended", true).action(listSilences);
  serviceCommand(silences, "add", "silence an alert's incident, or the alerts that match; * stands for any text")
    .argument("[alert-id]", "an alert of the incident; with any matcher, the alert to take the other matchers from")
    .requiredOption("--for <time>", "how long, such as 30m, 2h or 3d", parseDuration)
    .requiredOption("--reason <text>", "why")
    .addOption(author())
    .option("--tool <name>", "match the tool")
    .option("--model <name>", "match the model")
    .option("--class <name>", "match the error class")
    .option("--kind <name>", "match the kind of alert")
    .option("--subject <name>", "match the error group, objective or experiment")
    .option("--service <name>", "match the service")
    .option("--environment <name>", "match the environment")
    .action(addSilence);
  serviceCommand(silences, "end", "end a silence now")
    .argument("<id>", "the silence")
    .addOption(author())
    .action(endSilence);
}

const alertPath = (id: string): string => `/api/v1/alerts/${encodeURIComponent(id)}`;

function stateOf({ resolvedAt, acknowledgement, silence, backfill }: AlertView): string {
  if (resolvedAt) return "resolved";
  if (silence) return "silenced";
  if (acknowledgement) return "acknowledged";
  return backfill ? "imported" : "open";
}

async function list({ url, json, last }: ServiceOptions & { last?: number }): Promise<void> {
  const query = last ? { from: iso(Math.max(0, Date.now() - last)) } : { state: "open" };
  const answer = await new ServiceClient(url).json<{ alerts: AlertView[] }>("GET", "/api/v1/alerts", { query });
  if (json) return printJson(answer);
  if (answer.alerts.length === 0) return print(last ? "No alerts." : "No alert is open.");
  print(
    table(answer.alerts, [
      { heading: "Id", cell: ({ id }) => id },
      { heading: "Fired", cell: ({ firedAt }) => formatTime(firedAt) },
      { heading: "Severity", cell: ({ severity }) => severity },
      { heading: "State", cell: stateOf },
      ...scopeColumn(answer.alerts),
      { heading: "Alert", cell: ({ title }) => truncate(title, 110) },
    ]),
  );
}

async function show(id: string, { url, json }: ServiceOptions): Promise<void> {
  const detail = await new ServiceClient(url).json<AlertDetail>("GET", alertPath(id));
  if (json) return printJson(detail);
  const { alert, related } = detail;
  const section = (heading: string, lines: string[]): string[] => (lines.length > 0 ? ["", heading, ...lines] : []);
  const lines = [
    alert.title,
    alert.summary,
    `${alert.kind}, ${alert.severity}, ${stateOf(alert)}, in ${alert.service}/${alert.environment}`,
    ...section(
      "Errors that grew",
      alert.groups.map(({ count, tool, title }) => `  ${formatCount(count).padStart(6)}  ${tool}: ${title}`),
    ),
    ...section("Timeline", timelineLines(await readIncident(url, id))),
    ...section(
      "In the same incident",
      related.map((other) => `  ${other.id}  ${other.title}`),
    ),
  ];
  print(lines.map(plain).join("\n"));
}

const readIncident = (url: string, id: string): Promise<IncidentDetail> =>
  new ServiceClient(url).json("GET", `/api/v1/incidents/${encodeURIComponent(id)}`);

const timelineLines = ({ timeline }: IncidentDetail): string[] =>
  timeline.map(({ time, text }) => `  ${formatTime(time)}  ${text}`);

async function showTimeline(id: string, { url, json }: ServiceOptions): Promise<void> {
  const incident = await readIncident(url, id);
  if (json) return printJson(incident);
  const alerts = incident.alerts.map((alert) => `  ${alert.id}  ${stateOf(alert)}  ${alert.title}`);
  print([`Incident ${incident.id}`, ...alerts, "", "Timeline", ...timelineLines(incident)].map(plain).join("\n"));
}

async function acknowledge(
  id: string,
  { url, json, author, note }: ServiceOptions & { author?: string; note?: string },
): Promise<void> {
  const body = { author: author ?? userInfo().username, note };
  const answer = await new ServiceClient(url).json("POST", `${alertPath(id)}/acknowledgement`, { body });
  if (json) return printJson(answer);
  print(plain(`Acknowledged by ${body.author}. Its reminders stop.`));
}

async function handBack(id: string, { url, json, author = userInfo().username }: SignedOptions): Promise<void> {
  const answer = await new ServiceClient(url).json("DELETE", `${alertPath(id)}/acknowledgement`, { query: { author } });
  if (json) return printJson(answer);
  print("It is no longer acknowledged.");
}

async function stuck({ url, json, last = DAY_MS, ...filter }: ServiceOptions & { last?: number }): Promise<void> {
  const { STUCK_COLUMNS } = await import("../report/alerts.ts");
  const query = { ...filter, from: iso(Math.max(0, Date.now() - last)) };
  const answer = await new ServiceClient(url).json<{ stuckSessions: StuckSession[] }>("GET", "/api/v1/stuck-sessions", {
    query,
  });
  if (json) return printJson(answer);
  print(answer.stuckSessions.length > 0 ? table(answer.stuckSessions, STUCK_COLUMNS) : "No session is stuck.");
}

function targetText({ matchers, incidentId }: Silence): string {
  if (incidentId) return `incident ${incidentId}`;
  return Object.entries(matchers)
    .map(([field, pattern]) => `${field}=${pattern}`)
    .join(" ");
}

async function listSilences({ url, json }: ServiceOptions): Promise<void> {
  const answer = await new ServiceClient(url).json<{ silences: Silence[] }>("GET", "/api/v1/silences");
  if (json) return printJson(answer);
  if (answer.silences.length === 0) return print("No silences.");
  print(
    table(answer.silences, [
      { heading: "Id", cell: ({ id }) => id },
      { heading: "Ends", cell: ({ endsAt }) => formatTime(endsAt) },
      { heading: "Matches", cell: targetText },
      { heading: "Author", cell: ({ author }) => author },
      { heading: "Reason", cell: ({ reason }) => truncate(reason, 60) },
    ]),
  );
}

async function addSilence(alertId: string | undefined, options: SilenceOptions): Promise<void> {
  const { matchersFor, matchesAlert } = await import("../../model/matchers.ts");
  const { url, json, for: lengthMs, reason, author = userInfo().username, class: errorClass, ...given } = options;
  const client = new ServiceClient(url);
  const own = { ...given, ...(errorClass && { errorClass }) };
  const hasMatchers = Object.keys(own).length > 0;
  if (!alertId && !hasMatchers) {
    throw new UserError("Name an alert, or give a matcher such as --tool. To silence everything, use --kind '*'.");
  }
  const ofAlert =
    alertId && hasMatchers && matchersFor((await client.json<AlertDetail>("GET", alertPath(alertId))).alert);
  const target = hasMatchers ? { matchers: { ...ofAlert, ...own } } : { alertId };
  const body = { ...target, endsAt: iso(Date.now() + lengthMs), author, reason };
  const { silence } = await client.json<{ silence: Silence }>("POST", "/api/v1/silences", { body });
  if (json) return printJson({ silence });
  const { alerts } = await client.json<{ alerts: AlertView[] }>("GET", "/api/v1/alerts", { query: { state: "open" } });
  const matched = alerts.filter((alert) =>
    silence.incidentId ? alert.incidentId === silence.incidentId : matchesAlert(silence.matchers, alert),
  ).length;
  print(plain(`Silence ${silence.id} covers ${targetText(silence)} until ${formatTime(silence.endsAt)}.`));
  if (alerts.length > 0) print(`It matches ${formatCount(matched)} of ${counted(alerts.length, "open alert")}.`);
}

async function endSilence(id: string, { url, json, author = userInfo().username }: SignedOptions): Promise<void> {
  const answer = await new ServiceClient(url).json("DELETE", `/api/v1/silences/${encodeURIComponent(id)}`, {
    query: { author },
  });
  if (json) return printJson(answer);
  print("The silence has ended.");
}
