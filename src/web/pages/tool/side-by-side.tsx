import type { ReactNode } from "react";
import { UNKNOWN } from "../../../events/error-classes.ts";
import { allByClass, failuresOfClass } from "../../../model/failure-counts.ts";
import { LABEL_PREFIX, labelNameOf, withLabel, withoutLabel } from "../../../model/label.ts";
import { formatPercent } from "../../../shared/format.ts";
import type { Slice } from "../../../store/series.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { useLabels } from "../../api/use-labels.ts";
import { Card } from "../../ui/card.tsx";
import { type Option, Select } from "../../ui/controls.tsx";
import { formatLatency } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { NinesChip } from "../../ui/nines.tsx";
import { Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { useStatus, useView } from "../../view/view.ts";

const MAX_ROWS = 20;

const DIMENSION_NAMES: Record<string, string> = { model: "Model", harnessVersion: "Version", mcpServer: "MCP server" };

/** The calls of a tool, or of all tools, grouped by what the reader chooses. */
export function SideBySide({ tool }: { tool?: string }): ReactNode {
  const { filter, labels, get, set } = useView();
  const { mcpServers } = useStatus();
  const by = get("by") ?? (tool ? "model" : "harnessVersion");
  const labelName = labelNameOf(by);
  const nameOf = (dimension: string): string => DIMENSION_NAMES[dimension] ?? labelNameOf(dimension) ?? dimension;
  // A filter on what is compared would leave one row, so the others stay beside it.
  const widened = labelName ? { label: withoutLabel(labels, labelName) } : { [by]: undefined };
  const split = useApi<Listed<"slices", Slice>>("breakdown", { ...filter, ...widened, tool, by, limit: MAX_ROWS });
  const dimensions = new Set([
    "model",
    "harnessVersion",
    ...(!tool && mcpServers.length > 0 ? ["mcpServer"] : []),
    ...useLabels({ ...filter, label: undefined, tool }).map(({ name }) => LABEL_PREFIX + name),
    by,
  ]);
  const options = [...dimensions].map((dimension): Option => [dimension, `By ${nameOf(dimension)}`]);
  function name({ key }: Slice): ReactNode {
    if (!key && !labelName) return <span className="muted">{by === "mcpServer" ? "Other tools" : "Not given"}</span>;
    const narrowed = labelName ? { label: withLabel(labels, labelName, key) } : { [by]: key };
    return (
      <ViewLink to={tool ? path`/tools/${tool}` : "/"} params={{ ...narrowed, by }} className={key ? "title" : "muted"}>
        {key || "Not given"}
      </ViewLink>
    );
  }
  return (
    <Card
      title="Side by side"
      note={`The share of calls that failed in each class${split.data?.nextOffset ? `, for the ${MAX_ROWS} busiest` : ""}`}
      actions={<Select label="Compare" value={by} options={options} onChange={(chosen) => set({ by: chosen })} />}
      flush
    >
      <Loaded query={split}>
        {({ slices }) => (
          <Table
            rows={slices}
            keyOf={({ key }) => key}
            columns={[
              { heading: nameOf(by), kind: "main", cell: name },
              { heading: "Nines and calls", cell: (slice) => <NinesChip of={slice} /> },
              ...classColumns(slices),
              { heading: "Success", kind: "number", cell: ({ successRate }) => formatPercent(successRate) },
              { heading: "Median", kind: "number", cell: ({ latency }) => formatLatency(latency.p50Ms) },
              { heading: "p95", kind: "number", cell: ({ latency }) => formatLatency(latency.p95Ms) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function classColumns(slices: readonly Slice[]): Column<Slice>[] {
  const classes = new Set([UNKNOWN, ...slices.flatMap((slice) => Object.keys(allByClass(slice))).sort()]);
  const columns = [...classes].map(
    (name): Column<Slice> => ({
      heading: name,
      kind: "number",
      cell: (slice) => formatPercent(failuresOfClass(slice, name) / slice.calls),
    }),
  );
  if (slices.every((slice) => slice.hiddenFailures === 0)) return columns;
  return [
    ...columns,
    {
      heading: "Hidden, of any class",
      kind: "number",
      cell: (slice) => formatPercent(slice.hiddenFailures / slice.calls),
    },
  ];
}
