import { formatPercent } from "../shared/format.ts";

/** Cents, or two digits of what is less. Null is a missing price, which must never read as free. */
export function formatUsd(dollars: number | null): string {
  if (dollars === null) return "no price";
  const digits = dollars > 0 && dollars < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function formatShare(share: number | null): string {
  return share === null ? "-" : formatPercent(share);
}
