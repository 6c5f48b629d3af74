import type { ReactNode } from "react";
import { formatUsd } from "../../../insights/format.ts";
import type { ContextRot, RarelyUsedTool, UnofferedTool } from "../../../model/advice.ts";
import { counted, formatCompact, formatCount } from "../../../shared/format.ts";
import { Card, Stat, Stats } from "../../ui/card.tsx";
import { FirstRows } from "../../ui/first-rows.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { formatBasis, formatEstimate, ShareCell } from "../../ui/share.tsx";
import { Table } from "../../ui/table.tsx";
import { GroupTitle } from "../groups/group-table.tsx";

const MAX_GROUPS = 6;

export function RarelyUsedTools({ tools }: { tools: readonly RarelyUsedTool[] }): ReactNode {
  if (tools.length === 0) return null;
  return (
    <Card
      title="Tools that are rarely used"
      note="With what loading them on demand would save. ≈ marks an estimate."
      flush
    >
      <Table
        rows={tools}
        keyOf={({ tool }) => tool}
        columns={[
          { heading: "Tool", kind: "main", cell: ({ tool }) => tool },
          {
            heading: "Sessions using it",
            kind: "number",
            cell: ({ sessionsUsing }) => <ShareCell {...sessionsUsing} />,
          },
          {
            heading: "Definition",
            kind: "number",
            optional: true,
            cell: (row) => `≈ ${formatCompact(row.definitionTokens)} tokens`,
          },
          { heading: "Tokens saved", kind: "number", cell: ({ savedTokens }) => `≈ ${formatCompact(savedTokens)}` },
          {
            heading: "Cost saved",
            kind: "number",
            optional: true,
            cell: ({ savedUsd }) => `${savedUsd === null ? "" : "≈ "}${formatUsd(savedUsd)}`,
          },
        ]}
      />
    </Card>
  );
}

export function UnofferedTools({ tools }: { tools: readonly UnofferedTool[] }): ReactNode {
  if (tools.length === 0) return null;
  return (
    <Card title="Tools called without being offered" flush>
      <Table
        rows={tools}
        keyOf={({ tool, model }) => JSON.stringify([tool, model])}
        columns={[
          { heading: "Tool", kind: "main", cell: ({ tool }) => tool },
          { heading: "Model", cell: ({ model }) => <p className="wraps">{model}</p> },
          { heading: "Calls", kind: "number", cell: ({ calls }) => formatCount(calls) },
          { heading: "Sessions", kind: "number", optional: true, cell: ({ sessions }) => formatCount(sessions) },
        ]}
      />
    </Card>
  );
}

export function ContextRotCard({
  failures,
  tokensLeft,
  tokensReread,
  failsAfterFailure,
  failsAfterSuccess,
  groups,
  moreGroups,
}: ContextRot): ReactNode {
  if (failures === 0) return null;
  return (
    <Card title="Context rot" note="What failed calls leave behind, the costliest first. ≈ marks an estimate." flush>
      <Stats>
        <Stat label="Tokens left in context" basis={`By ${counted(failures, "failed call")}`}>
          ≈ {formatCompact(tokensLeft)}
        </Stat>
        <Stat label="Tokens read again" basis="By later requests">
          ≈ {formatCompact(tokensReread)}
        </Stat>
        <Stat label="Fails after a failure" basis={formatBasis(failsAfterFailure)}>
          {formatEstimate(failsAfterFailure.value)}
        </Stat>
        <Stat label="Fails after a success" basis={formatBasis(failsAfterSuccess)}>
          {formatEstimate(failsAfterSuccess.value)}
        </Stat>
      </Stats>
      <FirstRows rows={groups} limit={MAX_GROUPS} total={groups.length + moreGroups}>
        {(rows) => (
          <>
            <Table
              rows={rows}
              keyOf={({ groupId }) => groupId}
              columns={[
                { heading: "Error", kind: "main", cell: (row) => <GroupTitle group={{ ...row, id: row.groupId }} /> },
                { heading: "Calls", kind: "number", optional: true, cell: (row) => formatCount(row.failures) },
                { heading: "Read again", kind: "number", cell: (row) => `≈ ${formatCompact(row.tokensReread)}` },
                {
                  heading: "Next call fails",
                  kind: "number",
                  optional: true,
                  cell: (row) => <ShareCell {...row.nextCallFails} />,
                },
              ]}
            />
            {rows.length === groups.length && moreGroups > 0 && (
              <p className="card-foot">
                <ViewLink to="/groups">{counted(moreGroups, "cheaper group")} not listed here</ViewLink>
              </p>
            )}
          </>
        )}
      </FirstRows>
    </Card>
  );
}
