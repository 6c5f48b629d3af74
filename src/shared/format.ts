export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

/** "1 call", "1,213 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** A share in [0, 1], with as many decimals as it takes to tell it from 0% and 100%. */
export function formatPercent(share: number): string {
  const distance = Math.min(share, 1 - share);
  const decimals = distance <= 0 ? 0 : Math.min(5, Math.max(1, Math.ceil(-Math.log10(distance * 100))));
  return `${(share * 100).toFixed(decimals)}%`;
}

/** At most `length` characters, ending in an ellipsis when cut, and never in half of a surrogate pair. */
export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
