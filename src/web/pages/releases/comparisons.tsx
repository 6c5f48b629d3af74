import type { ReactNode } from "react";
import { changeText, listText, measureText, valueText } from "../../../detect/release/wording.ts";
import { suspectText } from "../../../model/alert.ts";
import type { Release, ReleaseCheck } from "../../../model/release.ts";
import { counted } from "../../../shared/format.ts";
import { type Group, groupBy } from "../../../shared/group-by.ts";
import { path } from "../../api/client.ts";
import { Badge } from "../../ui/badges.tsx";
import { Card } from "../../ui/card.tsx";
import { ViewLink } from "../../ui/links.tsx";
import { type Column, Table } from "../../ui/table.tsx";

/** The checks of one tool, model or label value. */
type Row = Group<ReleaseCheck>;

/** The worst first. */
const STATES = {
  worse: { tone: "bad", text: "Worse" },
  undecided: { tone: "neutral", text: "Undecided" },
  within_margin: { tone: "good", text: "Within margins" },
} as const;

const rankOf = (row: Row): number => Math.min(...row.map(({ state }) => Object.keys(STATES).indexOf(state)));
const worstOf = (row: Row): ReleaseCheck =>
  row.find(({ state }) => state === Object.keys(STATES)[rankOf(row)]) ?? row[0];
const nameOf = ([{ tool, model, label }]: Row): string => tool ?? model ?? (label ? suspectText(label) : "All calls");
const keyOf = ({ tool, model, label }: ReleaseCheck): string => JSON.stringify([tool, model, label]);

export function Comparisons({ release }: { release: Release }): ReactNode {
  const { checks, version, baselineVersions } = release;
  const rows = groupBy(checks, keyOf).sort(
    (a, b) => Number(rankOf(a) > 0) - Number(rankOf(b) > 0) || b[0].release.calls - a[0].release.calls,
  );
  const note = `${version} against ${listText(baselineVersions)}, with the 95% interval of the change.`;
  return (
    <>
      <ComparisonCard title="Tools" note={note} rows={rows.filter(([{ tool }]) => tool !== null)} release={release} />
      <ComparisonCard
        title="Models and labels"
        note={note}
        rows={rows.filter(([{ tool }]) => tool === null)}
        release={release}
      />
    </>
  );
}

interface ComparisonCardProps {
  title: string;
  note: string;
  rows: readonly Row[];
  release: Release;
}

function ComparisonCard({ title, note, rows, release }: ComparisonCardProps): ReactNode {
  if (rows.length === 0) return null;
  const measures = [...new Set(rows.flat().map(measureText))];
  const columns: Column<Row>[] = [
    { heading: "Calls of", kind: "main", cell: (row) => <Name row={row} release={release} /> },
    ...measures.map((heading) => ({
      heading,
      kind: "number" as const,
      optional: true,
      cell: (row: Row) => <Sides check={row.find((check) => measureText(check) === heading)} />,
    })),
    {
      heading: "State",
      kind: "number",
      cell(row) {
        const { state, tool } = worstOf(row);
        const isRare = state === "undecided" && tool !== null && release.unjudgedTools.includes(tool);
        return <Badge tone={STATES[state].tone}>{isRare ? "Too rare" : STATES[state].text}</Badge>;
      },
    },
  ];
  return (
    <Card title={title} note={note} flush>
      <Table rows={rows} columns={columns} keyOf={([check]) => keyOf(check)} />
    </Card>
  );
}

function Name({ row, release: { version } }: { row: Row; release: Release }): ReactNode {
  const [{ tool, release }] = row;
  const worst = worstOf(row);
  return (
    <>
      {tool === null ? (
        <span className="title">{nameOf(row)}</span>
      ) : (
        <ViewLink to={path`/tools/${tool}`} params={{ harnessVersion: version, range: "all" }} className="title">
          {tool}
        </ViewLink>
      )}
      <p className="note">
        {counted(release.calls, "call")}, {counted(release.sessions, "session")}
      </p>
      <p className="note in-place-of-optional">
        {measureText(worst)}: {valueText(worst, worst.release.value)} against {valueText(worst, worst.baseline.value)}
      </p>
    </>
  );
}

function Sides({ check }: { check: ReleaseCheck | undefined }): ReactNode {
  if (!check) return "–";
  const { release, baseline, low, high, state } = check;
  return (
    <>
      <b className={state === "worse" ? "bad" : undefined}>{valueText(check, release.value)}</b>{" "}
      <span className="muted">vs {valueText(check, baseline.value)}</span>
      <p className="note">
        {changeText(check, low).replace(" points", "")} to {changeText(check, high).replace(" points", " pt")}
      </p>
    </>
  );
}
