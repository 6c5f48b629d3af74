import { CircleCheck, CircleDashed, OctagonAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Scope } from "../../../events/common.ts";
import type { Guardrail, Slice, Verdict } from "../../../insights/experiments/schema.ts";
import { sliceResult } from "../../../insights/experiments/slices.ts";
import { counted, formatCount, formatPercent } from "../../../shared/format.ts";
import { path } from "../../api/client.ts";
import { Badge } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { inWords } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { Table } from "../../ui/table.tsx";

const FIRST_ROWS = 10;

const STATUSES = {
  failed: { tone: "bad", icon: OctagonAlert },
  unchecked: { tone: "neutral", icon: CircleDashed },
  passed: { tone: "good", icon: CircleCheck },
} as const;

export function Guardrails({ verdict: { variant, guardrails } }: { verdict: Verdict }): ReactNode {
  const describe = ({ kind, message }: Guardrail): ReactNode => (
    <>
      <p className="title">{inWords(kind)}</p>
      <p className="note">{message}</p>
    </>
  );
  return (
    <Card title={`Guardrails: ${variant}`} flush>
      <Table
        rows={Object.keys(STATUSES).flatMap((status) => guardrails.filter((one) => one.status === status))}
        keyOf={({ kind, message }) => `${kind} ${message}`}
        columns={[
          { heading: "Check", kind: "main", cell: describe },
          { heading: "Result", cell: ({ status }) => <Badge {...STATUSES[status]}>{inWords(status)}</Badge> },
        ]}
      />
    </Card>
  );
}

/** The first rows, and a footer that says how many there are and shows the rest. */
function useFirstRows<Row>(rows: readonly Row[]): [readonly Row[], ReactNode] {
  const [showsAll, setShowsAll] = useState(false);
  if (showsAll || rows.length <= FIRST_ROWS) return [rows, null];
  const footer = (
    <div className="card-foot">
      <span className="note">
        The first {FIRST_ROWS} of {formatCount(rows.length)}
      </span>
      <button type="button" className="button" onClick={() => setShowsAll(true)}>
        Show all
      </button>
    </div>
  );
  return [rows.slice(0, FIRST_ROWS), footer];
}

function failureCell(failures: number, calls: number): ReactNode {
  if (calls === 0) return "–";
  return (
    <>
      {formatPercent(failures / calls)}
      <p className="note">of {formatCount(calls)}</p>
    </>
  );
}

export function Slices({ verdict, scope: { service, environment } }: { verdict: Verdict; scope: Scope }): ReactNode {
  const [rows, footer] = useFirstRows(verdict.slices);
  if (rows.length === 0) return null;
  const toneOf = ({ direction }: Slice) =>
    direction === "worse" ? "bad" : direction && verdict.trusted ? "good" : "neutral";
  const name = (slice: Slice): ReactNode => {
    const { dimension, value } = slice;
    const isTool = dimension === "tool";
    return (
      <div className="row">
        <ViewLink
          to={isTool ? path`/tools/${value}` : "/"}
          params={{ service, environment, ...(!isTool && { model: value }) }}
          className="title"
        >
          {isTool ? value : `All tools on ${value}`}
        </ViewLink>
        <Badge tone={toneOf(slice)}>{sliceResult(slice)}</Badge>
      </div>
    );
  };
  return (
    <Card title={`Errors by tool and model: ${verdict.variant}`} note="Allowing for how many were looked at" flush>
      <Table
        rows={rows}
        keyOf={({ dimension, value }) => `${dimension} ${value}`}
        columns={[
          { heading: "Tool or model", kind: "main", cell: name },
          { heading: "Control", kind: "number", cell: (one) => failureCell(one.controlFailures, one.controlCalls) },
          { heading: "Variant", kind: "number", cell: (one) => failureCell(one.failures, one.calls) },
        ]}
      />
      {footer}
    </Card>
  );
}

export function NewGroups({ verdict }: { verdict: Verdict }): ReactNode {
  const [rows, footer] = useFirstRows(verdict.newGroups);
  if (rows.length === 0) return null;
  return (
    <Card title={`Unknown errors that the control lacks: ${verdict.variant}`} flush>
      <Table
        rows={rows}
        keyOf={({ id }) => id}
        columns={[
          {
            heading: "Error",
            kind: "main",
            cell: ({ id, title, calls, units }) => (
              <>
                <ViewLink to={path`/groups/${id}`} className="title">
                  {title}
                </ViewLink>
                <p className="note">
                  {counted(calls, "call")} in {counted(units, "unit")}
                </p>
              </>
            ),
          },
          {
            heading: "Result",
            cell: ({ significant }) => (significant ? <Badge tone="bad">New</Badge> : <Badge>May be chance</Badge>),
          },
        ]}
      />
      {footer}
    </Card>
  );
}
