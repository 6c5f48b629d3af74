import type { ReactNode } from "react";
import { formatUsd } from "../../../insights/format.ts";
import type { ModelHabits, ModelSwitch } from "../../../model/advice.ts";
import { formatCompact, formatCount } from "../../../shared/format.ts";
import { Card } from "../../ui/card.tsx";
import { formatBasis, formatEstimate, ShareCell } from "../../ui/share.tsx";
import { Table } from "../../ui/table.tsx";

function editTools({ editTools: tools }: ModelHabits): ReactNode {
  if (tools.length === 0) return "–";
  return tools.map(({ tool, format, failureRate }) => (
    <p key={`${tool} ${format}`} title={format} className="wraps">
      {tool} <b>{formatEstimate(failureRate.value)}</b> <span className="note">{formatBasis(failureRate)}</span>
    </p>
  ));
}

function shellHabits({ shellHabits: habits, shellCalls }: ModelHabits): ReactNode {
  if (habits.length === 0) return "–";
  return habits.map(({ habit, instead, calls }) => (
    <p key={habit} title={`Instead: ${instead}`} className="wraps">
      {habit} <b>{formatCount(calls)}</b> <span className="note">of {formatCompact(shellCalls)}</span>
    </p>
  ));
}

export function Habits({ models }: { models: readonly ModelHabits[] }): ReactNode {
  if (models.length === 0) return null;
  return (
    <Card title="Habits by model" flush>
      <Table
        rows={models}
        keyOf={({ model }) => model}
        columns={[
          { heading: "Model", kind: "main", cell: ({ model }) => model },
          { heading: "Edits that fail", cell: editTools },
          { heading: "Shell where a tool exists", cell: shellHabits },
          {
            heading: "Unchecked edits",
            kind: "number",
            cell: ({ uncheckedEdits }) => <ShareCell {...uncheckedEdits} />,
          },
          { heading: "Idle turns", kind: "number", cell: ({ idleTurns }) => <ShareCell {...idleTurns} /> },
        ]}
      />
    </Card>
  );
}

function extraCost({
  extraUncachedTokens,
  extraUsd,
  cacheHitRateAfter,
  cacheHitRateOtherwise,
}: ModelSwitch): ReactNode {
  if (cacheHitRateAfter === null || cacheHitRateOtherwise === null) return "–";
  return (
    <>
      <b>≈ {formatCompact(extraUncachedTokens)} tokens</b>
      <p className="note">{formatUsd(extraUsd)}</p>
    </>
  );
}

export function Switches({ switches }: { switches: readonly ModelSwitch[] }): ReactNode {
  if (switches.length === 0) return null;
  const hits = ({ cacheHitRateAfter, cacheHitRateOtherwise }: ModelSwitch): ReactNode => (
    <>
      <b>{formatEstimate(cacheHitRateAfter)}</b>
      <p className="note">otherwise {formatEstimate(cacheHitRateOtherwise)}</p>
    </>
  );
  return (
    <Card title="Switching model in mid-conversation" flush>
      <Table
        rows={switches}
        keyOf={({ model }) => model}
        columns={[
          { heading: "Switched to", kind: "main", cell: ({ model }) => model },
          { heading: "Switches", kind: "number", cell: (row) => formatCount(row.switches) },
          { heading: "Cache hits after", kind: "number", cell: hits },
          { heading: "Extra uncached", kind: "number", cell: extraCost },
          { heading: "Failing after", kind: "number", cell: ({ failsAfter }) => <ShareCell {...failsAfter} /> },
          { heading: "Otherwise", kind: "number", cell: ({ failsOtherwise }) => <ShareCell {...failsOtherwise} /> },
        ]}
      />
    </Card>
  );
}
