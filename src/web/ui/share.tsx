import type { ReactNode } from "react";
import type { Estimate } from "../../shared/estimate.ts";
import { formatCompact, formatPercent } from "../../shared/format.ts";

type Share = Omit<Estimate, "of"> & Partial<Estimate>;

export function formatBasis({ low, high, of }: Share): string {
  return `${formatPercent(low)} to ${formatPercent(high)}${of === undefined ? "" : `, of ${formatCompact(of)}`}`;
}

export function formatEstimate(value: number | null): string {
  return value === null ? "–" : formatPercent(value);
}

/** A share over its 95% interval and its sample size. */
export function ShareCell(share: Share): ReactNode {
  if (share.value === null) return "–";
  return (
    <>
      <b>{formatPercent(share.value)}</b>
      <p className="note">{formatBasis(share)}</p>
    </>
  );
}
