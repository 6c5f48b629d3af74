/** A ClickHouse server refuses a parameter over 128 KiB, counted as it is in the URL, where `'` takes six bytes. */
const MAX_BATCH_BYTES = 20 * 1024;
const QUOTES_AND_COMMA = 3;

/** Cuts a list of users' texts into lists that each fit in a query parameter. An empty one gives one empty batch. */
export function inParameterBatches(texts: Iterable<string>): string[][] {
  const batches: string[][] = [[]];
  let bytes = 0;
  for (const text of texts) {
    const size = Buffer.byteLength(text) + QUOTES_AND_COMMA;
    if (bytes > 0 && bytes + size > MAX_BATCH_BYTES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(text);
    bytes += size;
  }
  return batches;
}
