/** Sums that a PromQL measure is built from. Each is grouped and windowed as its panel needs. */
export interface Prom {
  /** How much a counter grew. */
  grew(metric: string, matcher?: string): string;
  /** The same, but zero where only other series of the counter grew. */
  part(metric: string, matcher: string): string;
  perMinute(metric: string, matcher?: string): string;
  quantile(share: number, histogram: string): string;
  /** A gauge, by an aggregation such as `max`. */
  level(aggregation: string, metric: string, matcher?: string): string;
}

/** One number, as each source works it out. A source that it does not name cannot show it. */
export interface Measure {
  name: string;
  unit: string;
  /** An aggregate over the panel's view. */
  sql?: string;
  promql?(prom: Prom): string;
}

const CALLS = "toolnines_tool_calls_total";
const TOKENS = "toolnines_model_tokens_total";
const CHECKS = "toolnines_reasoning_checks_total";

/** The upper end of Wilson's 95% interval, written so that both query languages can read it. */
const worstShare = (failed: string, all: string): string =>
  `(${failed} + 1.9208 + 1.96 * sqrt(${failed} * (${all} - ${failed}) / ${all} + 0.9604)) / (${all} + 3.8416)`;

const UNKNOWN_SQL = "sumIf(calls, errorClass = 'Unknown')";

export const calls: Measure = { name: "Calls", unit: "short", sql: "sum(calls)", promql: (prom) => prom.grew(CALLS) };

export const callRate: Measure = {
  name: "Calls a minute",
  unit: "short",
  sql: "sum(calls) * 60 / $__interval_s",
  promql: (prom) => prom.perMinute(CALLS),
};

export const failureRate: Measure = {
  ...callRate,
  name: "Failures a minute",
  promql: (prom) => prom.perMinute(CALLS, 'class!="ok"'),
};

export const unknownFailures: Measure = {
  name: "Unknown failures",
  unit: "short",
  sql: UNKNOWN_SQL,
  promql: (prom) => prom.part(CALLS, 'class="Unknown"'),
};

export const hiddenFailures: Measure = {
  name: "Hidden failures",
  unit: "short",
  sql: "sum(hiddenCalls)",
  promql: (prom) => prom.part(CALLS, 'hidden="true"'),
};

export const successRate: Measure = {
  name: "Success rate",
  unit: "percentunit",
  sql: "sumIf(calls, errorClass = '') / sum(calls)",
  promql: (prom) => `${prom.part(CALLS, 'class="ok"')} / (${prom.grew(CALLS)} > 0)`,
};

/** As in the service: with no Unknown failure or under 100 calls, the bound that the sample supports. */
export const nines: Measure = {
  name: "Nines",
  unit: "none",
  sql: `-log10(if(${UNKNOWN_SQL} > 0 AND sum(calls) >= 100, ${UNKNOWN_SQL} / sum(calls), ${worstShare(UNKNOWN_SQL, "sum(calls)")}))`,
  promql(prom) {
    const [failed, all] = [prom.part(CALLS, 'class="Unknown"'), prom.grew(CALLS)];
    return `-log10((${failed} > 0) / (${all} >= 100) or ${worstShare(failed, `(${all} > 0)`)})`;
  },
};

export const latency = (name: string, share: number): Measure => ({
  name,
  unit: "s",
  sql: `if(sum(arraySum(latencyCalls)) > 0, quantileExactWeightedArray(${share})(latencyMs, latencyCalls) / 1000, NULL)`,
  promql: (prom) => prom.quantile(share, "toolnines_tool_duration_seconds"),
});

export const openAlerts: Measure = {
  name: "Open alerts",
  unit: "short",
  sql: "count()",
  promql: (prom) => `${prom.level("sum", "toolnines_alerts_open")} or on () vector(0)`,
};

export const releaseAlerts: Measure = {
  name: "Harms found",
  unit: "short",
  sql: "countIf(kind = 'release_regression')",
  promql: (prom) => `${prom.level("sum", "toolnines_alerts_open", 'kind="release_regression"')} or on () vector(0)`,
};

export const reasoningOwed: Measure = {
  name: "Requests that owed reasoning",
  unit: "short",
  sql: "countIf(reasoning IN ('preserved', 'lost'))",
  promql: (prom) => prom.grew(CHECKS, 'outcome!="unknown"'),
};

export const reasoningPreserved: Measure = {
  name: "Reasoning preserved",
  unit: "percentunit",
  sql: `countIf(reasoning = 'preserved') / nullIf(${reasoningOwed.sql}, 0)`,
  promql: (prom) => `${prom.part(CHECKS, 'outcome="preserved"')} / (${reasoningOwed.promql?.(prom)} > 0)`,
};

export const lostTokens: Measure = {
  name: "Tokens lost",
  unit: "short",
  sql: "sum(lostTokens)",
  promql: (prom) => prom.grew("toolnines_cache_lost_tokens_total"),
};

export const inputTokens: Measure = {
  name: "Input tokens",
  unit: "short",
  sql: "sum(uncachedInputTokens + cachedInputTokens + cacheWriteTokens)",
  promql: (prom) => prom.grew(TOKENS, 'type!="output"'),
};

export const outputTokens: Measure = {
  name: "Output tokens",
  unit: "short",
  sql: "sum(outputTokens)",
  promql: (prom) => prom.grew(TOKENS, 'type="output"'),
};

export const cachedShare: Measure = {
  name: "Input from cache",
  unit: "percentunit",
  sql: "sumIf(cachedInputTokens, hasCacheCount) / nullIf(sumIf(uncachedInputTokens + cachedInputTokens + cacheWriteTokens, hasCacheCount), 0)",
  promql: (prom) => `${prom.grew(TOKENS, 'type="cached_input"')} / (${inputTokens.promql?.(prom)} > 0)`,
};

export const cost: Measure = {
  name: "Cost",
  unit: "currencyUSD",
  sql: "sum(costUsd)",
  promql: (prom) => prom.grew("toolnines_model_cost_usd_total"),
};

export const costRate: Measure = {
  name: "Cost an hour",
  unit: "currencyUSD",
  sql: "sum(costUsd) * 3600 / $__interval_s",
  promql: (prom) => `${prom.perMinute("toolnines_model_cost_usd_total")} * 60`,
};

export const unpricedCalls: Measure = {
  name: "Calls with no price",
  unit: "short",
  sql: "countIf(costUsd IS NULL)",
  promql: (prom) => prom.part("toolnines_model_calls_total", 'price="unpriced"'),
};
