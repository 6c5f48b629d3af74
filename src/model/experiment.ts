import type { Moments } from "../shared/estimate.ts";

export const METRIC_NAMES = [
  "tool_error_rate",
  "unknown_error_rate",
  "keep_rate",
  "satisfaction",
  "cost",
  "tokens",
  "latency",
  "tool_calls",
  "cache_hit_rate",
] as const;
export type MetricName = (typeof METRIC_NAMES)[number];

export interface Metric {
  label: string;
  unit: "share" | "usd" | "count" | "ms";
  higherIsBetter: boolean;
  /** Quality and efficiency decide the verdict. The rest help to explain it. */
  role: "errors" | "outcome" | "efficiency" | "explanation";
  /** What follows the percentage when it fell, and when it rose. */
  words: readonly [fell: string, rose: string];
  /** What a harness must send for it, where that is not said of another metric. */
  needs?: string;
}

export const METRICS: Record<MetricName, Metric> = {
  tool_error_rate: {
    label: "Tool error rate",
    unit: "share",
    higherIsBetter: false,
    role: "errors",
    words: ["fewer tool errors", "more tool errors"],
    needs: "tool calls",
  },
  unknown_error_rate: {
    label: "Unknown error rate",
    unit: "share",
    higherIsBetter: false,
    role: "errors",
    words: ["fewer unknown errors", "more unknown errors"],
  },
  keep_rate: {
    label: "Keep Rate",
    unit: "share",
    higherIsBetter: true,
    role: "outcome",
    words: ["less code kept", "more code kept"],
    needs: "code_change events, checked by toolnines keep-rate",
  },
  satisfaction: {
    label: "Satisfaction",
    unit: "share",
    higherIsBetter: true,
    role: "outcome",
    words: ["lower satisfaction", "higher satisfaction"],
    needs: "user_message events with a score, or a judge",
  },
  cost: {
    label: "Cost per session",
    unit: "usd",
    higherIsBetter: false,
    role: "efficiency",
    words: ["cheaper", "more expensive"],
    needs: "model calls with costUsd, or with usage and a priced model",
  },
  tokens: {
    label: "Tokens per session",
    unit: "count",
    higherIsBetter: false,
    role: "efficiency",
    words: ["fewer tokens", "more tokens"],
    needs: "model calls with usage",
  },
  latency: {
    label: "Latency per session",
    unit: "ms",
    higherIsBetter: false,
    role: "efficiency",
    words: ["faster", "slower"],
    needs: "durationMs on calls",
  },
  tool_calls: {
    label: "Tool calls per session",
    unit: "count",
    higherIsBetter: false,
    role: "explanation",
    words: ["fewer tool calls", "more tool calls"],
  },
  cache_hit_rate: {
    label: "Cache hit rate",
    unit: "share",
    higherIsBetter: true,
    role: "explanation",
    words: ["fewer cache hits", "more cache hits"],
    needs: "usage.cachedInputTokens on model calls",
  },
};

/** One variant of one experiment. */
export interface Arm {
  variant: string;
  units: number;
  metrics: Record<MetricName, Moments>;
}

/** Measured for the guardrails alone. */
export const SIGNAL_NAMES = [
  "sessions_per_unit",
  "successful_calls",
  "expected_error_rate",
  "hidden_failure_rate",
  "empty_result_rate",
] as const;
export type SignalName = (typeof SIGNAL_NAMES)[number];

/** The failed calls, over all calls, of one tool or one model. */
export interface SliceErrors {
  dimension: "tool" | "model";
  value: string;
  errors: Moments;
}

/** An arm with all that the guardrails look at. */
export interface ObservedArm extends Arm {
  sessions: number;
  signals: Record<SignalName, Moments>;
  /** The sessions that have data for each metric, over all sessions. */
  coverage: Record<MetricName, Moments>;
  slices: SliceErrors[];
  /** Its Unknown error groups. */
  groups: { id: string; title: string; calls: number; units: number }[];
}
