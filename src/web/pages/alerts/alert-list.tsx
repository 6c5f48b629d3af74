import { BellOff, CircleCheck, Crosshair, History, Info, OctagonAlert, TriangleAlert, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { AlertView } from "../../../alerts/view.ts";
import type { Suspect } from "../../../model/alert.ts";
import { counted, formatDuration } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { type Listed, type Query, useApi } from "../../api/use-api.ts";
import { Badge, ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useUnfilteredNote } from "../../view/unfiltered-note.ts";
import { useView } from "../../view/view.ts";

const SEVERITIES = {
  critical: { tone: "bad", icon: OctagonAlert, rank: 0 },
  warning: { tone: "warn", icon: TriangleAlert, rank: 1 },
  info: { tone: "accent", icon: Info, rank: 2 },
} as const;

const MAX_OPEN_SHOWN = 5;
/** Of the alerts that name no tool, those that are about every tool. The rest are about something else. */
const isAcrossTools = ({ measure, subject }: AlertView): boolean =>
  subject === null && (measure === "failures" || measure === "latency" || measure === "calls");

export function StateBadge({ alert: { severity, resolvedAt } }: { alert: AlertView }): ReactNode {
  const { tone, icon } = resolvedAt ? ({ tone: "good", icon: CircleCheck } as const) : SEVERITIES[severity];
  return (
    <Badge tone={tone} icon={icon}>
      {resolvedAt ? "Resolved" : inWords(severity)}
    </Badge>
  );
}

export function HandlingBadges({ alert: { acknowledgements, silence, backfill } }: { alert: AlertView }): ReactNode {
  const authors = [...new Set(acknowledgements.map(({ author }) => author))].join(", ");
  return (
    <>
      {authors && <Badge icon={UserCheck}>Acknowledged by {authors}</Badge>}
      {silence && <Badge icon={BellOff}>Silenced</Badge>}
      {backfill && <Badge icon={History}>From history</Badge>}
    </>
  );
}

export function SuspectBadge({ dimension, value }: Suspect): ReactNode {
  return (
    <Badge tone="accent" icon={Crosshair}>
      {dimension === "harnessVersion" ? `harness ${value}` : `${dimension}: ${value}`}
    </Badge>
  );
}

function AlertItem({ alert, others = 0 }: { alert: AlertView; others?: number }): ReactNode {
  const { id, title, summary, since, resolvedAt, suspects } = alert;
  return (
    <li className="alert-item">
      <StateBadge alert={alert} />
      <div>
        <div className="row">
          <ViewLink to={path`/alerts/${id}`} className="title">
            {title}
          </ViewLink>
          {suspects.map((suspect) => (
            <SuspectBadge key={suspect.dimension + suspect.value} {...suspect} />
          ))}
          <ScopeBadges of={alert} />
          <HandlingBadges alert={alert} />
          {others > 0 && <Badge>+{counted(others, "related alert")}</Badge>}
        </div>
        <p className="note">{summary}</p>
      </div>
      <p className="note">
        Began <Time at={since} />
        {resolvedAt && `, lasted ${formatDuration(Date.parse(resolvedAt) - Date.parse(since))}`}
      </p>
    </li>
  );
}

export function AlertList({ alerts }: { alerts: readonly AlertView[] }): ReactNode {
  return (
    <ul className="items">
      {alerts.map((alert) => (
        <AlertItem key={alert.id} alert={alert} />
      ))}
    </ul>
  );
}

/** One problem often sets off several alerts. Each incident is led by its worst, and then its earliest. */
export function incidentsOf(alerts: readonly AlertView[]): { alert: AlertView; others: number }[] {
  const rank = ({ severity }: AlertView): number => SEVERITIES[severity].rank;
  const ordered = alerts.toSorted((a, b) => rank(a) - rank(b) || a.firedAt.localeCompare(b.firedAt));
  return [...Map.groupBy(ordered, ({ incidentId }) => incidentId).values()]
    .flatMap(([alert, ...others]) => (alert ? [{ alert, others: others.length }] : []))
    .sort((a, b) => rank(a.alert) - rank(b.alert) || b.alert.since.localeCompare(a.alert.since));
}

/** Those that are open now, whatever the range. */
export function useOpenAlerts(tool?: string): Query<Listed<"alerts", AlertView>> {
  const { service, environment, model } = useView().filter;
  return useApi("alerts", { state: "open", service, environment, model, tool });
}

export function OpenAlerts({ tool }: { tool?: string }): ReactNode {
  const all = <ViewLink to="/alerts">All alerts</ViewLink>;
  const unfiltered = useUnfilteredNote();
  return (
    <Loaded query={useOpenAlerts(tool)} height={54}>
      {({ alerts }) => {
        const incidents = incidentsOf(alerts.filter((alert) => !tool || alert.tool !== null || isAcrossTools(alert)));
        if (incidents.length > 0) {
          return (
            <Card title={counted(incidents.length, "open incident")} note={unfiltered} actions={all} flush>
              <ul className="items">
                {incidents.slice(0, MAX_OPEN_SHOWN).map((incident) => (
                  <AlertItem key={incident.alert.id} {...incident} />
                ))}
              </ul>
            </Card>
          );
        }
        return (
          !tool && (
            <p className="arrival good">
              <CircleCheck size={16} /> <b>No alert is open.</b> {all}
            </p>
          )
        );
      }}
    </Loaded>
  );
}
