import * as m from "./measures.ts";

export type Variable = "service" | "environment" | "model" | "tool";

export interface Panel {
  title: string;
  description?: string;
  kind: "stat" | "timeseries" | "table";
  /** Of Grafana's 24 columns. */
  width: number;
  /** The ClickHouse view. Without one, only Prometheus has the panel. */
  view?: string;
  /** The view's column for the time range. Null ignores the range. */
  time?: string | null;
  where?: string;
  /** A view's column, and after a colon the label that holds the same, where it differs. */
  by?: string[];
  measures: m.Measure[];
}

export interface Board {
  name: string;
  title: string;
  variables: Variable[];
  panels: Panel[];
}

const [TOOLS, MODELS, CHECKS] = ["v1_tool_minutes", "v1_model_calls", "v1_model_call_checks"];
const stat = (view: string, measure: m.Measure): Panel => ({
  title: measure.name,
  kind: "stat",
  width: 6,
  view,
  measures: [measure],
});
const series = (title: string, view: string | undefined, by: string[], ...measures: m.Measure[]): Panel => ({
  ...{ title, kind: "timeseries", width: 12, by, measures },
  ...(view && { view }),
});
const table = (title: string, view: string, by: string[], ...measures: m.Measure[]): Panel => ({
  ...series(title, view, by, ...measures),
  kind: "table",
  width: 24,
});
const sqlOnly = ({ promql: _, ...measure }: m.Measure): m.Measure => measure;

const NINES =
  "-log10 of the share of calls that failed as Unknown, hidden or not. With no such failure, or under 100 calls, it is a lower bound.";
const OPEN = { view: "v1_alerts", time: null, where: "resolvedAt IS NULL" };
const health = [m.calls, m.successRate, m.unknownFailures, m.hiddenFailures, m.nines];
const headline: Panel[] = [
  { ...stat(TOOLS, m.nines), description: NINES },
  stat(TOOLS, m.successRate),
  stat(TOOLS, m.calls),
  { ...stat("v1_alerts", m.openAlerts), ...OPEN },
];
const failuresByClass: Panel = {
  ...series("Failures a minute, by class", TOOLS, ["errorClass:class"], m.failureRate),
  description: "With the hidden ones: calls that were reported as ok, and whose result was an error.",
  where: "errorClass != ''",
};

const reliability: Board = {
  name: "reliability",
  title: "Reliability in nines",
  variables: ["service", "environment", "model"],
  panels: [
    ...headline,
    { ...table("Tools by model", TOOLS, ["tool", "model"], ...health), description: NINES },
    series("Success rate, by model", TOOLS, ["model"], m.successRate),
    failuresByClass,
    series("Calls a minute, by model", TOOLS, ["model"], m.callRate),
    {
      ...table("What is alerting", "v1_alerts", ["severity", "kind", "tool", "model"], m.openAlerts),
      ...OPEN,
      width: 12,
    },
  ],
};

const tool: Board = {
  name: "tool",
  title: "One tool",
  variables: ["service", "environment", "model", "tool"],
  panels: [
    ...headline,
    failuresByClass,
    series("Success rate, by model", TOOLS, ["model"], m.successRate),
    series("Latency", TOOLS, [], m.latency("Median", 0.5), m.latency("95th percentile", 0.95)),
    series("Calls a minute, by model", TOOLS, ["model"], m.callRate),
    table("Models side by side", TOOLS, ["model"], ...health, m.latency("95th percentile", 0.95)),
    table("Harness versions", TOOLS, ["harnessVersion"], ...health.map(sqlOnly)),
    {
      ...table("Top error groups", TOOLS, ["tool", "groupTitle"], sqlOnly(m.calls), sqlOnly(m.hiddenFailures)),
      where: "errorClass != ''",
    },
  ],
};

const models: Board = {
  name: "models",
  title: "Reasoning, cache and spend",
  variables: ["service", "environment", "model"],
  panels: [
    stat(CHECKS, m.reasoningPreserved),
    stat(MODELS, m.cachedShare),
    stat(MODELS, m.cost),
    { ...stat(MODELS, m.unpricedCalls), description: "These are left out of the cost. Add their models to `prices`." },
    series("Reasoning preserved, by model", CHECKS, ["model"], m.reasoningPreserved),
    { ...table("Reasoning by model", CHECKS, ["model"], m.reasoningOwed, m.reasoningPreserved), width: 12 },
    series("Input from cache, by model", MODELS, ["model"], m.cachedShare),
    {
      ...table("Cache breaks by cause", CHECKS, ["cacheCause:cause"], m.lostTokens),
      where: "cacheCause != ''",
      width: 12,
    },
    { ...series("Cost an hour, by model", MODELS, ["model"], m.costRate), width: 24 },
    table("Spend by model", MODELS, ["model"], m.inputTokens, m.cachedShare, m.outputTokens, m.cost, m.unpricedCalls),
  ],
};

