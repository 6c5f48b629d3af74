import type { Board, Panel, Variable } from "./boards.ts";
import type { Prom } from "./measures.ts";

const TABLE_ROWS = 500;

const columnOf = (by: string): string => by.split(":")[0] ?? by;
export const labelOf = (by: string): string => by.split(":").at(-1) ?? by;

/**
 * Models invent tool names, and no format of Grafana's escapes a backslash for SQL. So a variable's value is the name
 * in hex. The plugin takes the first column as the value and the second as the text.
 */
export function variableSql(variable: Variable): string {
  const inRange = "time >= toStartOfHour($__fromTime) AND time <= $__toTime";
  return `SELECT DISTINCT hex(${variable}), ${variable} FROM v1_tool_hours WHERE ${inRange}`;
}

/** An alert that spans every tool or model names none, and concerns whichever is chosen. */
export function chosenSql(variables: readonly Variable[]): string[] {
  return variables.map((name) => `$__conditionalAll(hex(v.${name}) IN ('', \${${name}:singlequote}), $${name})`);
}

export function panelSql({ variables }: Board, panel: Panel): string | undefined {
  const { view, time = "time", where, kind } = panel;
  if (!view || panel.measures.some(({ sql }) => !sql)) return undefined;
  const keys = (panel.by ?? []).map(columnOf);
  const isSeries = kind === "timeseries";
  const columns = [
    ...(isSeries ? [`$__timeInterval(v.${time}) AS time`] : []),
    ...keys,
    ...panel.measures.map(({ name, sql }) => `${sql} AS "${name}"`),
  ];
  const conditions = [
    ...(time ? [`$__timeFilter(v.${time})`] : []),
    ...(where ? [where] : []),
    ...chosenSql(variables),
  ];
  const groups = [...(isSeries ? ["time"] : []), ...keys];
  return [
    `SELECT ${columns.join(",\n  ")}`,
    `FROM ${view} AS v`,
    `WHERE ${conditions.join("\n  AND ")}`,
    ...(groups.length > 0 ? [`GROUP BY ${groups.join(", ")}`] : []),
    ...(isSeries ? ["ORDER BY time"] : []),
    ...(kind === "table" ? [`ORDER BY "${panel.measures[0]?.name}" DESC LIMIT ${TABLE_ROWS}`] : []),
  ].join("\n");
}

export function panelPromql({ variables }: Board, panel: Panel): { name: string; expr: string }[] {
  const labels = (panel.by ?? []).map(labelOf);
  const window = panel.kind === "timeseries" ? "$__rate_interval" : "$__range";
  const by = (...more: string[]): string => ` by (${[...labels, ...more].join(", ")}) `.replace(" by () ", "");
  // The empty alternative matches an alert that names no tool or model.
  const chosen = variables.map((name) => `${name}=~"$${name}|"`);
  const select = (metric: string, matcher?: string): string => {
    const matchers = matcher ? [...chosen, matcher] : chosen;
    return matchers.length > 0 ? `${metric}{${matchers.join(", ")}}` : metric;
  };
  const prom: Prom = {
    grew: (metric, matcher) => `sum${by()}(increase(${select(metric, matcher)}[${window}]))`,
    part: (metric, matcher) => `(${prom.grew(metric, matcher)} or 0 * ${prom.grew(metric)})`,
    perMinute: (metric, matcher) => `sum${by()}(rate(${select(metric, matcher)}[${window}])) * 60`,
    quantile: (share, histogram) =>
      `histogram_quantile(${share}, sum${by("le")}(rate(${select(`${histogram}_bucket`)}[${window}])))`,
    level: (aggregation, metric, matcher) => `${aggregation}${by()}(${select(metric, matcher)})`,
  };
  return panel.measures.flatMap(({ name, promql }) => (promql ? [{ name, expr: promql(prom) }] : []));
}
