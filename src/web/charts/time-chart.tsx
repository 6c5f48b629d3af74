import type { ReactNode } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  DefaultZIndexes,
  Line,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { TimeRange } from "../../shared/time.ts";
import { type Range, stepsOf } from "../view/range.ts";
import { Legend, StepDetails } from "./chart-keys.tsx";
import { formatTick, merged, timeTicks, valueTicks } from "./ticks.ts";
import { useDrag } from "./use-drag.ts";

export interface Curve {
  name: string;
  color: string;
  dash?: string;
  filled?: boolean;
  /** Null where nothing was measured, which leaves a gap. */
  at(time: number): number | null;
}

export interface Band {
  name: string;
  at(time: number): [low: number, high: number] | null;
}

export interface Marks {
  deploys: readonly { time: number; label: string }[];
  alerts: readonly (TimeRange & { label: string })[];
}

export interface TimeChartProps {
  label: string;
  range: Range;
  curves: readonly Curve[];
  band?: Band | undefined;
  marks?: Marks | undefined;
  format(value: number): string;
  /** The sample behind a step's values. */
  basis?(time: number): string;
  onZoom?(range: TimeRange): void;
  height?: number;
}

interface Step {
  time: number;
}

const AXIS = { tickLine: false, axisLine: false, tick: { fill: "var(--muted)", fontSize: 11 } } as const;
const MARGIN = { top: 18, right: 8, bottom: 0, left: 0 };
const Y_AXIS_WIDTH = 50;
const STILL = { isAnimationActive: false } as const;
/** More labels than this would overlap. The tooltip still names each deploy. */
const MAX_DEPLOY_LABELS = 4;

export function TimeChart(props: TimeChartProps): ReactNode {
  const { label, range, curves, band, marks, format, onZoom, height = 190 } = props;
  const steps = stepsOf(range).map((time): Step => ({ time }));
  const shown = { from: steps[0]?.time ?? range.from, to: steps.at(-1)?.time ?? range.to };
  const ticks = scaleOf(steps, curves, band);
  const isFilling = range.to < shown.to + range.stepMs;
  const within = (time: number): number => Math.min(Math.max(time, shown.from), shown.to);
  const deploys = marks?.deploys.filter(({ time }) => time >= range.from && time < range.to) ?? [];
  const alerts = marks?.alerts.filter(({ from, to }) => to >= range.from && from < range.to) ?? [];

  const plot = { ...shown, stepMs: range.stepMs, left: Y_AXIS_WIDTH, right: MARGIN.right };
  const { drag, onPointerDown } = useDrag(plot, onZoom);

  return (
    <figure className="chart" aria-label={label} onPointerDown={onPointerDown}>
      <ComposedChart
        responsive
        width="100%"
        height={height}
        data={steps}
        aria-label={`${label}. The arrow keys read out each step.`}
        margin={MARGIN}
      >
        <CartesianGrid syncWithTicks vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="time"
          type="number"
          domain={[shown.from, shown.to]}
          ticks={timeTicks(shown)}
          tickFormatter={(time: number) => formatTick(time, range)}
          minTickGap={24}
          height={22}
        />
        <YAxis
          {...AXIS}
          width={Y_AXIS_WIDTH}
          ticks={ticks}
          domain={[0, ticks.at(-1) ?? 1]}
          allowDataOverflow
          padding={{ top: 3, bottom: 3 }}
          tickFormatter={format}
        />
        {merged(alerts).map(({ from, to }) => (
          <ReferenceArea
            key={from}
            x1={within(Math.min(from, within(to) - range.stepMs / 2))}
            x2={within(to)}
            fill="var(--bad-mark)"
            fillOpacity={0.08}
          />
        ))}
        {band && (
          <Area
            {...STILL}
            dataKey={({ time }: Step) => band.at(time)}
            stroke="none"
            fill="var(--band)"
            fillOpacity={1}
            activeDot={false}
          />
        )}
        {curves.map((curve) => drawCurve(curve, steps))}
        {/* The last step is not over, and a dip in it must not be taken for a recovery. */}
        {isFilling && (
          <ReferenceArea
            x1={within(shown.to - range.stepMs)}
            x2={shown.to}
            fill="var(--surface)"
            fillOpacity={0.7}
            zIndex={DefaultZIndexes.scatter}
          />
        )}
        {deploys.map(({ time, label: value }) => (
          <ReferenceLine
            key={`${time} ${value}`}
            x={within(time)}
            stroke="var(--muted)"
            strokeDasharray="3 3"
            label={deploys.length <= MAX_DEPLOY_LABELS && { value, position: "top", ...AXIS.tick }}
          />
        ))}
        {drag && <ReferenceArea x1={drag.start} x2={drag.end} fill="var(--accent)" fillOpacity={0.15} />}
        <Tooltip
          {...STILL}
          filterNull={false}
          cursor={{ stroke: "var(--line-strong)" }}
          content={({ label: time }) => typeof time === "number" && <StepDetails {...props} time={time} />}
        />
      </ComposedChart>
      <Legend curves={curves} band={band} marks={{ alerts, deploys }} />
    </figure>
  );
}

/** The band is very wide where calls are few, so only its middle height counts. */
function scaleOf(steps: readonly Step[], curves: readonly Curve[], band: Band | undefined): number[] {
  const values = steps.flatMap(({ time }) => curves.map(({ at }) => at(time) ?? 0));
  const highs = steps.flatMap(({ time }) => band?.at(time)?.[1] ?? []).sort((a, b) => a - b);
  const usualHigh = highs[highs.length >> 1];
  if (usualHigh !== undefined) values.push(Math.min(1, 1.2 * usualHigh));
  const highest = Math.max(...values);
  return valueTicks(highest, highest > 1 && values.every(Number.isInteger));
}

function drawCurve({ name, color, dash, filled, at }: Curve, steps: readonly Step[]): ReactNode {
  // Where traffic is sparse, lines are too short to be seen without dots.
  const isSparse = steps.filter(({ time }) => at(time) === null).length > 1;
  const dot = isSparse && { r: 2, fill: color, fillOpacity: 1, strokeWidth: 0 };
  const shared = {
    ...STILL,
    name,
    dot,
    dataKey: ({ time }: Step) => at(time),
    stroke: color,
    strokeWidth: 1.6,
    strokeDasharray: dash || undefined,
    activeDot: { r: 3, strokeWidth: 0 },
  };
  return filled ? <Area key={name} {...shared} fill={color} fillOpacity={0.1} /> : <Line key={name} {...shared} />;
}