const BY_VERSION = ["harnessVersion"];
const HAS_VERSION = { where: "harnessVersion != ''" };
const UNMATCHED = "Plain totals, which also differ with a version's users and models. The verdict allows for that.";

/** Prometheus's series have no version, which would multiply them with each release. */
const releases: Board = {
  name: "releases",
  title: "Releases",
  variables: ["service", "environment", "model", "tool"],
  panels: [
    { ...stat("v1_alerts", m.releaseAlerts), ...OPEN, description: "Open release_regression alerts." },
    {
      ...table("Releases to roll back", "v1_alerts", ["title"], sqlOnly(m.releaseAlerts)),
      ...{ ...OPEN, where: `${OPEN.where} AND kind = 'release_regression'`, width: 18 },
    },
    { ...series("Calls a minute, by version", TOOLS, BY_VERSION, sqlOnly(m.callRate)), ...HAS_VERSION },
    { ...series("Success rate, by version", TOOLS, BY_VERSION, sqlOnly(m.successRate)), ...HAS_VERSION },
    {
      ...table(
        "Tools by version",
        TOOLS,
        ["tool", ...BY_VERSION],
        ...[...health, m.latency("Median", 0.5)].map(sqlOnly),
      ),
      ...HAS_VERSION,
      description: UNMATCHED,
    },
  ],
};

const gauge = (name: string, unit: string, aggregation: string, metric: string): m.Measure => ({
  name,
  unit,
  promql: (prom) => prom.level(aggregation, metric),
});
const ARRIVALS = { time: "receivedAt" };

/** Prometheus sees the processes from inside. ClickHouse shows what reached it, which is all that it can know. */
const service: Board = {
  name: "service",
  title: "The service's own health",
  variables: [],
  panels: [
    series("Checks (1 passes)", undefined, ["check"], gauge("Passes", "none", "min", "toolnines_healthy")),
    series("Active evaluators", undefined, [], gauge("Active", "none", "sum", "toolnines_evaluator_active")),
    series("Events a minute, by outcome", undefined, ["outcome"], {
      name: "Events",
      unit: "short",
      promql: (prom) => prom.perMinute("toolnines_intake_events_total"),
    }),
    series("Write queue", undefined, ["instance"], gauge("Queued", "bytes", "max", "toolnines_write_queue_bytes")),
    series("Job durations", undefined, ["task"], gauge("Last run", "s", "max", "toolnines_task_duration_seconds")),
    series("Kafka lag", undefined, [], {
      name: "Lag",
      unit: "s",
      promql: (prom) =>
        `${prom.level("max", "toolnines_kafka_lag_seconds")} or 0 * ${prom.level("max", "toolnines_healthy")}`,
    }),
    series("Memory", undefined, ["instance"], {
      name: "Resident",
      unit: "bytes",
      promql: (prom) => prom.level("max", "(process_resident_memory_bytes and on (job, instance) toolnines_healthy)"),
    }),
    {
      ...series("Events stored a minute", "v1_arrivals", ["kind"], {
        name: "Events",
        unit: "short",
        sql: "count() * 60 / $__interval_s",
      }),
      ...ARRIVALS,
    },
    {
      ...series("Age of events on arrival, 95th percentile", "v1_arrivals", [], {
        name: "Age",
        unit: "s",
        sql: "quantile(0.95)(dateDiff('second', v.time, receivedAt))",
      }),
      ...ARRIVALS,
      where: "NOT backfill",
    },
    {
      ...table("Deliveries", "v1_deliveries", ["destination", "state"], {
        name: "Count",
        unit: "short",
        sql: "count()",
        promql: (prom) => prom.level("sum", "toolnines_delivery_attempts_total"),
      }),
      width: 12,
      description: "On ClickHouse, messages by their present state. On Prometheus, tries since the evaluator started.",
    },
  ],
};

export const BOARDS: readonly Board[] = [reliability, tool, releases, models, service];
