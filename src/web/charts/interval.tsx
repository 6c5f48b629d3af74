import type { ReactNode } from "react";
import type { Tone } from "../ui/badges.tsx";

interface IntervalProps {
  value: number | null;
  low: number;
  /** Null when there is no upper bound. */
  high: number | null;
  /** The change at either edge. Rows that are to be compared share it. */
  reach: number;
  tone: Tone;
}

/** A change and its interval, about a line at zero. It only repeats figures that stand beside it. */
export function IntervalPlot({ value, low, high, reach, tone }: IntervalProps): ReactNode {
  const place = (change: number): number => 50 + 50 * Math.min(1, Math.max(-1, change / reach));
  return (
    <span className={`interval ${tone}`} aria-hidden>
      <span style={{ left: `${place(low)}%`, right: `${100 - place(high ?? reach)}%` }} />
      {value !== null && <i style={{ left: `${place(value)}%` }} />}
    </span>
  );
}
