import { LATENCY_BUCKET_SQL } from "./latency.ts";

/** Adds raw rows up, as the rollups count them, in the order of their TOTAL_COLUMNS. */
export const COUNTED_TOTALS = `
  count() AS total,
  sum(ifNull(durationMs, 0)) AS duration,
  sumMapIf([${LATENCY_BUCKET_SQL}], [toUInt64(1)], durationMs IS NOT NULL)::Map(UInt8, UInt64) AS buckets,
  groupUniqArrayIf(cityHash64(sessionId), errorClass != '') AS sessions,
  min(time) AS first, max(time) AS last, max(fingerprint) AS print, min(title) AS heading,
  countIf(hidden) AS hiddenTotal`;
