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
}

export const METRICS: Record<MetricName, Metric> = {
  tool_error_rate: {
    label: "Tool error rate",
    unit: "share",
    higherIsBetter: false,
    role: "errors",
    words: ["fewer tool errors", "more tool errors"],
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
  },
  satisfaction: {
    label: "Satisfaction",
    unit: "share",
    higherIsBetter: true,
    role: "outcome",
    words: ["lower satisfaction", "higher satisfaction"],
  },
  cost: {
    label: "Cost per session",
    unit: "usd",
    higherIsBetter: false,
    role: "efficiency",
    words: ["cheaper", "more expensive"],
  },
  tokens: {
    label: "Tokens per session",
    unit: "count",
    higherIsBetter: false,
    role: "efficiency",
    words: ["fewer tokens", "more tokens"],
  },
  latency: {
    label: "Latency per session",
    unit: "ms",
    higherIsBetter: false,
    role: "efficiency",
    words: ["faster", "slower"],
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
  },
};

/** One variant of one experiment. */
export interface Arm {
  variant: string;
  units: number;
  metrics: Record<MetricName, Moments>;
}
