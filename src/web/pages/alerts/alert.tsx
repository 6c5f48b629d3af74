import type { ReactNode } from "react";
import { useParams } from "react-router";
import type { AlertDetail, AlertView } from "../../../alerts/view.ts";
import { formatCount } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { useApi } from "../../api/use-api.ts";
import { Page } from "../../shell/page.tsx";
import { ClassBadge, Time } from "../../ui/badges.tsx";
import { Card, Facts } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { rangeParams, useView } from "../../view/view.ts";
import { AlertRepairs } from "../repairs/repairs.tsx";
import { AlertActions } from "./alert-actions.tsx";
import { AlertList, HandlingBadges, StateBadge } from "./alert-list.tsx";
import { AlertChart, EvidenceStats, rangeAround } from "./evidence.tsx";
import { IncidentTimeline } from "./timeline.tsx";

export function AlertPage(): ReactNode {
  const { id = "" } = useParams();
  const detail = useApi<AlertDetail>(path`alerts/${id}`);
  return (
    <Page title={inWords(detail.data?.alert.kind ?? "alert")} parent={{ label: "Alerts", to: "/alerts" }}>
      <Loaded query={detail} height={480}>
        {(loaded) => <Alert {...loaded} />}
      </Loaded>
    </Page>
  );
}

function Alert({ alert, related }: AlertDetail): ReactNode {
  return (
    <>
      <div className="hero">
        <div className="stack tight">
          <div className="row">
            <StateBadge alert={alert} />
            <HandlingBadges alert={alert} />
          </div>
          <h2>{alert.title}</h2>
          <p className="muted">{alert.summary}</p>
        </div>
        <AlertActions alert={alert} />
      </div>
      <EvidenceStats alert={alert} />
      <div className="with-aside">
        <div className="stack">
          <AlertChart alert={alert} />
          {alert.groups.length > 0 && <Groups groups={alert.groups} />}
          <AlertRepairs alert={alert} />
          {related.length > 0 && (
            <Card title="Set off by the same problem" flush>
              <AlertList alerts={related} />
            </Card>
          )}
        </div>
        <div className="stack">
          <IncidentTimeline alert={alert} />
          <Card title="Details">
            <Details alert={alert} />
          </Card>
        </div>
      </div>
    </>
  );
}

function Groups({ groups }: Pick<AlertView, "groups">): ReactNode {
  const link = ({ id, title }: AlertView["groups"][number]): ReactNode => (
    <ViewLink to={path`/groups/${id}`} className="title">
      {title}
    </ViewLink>
  );
  return (
    <Card title="Errors behind it" flush>
      <Table
        rows={groups}
        keyOf={({ id }) => id}
        columns={[
          { heading: "Error", kind: "main", cell: link },
          { heading: "Tool", optional: true, cell: ({ tool }) => tool },
          { heading: "Calls", kind: "number", cell: ({ count }) => formatCount(count) },
        ]}
      />
    </Card>
  );
}

function Details({ alert }: { alert: AlertView }): ReactNode {
  const { tool, model, errorClass, service, environment, silence, id, resolvedAt } = alert;
  const { end } = useView();
  const around = resolvedAt && { range: undefined, ...rangeParams(rangeAround(alert, end)) };
  return (
    <Facts
      of={{
        Tool:
          tool === null ? (
            "All"
          ) : (
            <ViewLink to={path`/tools/${tool}`} params={{ service, environment, model, ...around }}>
              {tool}
            </ViewLink>
          ),
        Model: model ?? "All",
        Class: errorClass && <ClassBadge name={errorClass} />,
        Service: service,
        Environment: environment,
        "Silenced until": silence && <Time at={silence.endsAt} exact />,
        Id: <span className="mono">{id}</span>,
      }}
    />
  );
}
