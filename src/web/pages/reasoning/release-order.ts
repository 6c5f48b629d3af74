export const RELEASES_SHOWN = 25;
const NEWEST_KEPT = 5;

/** A new release has lost little so far and sorts last, though it is the one that readers come for. */
export function withNewestShown<Row extends { firstCallAt: string }>(worstFirst: readonly Row[]): readonly Row[] {
  if (worstFirst.length <= RELEASES_SHOWN) return worstFirst;
  const worst = worstFirst.slice(0, RELEASES_SHOWN - NEWEST_KEPT);
  const rest = worstFirst.slice(worst.length).sort((a, b) => b.firstCallAt.localeCompare(a.firstCallAt));
  return [...worst, ...rest];
}
