import { Bug } from "lucide-react";
import type { ReactNode } from "react";
import { hiddenNote } from "../../../model/failure-counts.ts";
import { counted, formatCount, formatDuration } from "../../../shared/format.ts";
import type { Session } from "../../../store/sessions.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Page } from "../../shell/page.tsx";
import { Badge, Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { Loaded } from "../../ui/states.tsx";
import { type Column, Pager, Table, usePage } from "../../ui/table.tsx";
import { FILTERS, useView } from "../../view/view.ts";
import { StuckSessions } from "./stuck.tsx";

const ORDERS = [
  ["latest", "Latest"],
  ["failures", "Most failures"],
] as const;

const COLUMNS: Column<Session>[] = [
  {
    heading: "Session",
    kind: "main",
    cell: ({ id, unknownFailures }) => (
      <div className="row">
        <ViewLink to={path`/sessions/${id}`} className="title clip">
          {id}
        </ViewLink>
        {unknownFailures > 0 && (
          <Badge tone="bad" icon={Bug}>
            {formatCount(unknownFailures)} Unknown
          </Badge>
        )}
      </div>
    ),
  },
  { heading: "Model", optional: true, cell: ({ model }) => model },
  { heading: "Harness", optional: true, cell: ({ harnessVersion }) => harnessVersion ?? "–" },
  {
    heading: "Calls",
    kind: "number",
    cell: ({ calls, modelCalls }) => (
      <>
        {formatCount(calls)}
        {calls === 0 && <p className="note">{counted(modelCalls ?? 0, "model call")}</p>}
      </>
    ),
  },
  {
    heading: "Failed",
    kind: "number",
    cell: ({ failures, hiddenFailures: hidden }) =>
      formatCount(failures + hidden) + hiddenNote(hidden, failures + hidden),
  },
  {
    heading: "Length",
    kind: "number",
    optional: true,
    cell: (one) => formatDuration(Date.parse(one.lastCallAt) - Date.parse(one.firstCallAt)),
  },
  { heading: "Last call", kind: "number", optional: true, cell: ({ lastCallAt }) => <Time at={lastCallAt} /> },
];

export function SessionsPage(): ReactNode {
  const { filter, get, set } = useView();
  const order = get("order") ?? "latest";
  const listed = useApi<Listed<"sessions", Session> & { cutAt: string | null }>("sessions", {
    ...filter,
    order,
    ...usePage(),
  });
  const cutAt = listed.data?.cutAt;
  return (
    <Page title="Sessions" filters={FILTERS}>
      {listed.data && <StuckSessions from={cutAt ?? filter.from} />}
      <Card
        title="Sessions with tool or model calls"
        note={
          cutAt && (
            <>
              This range is busy, so only the calls since <Time at={cutAt} exact /> are counted
            </>
          )
        }
        actions={
          <Segments label="Order" value={order} options={ORDERS} onChange={(chosen) => set({ order: chosen })} />
        }
        flush
      >
        <Loaded query={listed} height={480}>
          {({ sessions, nextOffset }) => (
            <>
              <Table rows={sessions} keyOf={({ id }) => id} columns={COLUMNS} empty={<NoCalls />} />
              <Pager nextOffset={nextOffset} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
