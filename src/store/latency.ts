/** Buckets are 19% wide, so a quantile read from them is within 10% of the true one. Stored data depends on it. */
const BUCKETS_PER_DOUBLING = 4;

/** The bucket of a raw row's `durationMs`, as the rollups' `latency` maps count them. */
export const LATENCY_BUCKET_SQL = `toUInt8(floor(${BUCKETS_PER_DOUBLING} * log2(1 + assumeNotNull(durationMs))))`;

/** The duration in the middle of a bucket. */
export const bucketMiddleSql = (bucket: string): string => `exp2((${bucket} + 0.5) / ${BUCKETS_PER_DOUBLING}) - 1`;

/** The longest duration that an event may give is in bucket 159. */
const BUCKETS = 160;

/** Adds rollup rows' `latency` up into an array with a place for each bucket, which is twice as fast as into a map. */
export const LATENCY_COUNTS_SQL = `sumResampleArray(0, ${BUCKETS}, 1)(mapValues(latency), mapKeys(latency))`;

/** Such an array as a `LatencyHistogram`. */
export function histogramSql(counts: string): string {
  return `mapFilter((bucket, timed) -> timed > 0, mapFromArrays(range(${BUCKETS}), ${counts}))`;
}

/** Calls by bucket. */
export type LatencyHistogram = Record<string, number>;

export function bucketStartMs(bucket: number): number {
  return 2 ** (bucket / BUCKETS_PER_DOUBLING) - 1;
}

export function timedCalls(histogram: LatencyHistogram): number {
  return Object.values(histogram).reduce((sum, calls) => sum + calls, 0);
}

/** Null when no call gave its duration. */
export function latencyQuantileMs(histogram: LatencyHistogram, share: number): number | null {
  let remaining = share * timedCalls(histogram);
  // Keys that are whole numbers come in ascending order.
  for (const [bucket, calls] of Object.entries(histogram)) {
    if (calls > 0 && remaining <= calls) return Math.round(bucketStartMs(Number(bucket) + remaining / calls));
    remaining -= calls;
  }
  return null;
}
