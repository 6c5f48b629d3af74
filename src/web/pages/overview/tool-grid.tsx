import { BellRing } from "lucide-react";
import type { ReactNode } from "react";
import { addByClass, unknownOf } from "../../../model/failure-counts.ts";
import { counted, formatPercent } from "../../../shared/format.ts";
import { sumOf } from "../../../shared/group-by.ts";
import { ninesOf } from "../../../shared/nines.ts";
import type { Series } from "../../../store/series.ts";
import type { ToolHealth } from "../../../store/tools.ts";
import { path } from "../../api/client.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { reader } from "../../charts/points.ts";
import { Sparkline } from "../../charts/sparkline.tsx";
import { Card } from "../../ui/card.tsx";
import { formatLatency } from "../../ui/format.ts";
import { ViewLink } from "../../ui/links.tsx";
import { LEVELS, NinesChip } from "../../ui/nines.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Pager, usePage } from "../../ui/table.tsx";
import { stepsOf } from "../../view/range.ts";
import { stepParams, useView } from "../../view/view.ts";
import { useOpenAlerts } from "../alerts/alert-list.tsx";

const MAX_MODELS = 5;
/** A trend's bars are full at 2% or at the row's own peak, so that a stray failure does not look like an outage. */
const MIN_TREND_TOP = 0.02;

export function ToolGrid(): ReactNode {
  const { filter, range } = useView();
  const rows = useApi<Listed<"series", Series>>("series", {
    ...filter,
    ...stepParams(range),
    by: "tool",
    ...usePage(),
  });
  const cells = useApi<Listed<"tools", ToolHealth>>("tools", { ...filter, limit: 10_000 });
  return (
    <Card
      title="Reliability by tool and model"
      note="Nines of calls with no Unknown failure, beside the number of calls"
      actions={<Legend />}
      flush
    >
      <Loaded query={rows} height={260}>
        {({ series, nextOffset }) => (
          <Loaded query={cells} height={260}>
            {({ tools }) => (
              <>
                <Grid rows={series} cells={tools} />
                <Pager nextOffset={nextOffset} />
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Card>
  );
}

function Legend(): ReactNode {
  return (
    <p className="legend">
      {Object.entries(LEVELS).map(([level, { icon: Icon, label }]) => (
        <span key={level}>
          <Icon size={12} className={level} /> {label}
        </span>
      ))}
    </p>
  );
}

function Grid({ rows, cells }: { rows: readonly Series[]; cells: readonly ToolHealth[] }): ReactNode {
  const byModel = [...Map.groupBy(cells, ({ model }) => model)]
    .map(([model, own]) => ({
      model,
      calls: sumOf(own, ({ calls }) => calls),
      byTool: Map.groupBy(own, ({ tool }) => tool),
    }))
    .sort((a, b) => b.calls - a.calls);
  const alerted = new Set(useOpenAlerts().data?.alerts.map(({ tool }) => tool));
  const columns = byModel.slice(0, MAX_MODELS);
  const hasTotal = byModel.length > 1;
  return (
    <div className="scroller">
      <table className="table grid">
        <thead>
          <tr>
            <th scope="col">Tool</th>
            {hasTotal && (
              <th scope="col" className="cell">
                {byModel.length > MAX_MODELS ? `All ${byModel.length} models` : "All models"}
              </th>
            )}
            {columns.map(({ model }) => (
              <th key={model} scope="col" className="cell">
                {model}
              </th>
            ))}
            <th scope="col">Unknown rate</th>
            <th scope="col" className="number">
              Success
            </th>
            <th scope="col" className="number">
              p95
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key: tool, total, points }) => (
            <tr key={tool}>
              <th scope="row" title={tool}>
                <ViewLink to={path`/tools/${tool}`} className="title clip">
                  {alerted.has(tool) && <BellRing size={13} className="bad" aria-label="Has an open alert" />} {tool}
                </ViewLink>
              </th>
              {hasTotal && (
                <td className="cell">
                  <NinesChip of={total} />
                </td>
              )}
              {columns.map(({ model, byTool }) => (
                <td key={model} className="cell">
                  <Cell tool={tool} model={model} scopes={byTool.get(tool)} />
                </td>
              ))}
              <td>
                <Trend total={total} points={points} />
              </td>
              <td className="number">{formatPercent(total.successRate)}</td>
              <td className="number">{formatLatency(total.latency.p95Ms)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The API has a row for each service and environment, which the grid adds up. */
function Cell({ tool, model, scopes }: { tool: string; model: string; scopes: ToolHealth[] | undefined }): ReactNode {
  if (!scopes)
    return (
      <span className="nines note" role="img" aria-label="No calls">
        –
      </span>
    );
  const calls = sumOf(scopes, (scope) => scope.calls);
  const counts = {
    byClass: addByClass(scopes.map(({ byClass }) => byClass)),
    hiddenByClass: addByClass(scopes.map(({ hiddenByClass }) => hiddenByClass)),
  };
  return (
    <ViewLink to={path`/tools/${tool}`} params={{ model }} className="">
      <NinesChip of={{ ...ninesOf(unknownOf(counts), calls), calls, ...counts }} />
    </ViewLink>
  );
}

function Trend({ total, points }: Omit<Series, "key">): ReactNode {
  const rate = reader(points, (point) => unknownOf(point) / point.calls);
  const values = stepsOf(useView().range).map((time) => rate(time) ?? 0);
  const peak = Math.max(...values);
  const label = `${counted(unknownOf(total), "Unknown failure")}, at most ${formatPercent(peak)} of calls at a time`;
  return <Sparkline label={label} values={values} color="var(--bad-mark)" top={Math.max(peak, MIN_TREND_TOP)} />;
}
