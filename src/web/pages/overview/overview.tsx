import type { ReactNode } from "react";
import { UNKNOWN } from "../../../events/error-classes.ts";
import { allByClass } from "../../../model/failure-counts.ts";
import type { Series } from "../../../store/series.ts";
import { type Listed, useApi } from "../../api/use-api.ts";
import { ClassesChart } from "../../charts/health-charts.tsx";
import { useMarks } from "../../charts/use-marks.ts";
import { Page } from "../../shell/page.tsx";
import { Card } from "../../ui/card.tsx";
import { HealthStats } from "../../ui/nines.tsx";
import { NoCalls } from "../../ui/no-calls.tsx";
import { Loaded } from "../../ui/states.tsx";
import { FILTERS, stepParams, useView } from "../../view/view.ts";
import { OpenAlerts } from "../alerts/alert-list.tsx";
import { FailingDestinations } from "../alerts/deliveries.tsx";
import { IntakeWarnings } from "../alerts/intake-warnings.tsx";
import { TopGroups } from "../groups/group-table.tsx";
import { SideBySide } from "../tool/side-by-side.tsx";
import { Budgets, LeastBudget } from "./budgets.tsx";
import { ToolGrid } from "./tool-grid.tsx";

export function OverviewPage(): ReactNode {
  const { filter, range } = useView();
  const whole = useApi<Listed<"series", Series>>("series", { ...filter, ...stepParams(range) });
  return (
    <Page title="Overview" filters={FILTERS}>
      <FailingDestinations />
      <IntakeWarnings />
      <OpenAlerts />
      <Loaded query={whole} height={480}>
        {({ series: [series] }) => (series ? <Health series={series} /> : <NoCalls />)}
      </Loaded>
    </Page>
  );
}

function Health({ series: { total, points } }: { series: Series }): ReactNode {
  const { filter, range, zoom } = useView();
  const marks = useMarks(filter);
  const expected = Object.keys(allByClass(total)).filter((name) => name !== UNKNOWN);
  const frame = { points, range, onZoom: zoom };
  return (
    <>
      <HealthStats of={total}>
        <LeastBudget />
      </HealthStats>
      <ToolGrid />
      <div className="columns">
        <Card title="Unknown failures" note="Each is a bug in the harness or a tool">
          <ClassesChart {...frame} classes={[UNKNOWN]} marks={marks(({ errorClass }) => errorClass === UNKNOWN)} />
        </Card>
        {expected.length > 0 && (
          <Card title="Expected failures" note="By cause, as a share of all calls">
            <ClassesChart
              {...frame}
              classes={expected}
              marks={marks(({ errorClass }) => expected.includes(errorClass ?? ""))}
            />
          </Card>
        )}
      </div>
      <SideBySide />
      <TopGroups title="Top Unknown errors" narrowed={{ errorClass: UNKNOWN }} />
      <Budgets />
    </>
  );
}
