import type { Builder, Dataquery } from "@grafana/grafana-foundation-sdk/cog";
import { AnnotationQueryBuilder, QueryVariableBuilder } from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder, PromQueryFormat } from "@grafana/grafana-foundation-sdk/prometheus";
import type { Board, Panel, Variable } from "./boards.ts";
import { chosenSql, labelOf, panelPromql, panelSql, variableSql } from "./queries.ts";

/** What differs between a dashboard on ClickHouse and its twin on Prometheus. */
export interface Source {
  name: "clickhouse" | "prometheus";
  datasource: { type: string; uid: string };
  /** None when this source cannot show the panel. */
  targets(board: Board, panel: Panel): Builder<Dataquery>[];
  variable(name: Variable): QueryVariableBuilder;
  annotations(board: Board): AnnotationQueryBuilder[];
}

const SERIES_FORMAT = { format: 0, queryType: "timeseries" };
const TABLE_FORMAT = { format: 1, queryType: "table" };

/** The Foundation SDK has no builder for the ClickHouse plugin. */
function sqlTarget(rawSql: string, format: typeof TABLE_FORMAT): Builder<Dataquery> {
  const target = { refId: "A", datasource: clickhouse.datasource, editorType: "sql", pluginVersion: "4.20.0", rawSql };
  return { build: () => ({ ...target, ...format, _implementsDataqueryVariant() {} }) };
}

export const clickhouse: Source = {
  name: "clickhouse",
  datasource: { type: "grafana-clickhouse-datasource", uid: "$datasource" },
  targets(board, panel) {
    const sql = panelSql(board, panel);
    return sql ? [sqlTarget(sql, panel.kind === "timeseries" ? SERIES_FORMAT : TABLE_FORMAT)] : [];
  },
  variable: (name) => new QueryVariableBuilder(name).query(variableSql(name)),
  annotations({ variables }) {
    if (variables.length === 0) return [];
    const conditions = ["$__timeFilter(time)", ...chosenSql(["service", "environment"])].join(" AND ");
    const sql = `SELECT time, concat('Deployed ', encodeXMLComponent(harnessVersion)) AS text FROM v1_deploys AS v WHERE ${conditions}`;
    const deploys = new AnnotationQueryBuilder().name("Deploys").iconColor("blue").enable(true);
    return [deploys.datasource(clickhouse.datasource).target(sqlTarget(sql, TABLE_FORMAT))];
  },
};

export const prometheus: Source = {
  name: "prometheus",
  datasource: { type: "prometheus", uid: "$datasource" },
  targets: (board, panel) =>
    panelPromql(board, panel).map(({ name, expr }) => {
      const legend = panel.by?.map((by) => `{{${labelOf(by)}}}`).join(" ") || name;
      const target = new DataqueryBuilder()
        .refId(name)
        .datasource(prometheus.datasource)
        .expr(expr)
        .legendFormat(legend);
      if (panel.kind === "timeseries") return target.range();
      return panel.kind === "table" ? target.instant().format(PromQueryFormat.Table) : target.instant();
    }),
  variable: (name) =>
    new QueryVariableBuilder(name).query(`label_values(toolnines_tool_calls_total, ${name})`).allValue(".*"),
  annotations: () => [],
};
