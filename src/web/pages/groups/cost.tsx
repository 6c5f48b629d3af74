import type { ReactNode } from "react";
import type { Cost, Effort } from "../../../model/cost.ts";
import {
  describeGaps,
  describeLoops,
  describeRot,
  describeSample,
  EFFORT_FORMATS,
  OUTCOME_NAMES,
} from "../../../model/cost-text.ts";
import { counted, formatCount } from "../../../shared/format.ts";
import { Card } from "../../ui/card.tsx";
import { ShareCell } from "../../ui/share.tsx";
import { type Column, Table } from "../../ui/table.tsx";

type Row = Cost["outcomes"][number];

function median(heading: string, measure: keyof Effort): Column<Row> {
  const cell = (row: Row): ReactNode => {
    const { median: value, of } = row[measure];
    if (value === null) return row.cases > 0 ? <span className="muted">Not known</span> : "–";
    return (
      <>
        {EFFORT_FORMATS[measure](value)}
        <p className="note">of {formatCount(of)}</p>
      </>
    );
  };
  return { heading, kind: "number", cell };
}

export function CostCard({ cost }: { cost: Cost }): ReactNode {
  const details: Record<Row["outcome"], string> = {
    recovered: "",
    went_round: cost.otherTools.map(({ tool, cases }) => `${formatCount(cases)} by ${tool}`).join(", "),
    looped: describeLoops(cost.loops),
    gave_up: "it stopped, or turned to the user",
  };
  const outcome = (row: Row): ReactNode => (
    <>
      <span className="title">{OUTCOME_NAMES[row.outcome]}</span>
      <p className="note">
        {[counted(row.cases, "case"), row.cases > 0 && details[row.outcome]].filter(Boolean).join(": ")}
      </p>
    </>
  );
  const isAnyKnown = cost.perCase.calls.of > 0;
  const notes = [
    isAnyKnown && "A case is a failure with its failed retries. Calls, time and tokens are the median that one took.",
    ...describeGaps(cost),
    describeRot(cost),
  ].filter((note) => typeof note === "string" && note !== "");
  return (
    <Card title="What the agent did next" note={describeSample(cost)} flush>
      <Table
        rows={isAnyKnown ? cost.outcomes : []}
        keyOf={(row) => row.outcome}
        columns={[
          { heading: "Outcome", kind: "main", cell: outcome },
          { heading: "Share", kind: "number", optional: true, cell: ({ share }) => <ShareCell {...share} /> },
          median("Calls", "calls"),
          median("Time", "durationMs"),
          median("Tokens", "tokens"),
        ]}
      />
      <div className="card-body">
        {notes.map((note) => (
          <p key={`${note}`} className="note">
            {note}
          </p>
        ))}
      </div>
    </Card>
  );
}
