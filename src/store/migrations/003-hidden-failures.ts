/**
 * A hidden failure is stored as any other, with a class and a group, and marked. In the totals it is a share of a
 * row's `calls` and no part of the key, so the rows that are already stored stay right.
 */
export const hiddenFailures: readonly string[] = [
  "ALTER TABLE tool_calls ADD COLUMN IF NOT EXISTS hidden Bool DEFAULT false",
  "ALTER TABLE tool_minutes ADD COLUMN IF NOT EXISTS hiddenCalls UInt64 DEFAULT 0 CODEC(T64, ZSTD(1))",
  "ALTER TABLE tool_hours ADD COLUMN IF NOT EXISTS hiddenCalls UInt64 DEFAULT 0 CODEC(T64, ZSTD(1))",
];
