import type { Metric, Registry } from "prom-client";
import { entryOf } from "../shared/maps.ts";
import { SECOND_MS } from "../shared/time.ts";

/** From a file read to a build. */
export const DURATION_BUCKETS_MS = [10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000];

type Labels = Record<string, string>;

interface Series {
  labels: Labels;
  /** Up to each edge, and from the one before it. The last has no upper edge. */
  calls: number[];
  sumMs: number;
}

/** A histogram that takes many calls at once. prom-client's takes them one by one, which at millions stalls a scrape. */
export class DurationHistogram {
  readonly name = "toolnines_tool_duration_seconds";
  readonly help = "How long tool calls took, of those that said";
  readonly type = "histogram";
  readonly aggregator = "sum";
  readonly #series = new Map<string, Series>();

  constructor(registry: Registry) {
    registry.registerMetric(this as unknown as Metric);
  }

  /** Shows the series from now on, and gives the way to add to it. The calls of one addition share a bucket. */
  of(labels: Labels): (calls: number, meanMs: number) => void {
    const series = entryOf(this.#series, JSON.stringify(labels), () => ({
      labels,
      calls: Array(DURATION_BUCKETS_MS.length + 1).fill(0),
      sumMs: 0,
    }));
    return (calls, meanMs) => {
      const bucket = DURATION_BUCKETS_MS.findLastIndex((edge) => edge < meanMs) + 1;
      series.calls[bucket] = (series.calls[bucket] ?? 0) + calls;
      series.sumMs += calls * meanMs;
    };
  }

  async get() {
    const { name, help, type, aggregator } = this;
    const values = [...this.#series.values()].flatMap(({ labels, calls, sumMs }) => {
      let total = 0;
      const buckets = calls.map((count, bucket) => {
        const edgeMs = DURATION_BUCKETS_MS[bucket];
        total += count;
        return {
          metricName: `${name}_bucket`,
          labels: { le: edgeMs ? edgeMs / SECOND_MS : "+Inf", ...labels },
          value: total,
        };
      });
      return [
        ...buckets,
        { metricName: `${name}_sum`, labels, value: sumMs / SECOND_MS },
        { metricName: `${name}_count`, labels, value: total },
      ];
    });
    return { name, help, type, aggregator, values };
  }
}
