import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { useParams } from "react-router";
import type { AlertView } from "../../../alerts/view.ts";
import { describeWorst } from "../../../model/cost-text.ts";
import type { RepairView } from "../../../repair/view.ts";
import { formatCount } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Page, SCOPE_FILTERS } from "../../shell/page.tsx";
import { ScopeBadges, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { OutsideLink, ViewLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Pager, Table, usePage } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";
import { Deliveries } from "../alerts/deliveries.tsx";
import { Brief } from "./brief.tsx";
import { OpenRepairButton, REPAIR_REFRESH_MS, RepairBadge, RepairCard } from "./progress.tsx";

const STATES = [
  ["", "All"],
  ["open", "Open"],
  ["verifying", "Verifying"],
  ["verified", "Verified"],
  ["declined", "Declined"],
] as const;

/** Harm is weighed only for open repairs of tool errors. */
const formatHarm = (count: number): string => (count > 0 ? formatCount(count) : "–");

function RepairTable({ repairs, empty }: { repairs: readonly RepairView[]; empty: ReactNode }): ReactNode {
  const title = (repair: RepairView): ReactNode => (
    <>
      <ViewLink to={path`/repairs/${repair.id}`} className="title clamp">
        {repair.title}
      </ViewLink>
      <div className="row note">
        <ScopeBadges of={repair} />
        {repair.issue && <OutsideLink href={repair.issue.url}>{repair.issue.key}</OutsideLink>}
        {repair.verification?.summary ?? repair.tool}
      </div>
    </>
  );
  return (
    <Table
      rows={repairs}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { heading: "State", cell: ({ state }) => <RepairBadge state={state} /> },
        { heading: "Problem", kind: "main", cell: title },
        { heading: "Failures, 7 days", kind: "number", optional: true, cell: ({ harm }) => formatHarm(harm.failures) },
        { heading: "Sessions", kind: "number", optional: true, cell: ({ harm }) => formatHarm(harm.sessions) },
        {
          heading: "Looped or gave up",
          kind: "number",
          optional: true,
          cell: ({ harm }) => describeWorst(harm.cost) || "–",
        },
        { heading: "Opened", kind: "number", optional: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
      ]}
    />
  );
}

export function RepairsPage(): ReactNode {
  const { get, set } = useView();
  const asked = Object.fromEntries(["state", ...SCOPE_FILTERS].map((name) => [name, get(name)]));
  const listed = useApi<Listed<"repairs", RepairView>>("repairs", { ...asked, ...usePage() });
  const empty = (
    <Empty icon={Wrench} title="No repairs">
      One opens when an alert finds a bug, or when you ask for it on an error group's page.
    </Empty>
  );
  return (
    <Page title="Repairs" filters={SCOPE_FILTERS} timeless>
      <Card
        title="From filed to verified"
        note="A fix counts once traffic has proved it"
        actions={
          <Segments label="State" value={asked.state ?? ""} options={STATES} onChange={(state) => set({ state })} />
        }
        flush
      >
        <Loaded query={listed} height={240}>
          {({ repairs, nextOffset }) => (
            <>
              <RepairTable repairs={repairs} empty={empty} />
              <Pager nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

export function AlertRepairs({ alert }: { alert: AlertView }): ReactNode {
  const listed = useApi<Listed<"repairs", RepairView>>("repairs", { alertId: alert.id }, REPAIR_REFRESH_MS);
  const none = (
    <div className="row spread padded">
      <p className="muted">None has been opened for this alert.</p>
      <OpenRepairButton of={{ alertId: alert.id }} />
    </div>
  );
  return (
    <Card title="Repairs" flush>
      <Loaded query={listed} height={30}>
        {({ repairs }) => <RepairTable repairs={repairs} empty={none} />}
      </Loaded>
    </Card>
  );
}

export function RepairPage(): ReactNode {
  const { id = "" } = useParams();
  const found = useApi<RepairView>(path`repairs/${id}`, {}, REPAIR_REFRESH_MS);
  return (
    <Page title="Repair" parent={{ label: "Repairs", to: "/repairs" }}>
      <Loaded query={found} height={480}>
        {(repair) => (
          <>
            <div className="hero">
              <div className="stack tight">
                <h2>{repair.title}</h2>
                <div className="row">
                  <RepairBadge state={repair.state} />
                  {repair.kind === "error_group" && <ViewLink to={path`/groups/${id}`}>Error group</ViewLink>}
                  {repair.alertIds.slice(-1).map((alertId) => (
                    <ViewLink key={alertId} to={path`/alerts/${alertId}`}>
                      Latest alert
                    </ViewLink>
                  ))}
                </div>
              </div>
            </div>
            <div className="with-aside">
              <Brief id={id} startsOpen />
              <div className="stack">
                <RepairCard repair={repair} />
                <Deliveries subject={id} silentBecause="No issue tracker is set, or none has been asked yet." />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
