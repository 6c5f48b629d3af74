import type { ReactNode } from "react";
import type { Band } from "../../detect/band.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { failuresOfClass } from "../../model/failure-counts.ts";
import { counted, formatCompact, formatCount, formatDuration } from "../../shared/format.ts";
import type { Point } from "../../store/series.ts";
import { formatShare } from "../ui/format.ts";
import { classStyle, seriesStyle } from "./colors.ts";
import { callsOf, reader } from "./points.ts";
import { TimeChart, type TimeChartProps } from "./time-chart.tsx";

export type Frame = Pick<TimeChartProps, "range" | "marks" | "onZoom" | "height">;

export function BandChart({ of: { errorClass, points }, ...frame }: Frame & { of: Band }): ReactNode {
  const sample = reader(points, ({ failures, calls }) => `${formatCount(failures)} of ${counted(calls, "call")}`);
  const edges = reader(points, ({ low, high }): [number, number] | null =>
    low === null || high === null ? null : [low, high],
  );
  // Unknown is always a bug, so no rate of it counts as usual.
  const hasBand = errorClass !== UNKNOWN && points.some(({ high }) => high !== null);
  const baseline = {
    name: "Baseline",
    color: "var(--muted)",
    dash: "2 3",
    at: reader(points, (point) => point.baseline),
  };
  const at = reader(points, ({ failures, calls }) => failures / calls);
  return (
    <TimeChart
      {...frame}
      label={`Share of calls that failed as ${errorClass}`}
      curves={[
        { name: errorClass, color: classStyle(errorClass).color, filled: !hasBand, at },
        ...(hasBand ? [baseline] : []),
      ]}
      band={hasBand ? { name: "Usual range (99%)", at: edges } : undefined}
      format={formatShare}
      basis={(time) => sample(time) ?? "No calls"}
    />
  );
}

type PointsProps = Frame & { points: readonly Point[] };

export function LatencyChart({ points, ...frame }: PointsProps): ReactNode {
  const timed = reader(points, ({ latency }) => latency.calls);
  return (
    <TimeChart
      {...frame}
      label="Latency"
      curves={[
        { name: "p95", ...seriesStyle(0), at: reader(points, ({ latency }) => latency.p95Ms) },
        { name: "Median", ...seriesStyle(1), at: reader(points, ({ latency }) => latency.p50Ms) },
      ]}
      format={formatDuration}
      basis={(time) => counted(timed(time) ?? 0, "timed call")}
    />
  );
}

export function CallsChart({ points, ...frame }: PointsProps): ReactNode {
  const calls = reader(points, (point) => point.calls);
  return (
    <TimeChart
      {...frame}
      label="Calls"
      curves={[
        {
          name: `Calls per ${formatDuration(frame.range.stepMs)}`,
          ...seriesStyle(0),
          filled: true,
          at: (time) => calls(time) ?? 0,
        },
      ]}
      format={formatCompact}
    />
  );
}

export function ClassesChart({ points, classes, ...frame }: PointsProps & { classes: readonly string[] }): ReactNode {
  const curves = classes.map((name) => ({
    name,
    ...classStyle(name),
    ...(classes.length === 1 && { filled: true, dash: "" }),
    at: reader(points, (point) => failuresOfClass(point, name) / point.calls),
  }));
  return (
    <TimeChart
      {...frame}
      label="Share of calls that failed"
      curves={curves}
      format={formatShare}
      basis={callsOf(points)}
    />
  );
}
