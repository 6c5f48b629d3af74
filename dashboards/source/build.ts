import type { Builder } from "@grafana/grafana-foundation-sdk/cog";
import { BigValueGraphMode, VisibilityMode, VizLegendOptionsBuilder } from "@grafana/grafana-foundation-sdk/common";
import {
  DashboardBuilder,
  DashboardCursorSync,
  DashboardLinkBuilder,
  DashboardLinkType,
  DatasourceVariableBuilder,
  type Panel as GrafanaPanel,
  ThresholdsConfigBuilder,
  ThresholdsMode,
  VariableRefresh,
  VariableSort,
} from "@grafana/grafana-foundation-sdk/dashboard";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as Table } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as TimeSeries } from "@grafana/grafana-foundation-sdk/timeseries";
import { BOARDS, type Board, type Panel } from "./boards.ts";
import { clickhouse, prometheus, type Source } from "./sources.ts";

const colours = (...steps: [value: number | null, color: string][]): ThresholdsConfigBuilder =>
  new ThresholdsConfigBuilder().mode(ThresholdsMode.Absolute).steps(steps.map(([value, color]) => ({ value, color })));

const NINES_COLOURS = colours([null, "red"], [2, "orange"], [3, "green"]);
const STAT_COLOURS: Record<string, ThresholdsConfigBuilder> = {
  Nines: NINES_COLOURS,
  "Open alerts": colours([null, "green"], [1, "red"]),
};

function stat({ title }: Panel): Stat {
  const panel = new Stat().height(4).graphMode(BigValueGraphMode.None);
  return (title === "Nines" ? panel.decimals(1) : panel).thresholds(STAT_COLOURS[title] ?? colours([null, "text"]));
}

function timeseries(): TimeSeries {
  // The totals are by the minute.
  const panel = new TimeSeries().height(8).interval("1m").fillOpacity(8).showPoints(VisibilityMode.Auto);
  return panel.legend(new VizLegendOptionsBuilder().showLegend(true));
}

function table({ measures, width }: Panel, source: Source): Table {
  const panel = new Table().height(width === 24 ? 10 : 8).filterable(true);
  for (const { name, unit } of measures) panel.overrideByName(name, [{ id: "unit", value: unit }]);
  panel.overrideByName("Nines", [
    { id: "decimals", value: 1 },
    { id: "thresholds", value: NINES_COLOURS.build() },
    { id: "custom.cellOptions", value: { type: "color-background" } },
  ]);
  if (source !== prometheus) return panel;
  // Each query gives a frame with a column "Value", which is named after its refId when there are several.
  const only = measures.length === 1 ? { Value: measures[0]?.name } : {};
  const renameByName = { ...only, ...Object.fromEntries(measures.map(({ name }) => [`Value #${name}`, name])) };
  return panel
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({ id: "organize", options: { excludeByName: { Time: true }, renameByName } });
}

const KINDS = { stat, timeseries, table };

function panelOn(source: Source, board: Board, panel: Panel): Builder<GrafanaPanel>[] {
  const targets = source.targets(board, panel);
  if (targets.length === 0) return [];
  const built = KINDS[panel.kind](panel, source).title(panel.title).span(panel.width);
  if (panel.description) built.description(panel.description);
  if (panel.kind !== "table") built.unit(panel.measures[0]?.unit ?? "short");
  return [built.datasource(source.datasource).targets(targets)];
}

function boardOn(source: Source, board: Board): DashboardBuilder {
  const tags = ["toolnines", source.name];
  const dashboard = new DashboardBuilder(board.title)
    .uid(`toolnines-${source.name}-${board.name}`)
    .tags(tags)
    .time({ from: "now-24h", to: "now" })
    .refresh("1m")
    .tooltip(DashboardCursorSync.Crosshair)
    .link(new DashboardLinkBuilder("").type(DashboardLinkType.Dashboards).tags(tags).keepTime(true).includeVars(true))
    .withVariable(new DatasourceVariableBuilder("datasource").type(source.datasource.type))
    .annotations(source.annotations(board));
  for (const name of board.variables) {
    const variable = source.variable(name).datasource(source.datasource).allowCustomValue(false);
    variable.refresh(VariableRefresh.OnTimeRangeChanged).sort(VariableSort.AlphabeticalAsc);
    dashboard.withVariable(variable.multi(true).includeAll(name !== "tool"));
  }
  const panels = board.panels.flatMap((panel) => panelOn(source, board, panel));
  for (const panel of panels) dashboard.withPanel(panel);
  return dashboard;
}

/** The text of each dashboard, by its path under dashboards/. */
export function dashboardFiles(): Record<string, string> {
  const files = [clickhouse, prometheus].flatMap((source) =>
    BOARDS.map((board) => [
      `${source.name}/${board.name}.json`,
      `${JSON.stringify(boardOn(source, board).build(), null, 1)}\n`,
    ]),
  );
  return Object.fromEntries(files);
}
