import { formatPercent } from "../shared/format.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** "1.24M". */
export function formatTokens(tokens: number): string {
  return COMPACT.format(Math.round(tokens));
}

/** Cents, or two digits of what is less. Null is a missing price, which must never read as free. */
export function formatUsd(dollars: number | null): string {
  if (dollars === null) return "no price";
  const digits = dollars > 0 && dollars < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function formatShare(share: number | null): string {
  return share === null ? "-" : formatPercent(share);
}
