import { type ReactNode, useState } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  type DotItemDotProps,
  Line,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { TimeRange } from "../../shared/time.ts";
import { formatRange } from "../ui/format.ts";
import { type Range, stepsOf } from "../view/range.ts";
import { formatTick, timeTicks } from "./ticks.ts";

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
  alerts: readonly (TimeRange & { id: string; label: string })[];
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
const STILL = { isAnimationActive: false } as const;
/** More labels than this would overlap. The tooltip still names each deploy. */
const MOST_DEPLOY_LABELS = 4;

export function TimeChart(props: TimeChartProps): ReactNode {
  const { label, range, curves, band, marks, format, onZoom, height = 190 } = props;
  const [drag, setDrag] = useState<[start: number, end: number]>();
  const steps = stepsOf(range).map((time): Step => ({ time }));
  const shown = { from: steps[0]?.time ?? range.from, to: steps.at(-1)?.time ?? range.to };
  const isFlat = !band && steps.every(({ time }) => curves.every(({ at }) => !at(time)));
  const within = (time: number): number => Math.min(Math.max(time, shown.from), shown.to);
  const deploys = marks?.deploys.filter(({ time }) => time >= range.from && time < range.to) ?? [];
  const alerts = marks?.alerts.filter(({ from, to }) => to >= range.from && from < range.to) ?? [];

  function endDrag(): void {
    if (drag && Math.abs(drag[0] - drag[1]) > 0) {
      onZoom?.({ from: Math.min(...drag), to: Math.max(...drag) + range.stepMs });
    }
    setDrag(undefined);
  }

  return (
    <figure className="chart" aria-label={label}>
      <ComposedChart
        responsive
        width="100%"
        height={height}
        data={steps}
        aria-label={`${label}. The arrow keys read out each step.`}
        margin={{ top: 18, right: 8, bottom: 0, left: 0 }}
        onMouseDown={({ activeLabel }) => onZoom && setDrag([Number(activeLabel), Number(activeLabel)])}
        onMouseMove={({ activeLabel }) => drag && activeLabel && setDrag([drag[0], Number(activeLabel)])}
        onMouseUp={endDrag}
        onMouseLeave={() => setDrag(undefined)}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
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
          width={48}
          tickCount={isFlat ? 2 : 5}
          domain={isFlat ? [0, 1] : undefined}
          niceTicks="snap125"
          tickFormatter={format}
        />
        {alerts.map(({ id, from, to }) => (
          <ReferenceArea
            key={id}
            x1={within(from - range.stepMs / 2)}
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
        {curves.map((curve) => drawCurve(curve, range.stepMs))}
        {deploys.map(({ time, label: value }) => (
          <ReferenceLine
            key={`${time} ${value}`}
            x={within(time)}
            stroke="var(--muted)"
            strokeDasharray="3 3"
            label={deploys.length <= MOST_DEPLOY_LABELS && { value, position: "top", ...AXIS.tick }}
          />
        ))}
        {drag && <ReferenceArea x1={drag[0]} x2={drag[1]} fill="var(--accent)" fillOpacity={0.15} />}
        <Tooltip
          {...STILL}
          filterNull={false}
          cursor={{ stroke: "var(--line-strong)" }}
          content={({ label: time }) => typeof time === "number" && <StepDetails {...props} time={time} />}
        />
      </ComposedChart>
      <figcaption className="legend">
        {curves.map((curve) => (
          <span key={curve.name}>
            <Stroke of={curve} /> {curve.name}
          </span>
        ))}
        {band && (
          <span>
            <i className="key band" /> {band.name}
          </span>
        )}
        {alerts.length > 0 && (
          <span>
            <i className="key alert" /> Alert
          </span>
        )}
        {deploys.length > 0 && (
          <span>
            <i className="key deploy" /> Deploy
          </span>
        )}
      </figcaption>
    </figure>
  );
}

function drawCurve({ name, color, dash, filled, at }: Curve, stepMs: number): ReactNode {
  // A step with no neighbour makes no line, and would not be seen without a dot.
  const dot = ({ cx, cy, payload: { time } }: DotItemDotProps): ReactNode =>
    at(time) !== null &&
    at(time - stepMs) === null &&
    at(time + stepMs) === null && <circle key={time} cx={cx} cy={cy} r={2.5} fill={color} />;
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

function Stroke({ of }: { of: Curve }): ReactNode {
  return (
    <svg width="18" height="4" aria-hidden="true">
      <path d="M0 2H18" stroke={of.color} strokeWidth="2" strokeDasharray={of.dash || undefined} />
    </svg>
  );
}

function StepDetails({ time, range, curves, band, marks, format, basis }: TimeChartProps & Step): ReactNode {
  const end = time + range.stepMs;
  const usual = band?.at(time);
  const events = [
    ...(marks?.deploys.filter((deploy) => deploy.time >= time && deploy.time < end) ?? []).map(
      ({ label }) => `Deploy ${label}`,
    ),
    ...(marks?.alerts.filter(({ from, to }) => from < end && to >= time) ?? []).map(({ label }) => `Alert: ${label}`),
  ];
  return (
    <div className="tooltip" role="status">
      <strong>{formatRange({ from: time, to: end })}</strong>
      {curves.map((curve) => {
        const value = curve.at(time);
        return (
          <p key={curve.name}>
            <Stroke of={curve} /> {curve.name} <b>{value === null ? "–" : format(value)}</b>
          </p>
        );
      })}
      {usual && (
        <p>
          <i className="key band" /> {band?.name} <b>{usual.map(format).join(" to ")}</b>
        </p>
      )}
      {[basis?.(time), ...new Set(events)].map((text) => text && <small key={text}>{text}</small>)}
    </div>
  );
}
