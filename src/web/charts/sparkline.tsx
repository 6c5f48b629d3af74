import type { ReactNode } from "react";

const WIDTH = 96;
const HEIGHT = 24;

interface SparklineProps {
  label: string;
  values: readonly number[];
  color: string;
  /** The value of a full bar, where rows are to be compared. Higher values are cut. */
  top?: number;
}

/** One path, since a table holds hundreds of these. */
export function Sparkline({ label, values, color, top = Math.max(...values) }: SparklineProps): ReactNode {
  const step = WIDTH / values.length;
  const bars = values.map((value, index) => {
    const height = value > 0 ? Math.max(2, HEIGHT * Math.min(1, value / top)) : 0;
    return `M${(index + 0.5) * step} ${HEIGHT}v${-height}`;
  });
  return (
    <svg className="sparkline" width={WIDTH} height={HEIGHT + 1} role="img" aria-label={label}>
      <path d={`M0 ${HEIGHT + 0.5}H${WIDTH}`} stroke="var(--line-strong)" />
      <path d={bars.join("")} stroke={color} strokeWidth={Math.min(6, step * 0.7)} />
    </svg>
  );
}
