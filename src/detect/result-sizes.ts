/** A bucket is 41% wide. Bucket 0 holds the empty results alone. */
export const SIZE_BUCKETS_PER_DOUBLING = 2;

/** Of each bucket in a block, this many sessions are named. That tells a few lasting ones from many. */
export const NAMED_SESSIONS = 8;

/** In each block a session has one result size for each tool: the median of its calls that succeeded. */
export interface ResultSizes {
  tool: string;
  /** Hashes of up to `NAMED_SESSIONS` of the sessions come with each count. */
  buckets: [bucket: number, sessions: number, named: number[]][];
}

/** Sessions by bucket. */
export type SizeHistogram = Record<string, number>;

export const bucketOfSize = (size: number): number =>
  size === 0 ? 0 : 1 + Math.floor(SIZE_BUCKETS_PER_DOUBLING * Math.log2(size));

/** Every size in an earlier bucket is under this. */
export const bucketStart = (bucket: number): number =>
  bucket <= 0 ? 0 : Math.ceil(2 ** ((bucket - 1) / SIZE_BUCKETS_PER_DOUBLING));

export function sessionsBelow(histogram: SizeHistogram, bucket = Number.POSITIVE_INFINITY): number {
  return Object.entries(histogram).reduce((sum, [own, sessions]) => sum + (Number(own) < bucket ? sessions : 0), 0);
}

/** The middle of the bucket that holds the quantile. */
export function sizeQuantile(histogram: SizeHistogram, share: number): number {
  let remaining = share * sessionsBelow(histogram);
  // Keys that are whole numbers come in ascending order.
  for (const [bucket, sessions] of Object.entries(histogram)) {
    remaining -= sessions;
    if (remaining <= 0) return Number(bucket) && Math.round(2 ** ((Number(bucket) - 0.5) / SIZE_BUCKETS_PER_DOUBLING));
  }
  return 0;
}

export function addSizes(total: SizeHistogram, more: SizeHistogram): void {
  for (const [bucket, sessions] of Object.entries(more)) total[bucket] = (total[bucket] ?? 0) + sessions;
}
