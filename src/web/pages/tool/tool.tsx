import type { ReactNode } from "react";
import type { Band } from "../../../detect/band.ts";
import { UNKNOWN } from "../../../events/error-classes.ts";
import { allByClass, hiddenNote } from "../../../model/failure-counts.ts";
import { counted, formatCount, formatPercent } from "../../../shared/format.ts";
import { DAY_MS } from "../../../shared/time.ts";
import type { Series } from "../../../store/series.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { BandChart, CallsChart, ClassesChart, LatencyChart } from "../../charts/health-charts.tsx";
import { useMarks } from "../../charts/use-marks.ts";
import { Page } from "../../shell/page.tsx";
import { Card } from "../../ui/card.tsx";
import { HealthStats } from "../../ui/nines.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { Loaded } from "../../ui/states.tsx";
import { FILTERS, stepParams, usePathName, useView } from "../../view/view.ts";
import { OpenAlerts } from "../alerts/alert-list.tsx";
import { TopGroups } from "../groups/group-table.tsx";
import { FaultsCard } from "../groups/invalid-arguments.tsx";
import { Habits } from "./habits.tsx";
import { SideBySide } from "./side-by-side.tsx";

export function ToolPage(): ReactNode {
  const tool = usePathName();
  const { filter, range } = useView();
  const whole = useApi<Listed<"series", Series>>("series", { ...filter, ...stepParams(range), tool });
  return (
    <Page title={tool} parent={{ label: "Tools", to: "/" }} filters={FILTERS}>
      <OpenAlerts tool={tool} />
      <Loaded query={whole} height={480}>
        {({ series: [series] }) =>
          series ? (
            <>
              <HealthStats of={series.total} />
              <Habits tool={tool} />
              <Charts tool={tool} series={series} />
              <SideBySide tool={tool} />
              {series.total.byClass.InvalidArguments && <FaultsCard asked={{ ...filter, tool }} />}
              <TopGroups title="Top error groups" narrowed={{ tool }} />
            </>
          ) : (
            <NoCalls title={`No calls of ${tool} in this range`} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Charts({ tool, series: { total, points } }: { tool: string; series: Series }): ReactNode {
  const { filter, labels, range, zoom } = useView();
  const marks = useMarks({ ...filter, tool });
  // Baselines are kept by tool and model, not by version or label, and for steps of a day at most.
  const hasBands = !filter.harnessVersion && labels.length === 0 && range.stepMs <= DAY_MS;
  const baselines = useApi<{ bands: Band[] }>(hasBands ? "baselines" : null, {
    ...filter,
    mcpServer: undefined,
    ...stepParams(range),
    tool,
  });
  const frame = { range, onZoom: zoom, height: 160 };
  const alerted = (errorClass: string) => marks((alert) => alert.errorClass === errorClass);
  const rank = (name: string): number => 2 * alerted(name).alerts.length + Number(name === UNKNOWN);
  const classes = Object.entries(allByClass(total)).sort(([a, m], [b, n]) => rank(b) - rank(a) || n - m);

  return (
    <div className="columns">
      {classes.map(([name, failures]) => {
        const plain = <ClassesChart {...frame} points={points} classes={[name]} marks={alerted(name)} />;
        const note = `${formatPercent(failures / total.calls)}: ${formatCount(failures)} of ${counted(total.calls, "call")}${hiddenNote(total.hiddenByClass[name] ?? 0, failures)}`;
        return (
          <Card key={name} title={name} note={note}>
            {hasBands && name !== UNKNOWN ? (
              <Loaded query={baselines} height={184}>
                {({ bands }) => {
                  const band = bands.find(({ errorClass }) => errorClass === name);
                  return band ? <BandChart {...frame} of={band} marks={alerted(name)} /> : plain;
                }}
              </Loaded>
            ) : (
              plain
            )}
          </Card>
        );
      })}
      {total.latency.calls > 0 && (
        <Card title="Latency" note={counted(total.latency.calls, "timed call")}>
          <LatencyChart {...frame} points={points} marks={marks(({ measure }) => measure === "latency")} />
        </Card>
      )}
      <Card title="Calls" note={`${formatCount(total.calls)} in all`}>
        <CallsChart
          {...frame}
          points={points}
          marks={marks((alert) => alert.measure === "calls" && alert.tool !== null)}
        />
      </Card>
    </div>
  );
}
