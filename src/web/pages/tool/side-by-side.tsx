import type { ReactNode } from "react";
import { UNKNOWN } from "../../../events/error-classes.ts";
import { allByClass, failuresOfClass } from "../../../model/failure-counts.ts";
import { formatPercent } from "../../../shared/format.ts";
import { DAY_MS } from "../../../shared/time.ts";
import type { Series } from "../../../store/series.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { Card } from "../../ui/card.tsx";
import { Segments } from "../../ui/controls.tsx";
import { formatLatency } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { NinesChip } from "../../ui/nines.tsx";
import { Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { stepParams, useView } from "../../view/view.ts";

const MAX_ROWS = 20;

export function SideBySide({ tool }: { tool: string }): ReactNode {
  const { filter, range, get, set } = useView();
  const by = get("by") === "harnessVersion" ? "harnessVersion" : "model";
  // Only the totals are shown, so the steps can be long.
  const steps = stepParams({ ...range, stepMs: Math.max(DAY_MS, range.stepMs) });
  const split = useApi<Listed<"series", Series>>("series", {
    ...filter,
    ...steps,
    tool,
    by,
    [by]: undefined,
    limit: MAX_ROWS,
  });
  const options = [
    ["model", "Models"],
    ["harnessVersion", "Versions"],
  ] as const;
  const name = ({ key }: Series): ReactNode =>
    key ? (
      <ViewLink to={path`/tools/${tool}`} params={{ [by]: key }} className="title">
        {key}
      </ViewLink>
    ) : (
      <span className="muted">Not given</span>
    );
  return (
    <Card
      title="Side by side"
      note="The share of calls that failed in each class"
      actions={<Segments label="Compare" value={by} options={options} onChange={(chosen) => set({ by: chosen })} />}
      flush
    >
      <Loaded query={split}>
        {({ series }) => (
          <Table
            rows={series}
            keyOf={({ key }) => key}
            columns={[
              { heading: by === "model" ? "Model" : "Version", kind: "main", cell: name },
              { heading: "Nines and calls", cell: ({ total }) => <NinesChip of={total} /> },
              ...classColumns(series),
              { heading: "Success", kind: "number", cell: ({ total }) => formatPercent(total.successRate) },
              { heading: "Median", kind: "number", cell: ({ total }) => formatLatency(total.latency.p50Ms) },
              { heading: "p95", kind: "number", cell: ({ total }) => formatLatency(total.latency.p95Ms) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function classColumns(series: readonly Series[]): Column<Series>[] {
  const classes = new Set([UNKNOWN, ...series.flatMap(({ total }) => Object.keys(allByClass(total))).sort()]);
  const columns = [...classes].map(
    (name): Column<Series> => ({
      heading: name,
      kind: "number",
      cell: ({ total }) => formatPercent(failuresOfClass(total, name) / total.calls),
    }),
  );
  if (series.every(({ total }) => total.hiddenFailures === 0)) return columns;
  return [
    ...columns,
    {
      heading: "Hidden, of any class",
      kind: "number",
      cell: ({ total }) => formatPercent(total.hiddenFailures / total.calls),
    },
  ];
}
