import type { ReactNode } from "react";
import { formatRange } from "../ui/format.ts";
import type { Curve, Marks, TimeChartProps } from "./time-chart.tsx";

export function Legend({
  curves,
  band,
  marks: { alerts, deploys },
}: Pick<TimeChartProps, "curves" | "band"> & { marks: Marks }): ReactNode {
  return (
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
  );
}

function Stroke({ of }: { of: Curve }): ReactNode {
  return (
    <svg width="18" height="4" aria-hidden="true">
      <path d="M0 2H18" stroke={of.color} strokeWidth="2" strokeDasharray={of.dash || undefined} />
    </svg>
  );
}

export function StepDetails({
  time,
  range,
  curves,
  band,
  marks,
  format,
  basis,
}: TimeChartProps & { time: number }): ReactNode {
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
      <strong>
        {formatRange({ from: time, to: end })}
        {end > range.to && ", so far"}
      </strong>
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
