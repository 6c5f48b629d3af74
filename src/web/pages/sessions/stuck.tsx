import type { ReactNode } from "react";
import { formatCount } from "../../../shared/format.ts";
import type { StuckSession } from "../../../store/stuck-sessions.ts";
import { type Params, path } from "../../api/client.ts";
import { type Listed, SLOW_REFRESH_MS, useApi } from "../../api/use-api.ts";
import { Time } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { useView } from "../../view/view.ts";

const session = ({ sessionId, tool, title }: StuckSession): ReactNode => (
  <>
    <ViewLink to={path`/sessions/${sessionId}`} className="title">
      {sessionId}
    </ViewLink>
    <p className="note clip">
      {tool}: {title}
    </p>
  </>
);

/** Looks only as far back as the list of sessions does, since this too reads single calls. */
export function StuckSessions({ from }: Params): ReactNode {
  const asked = { ...useView().filter, from, limit: 3 };
  return (
    <Loaded query={useApi<Listed<"stuckSessions", StuckSession>>("stuck-sessions", asked, SLOW_REFRESH_MS)} height={0}>
      {({ stuckSessions }) =>
        stuckSessions.length > 0 && (
          <Card title="Stuck in a loop" note="The longest runs of one failing call" flush>
            <Table
              rows={stuckSessions}
              keyOf={({ sessionId, tool, firstAt }) => JSON.stringify([sessionId, tool, firstAt])}
              columns={[
                { heading: "Session", kind: "main", cell: session },
                { heading: "Model", optional: true, cell: ({ model }) => model },
                { heading: "Repeats", kind: "number", cell: ({ repeats }) => formatCount(repeats) },
                { heading: "Last call", kind: "number", optional: true, cell: ({ lastAt }) => <Time at={lastAt} /> },
              ]}
            />
          </Card>
        )
      }
    </Loaded>
  );
}
