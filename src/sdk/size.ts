/** Bounds the work on a huge or circular value. */
const MAX_VALUES = 20_000;

/** About as many characters as the value's JSON would have, without the cost of writing it. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (value === undefined) return 0;
  const waiting: unknown[] = [value];
  let size = 0;
  for (const next of waiting) {
    if (typeof next === "string") size += next.length + 2;
    else if (typeof next !== "object" || next === null) size += typeof next === "function" ? 0 : String(next).length;
    else if (ArrayBuffer.isView(next)) size += next.byteLength;
    else if (Array.isArray(next)) {
      size += next.length + 1;
      for (let index = 0; index < next.length && waiting.length < MAX_VALUES; index++) waiting.push(next[index]);
    } else {
      size += 1;
      for (const key of Object.keys(next)) {
        size += key.length + 4;
        if (waiting.length < MAX_VALUES) waiting.push((next as Record<string, unknown>)[key]);
      }
    }
  }
  return size;
}
