/**
 * The tokens that a model call wrote to the cache for an hour, which cost more. They arrive in `body`, so that rows
 * waiting in Kafka keep their layout, and have a column so that pricing need not read `body`.
 */
export const hourCacheWrites: readonly string[] = [
  `ALTER TABLE model_calls ADD COLUMN IF NOT EXISTS
    cacheWrite1hTokens UInt64 MATERIALIZED JSONExtractUInt(body, 'cacheWrite1hTokens') CODEC(ZSTD(1))`,
];
