const DURABLE = "fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 20";
// Merged parts replace ones that were acknowledged, so they must reach the disk as well.
const DURABLE_MERGES = "min_rows_to_fsync_after_merge = 1";
// A partition that has had no write for an hour is merged into one part, which FINAL reads at no extra cost.
const SETTLING = "min_age_to_force_merge_seconds = 3600, min_age_to_force_merge_on_partition_only = 1";
const SETTINGS = `SETTINGS ${DURABLE}, ${DURABLE_MERGES}, ${SETTLING}`;

/**
 * Of two copies of an event, the one with the higher `version` is kept: the more certain, and then the first to
 * arrive. A correction is a copy with `version + 1`. `writtenAt` tells the rollups which minutes to recompute.
 */
const EVENT_COLUMNS = `
  time DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  sessionId String CODEC(ZSTD(1)),
  id String CODEC(ZSTD(1)),
  parentSessionId String CODEC(ZSTD(1)),
  userHash String CODEC(ZSTD(1)),
  service LowCardinality(String),
  environment LowCardinality(String),
  model LowCardinality(String),
  harnessVersion LowCardinality(String),
  experiments Map(LowCardinality(String), String) CODEC(ZSTD(1)),
  labels Map(LowCardinality(String), String) CODEC(ZSTD(1)),
  backfill Bool,
  certainty UInt8,
  receivedAt DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
  writtenAt DateTime64(3, 'UTC') DEFAULT now64(3) CODEC(Delta, ZSTD(1)),
  version UInt64 DEFAULT bitShiftLeft(toUInt64(certainty), 56)
    + bitShiftLeft(toUInt64(0xFFFFFFFFFFF - toUnixTimestamp64Milli(receivedAt)), 12) CODEC(ZSTD(1))`;

const EVENT_INDEXES = `
  INDEX byWrittenAt writtenAt TYPE minmax GRANULARITY 1,
  INDEX byReceivedAt receivedAt TYPE minmax GRANULARITY 4,
  INDEX bySession sessionId TYPE bloom_filter(0.005) GRANULARITY 1`;

const EVENT_ENGINE = "ENGINE = ReplacingMergeTree(version) PARTITION BY toDate(time)";

/** `receivedDay` is in the key so that totals whose raw rows have expired are never recomputed. */
const rollup = (table: string): string => `
  CREATE TABLE IF NOT EXISTS ${table} (
    time DateTime('UTC') CODEC(Delta, ZSTD(1)),
    service LowCardinality(String),
    environment LowCardinality(String),
    tool LowCardinality(String),
    model LowCardinality(String),
    harnessVersion LowCardinality(String),
    errorClass LowCardinality(String),
    groupId LowCardinality(String),
    receivedDay Date,
    calls UInt64 CODEC(T64, ZSTD(1)),
    durationSumMs Float64 CODEC(ZSTD(1)),
    latency Map(UInt8, UInt64) CODEC(ZSTD(1)),
    failedSessions Array(UInt64) CODEC(ZSTD(1)),
    firstAt DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    lastAt DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    fingerprint LowCardinality(String),
    title LowCardinality(String),
    generation UInt64 CODEC(ZSTD(1))
  )
  ENGINE = ReplacingMergeTree(generation) PARTITION BY toYYYYMM(time)
  ORDER BY (time, service, environment, tool, model, harnessVersion, errorClass, groupId, receivedDay)
  ${SETTINGS}`;

export const tables: readonly string[] = [
  `CREATE TABLE IF NOT EXISTS tool_calls (
    ${EVENT_COLUMNS},
    tool LowCardinality(String),
    durationMs Nullable(Float32) CODEC(ZSTD(1)),
    resultSize Nullable(UInt64) CODEC(ZSTD(1)),
    argumentShape String CODEC(ZSTD(1)),
    program String CODEC(ZSTD(1)),
    traits Array(LowCardinality(String)),
    errorClass LowCardinality(String),
    declaredClass LowCardinality(String),
    rule LowCardinality(String),
    fingerprint String CODEC(ZSTD(1)),
    groupId String CODEC(ZSTD(1)),
    title String CODEC(ZSTD(1)),
    errorMessage String CODEC(ZSTD(1)),
    errorType String CODEC(ZSTD(1)),
    errorCode String CODEC(ZSTD(1)),
    errorStack String CODEC(ZSTD(1)),
    arguments String CODEC(ZSTD(1)),
    ${EVENT_INDEXES},
    INDEX byGroup groupId TYPE bloom_filter(0.01) GRANULARITY 1
  )
  ${EVENT_ENGINE} ORDER BY (toStartOfMinute(time), sessionId, id) ${SETTINGS}`,

  `CREATE TABLE IF NOT EXISTS model_calls (
    ${EVENT_COLUMNS},
    durationMs Nullable(Float32) CODEC(ZSTD(1)),
    inputTokens Nullable(UInt64) CODEC(ZSTD(1)),
    cachedInputTokens Nullable(UInt64) CODEC(ZSTD(1)),
    cacheWriteTokens Nullable(UInt64) CODEC(ZSTD(1)),
    outputTokens Nullable(UInt64) CODEC(ZSTD(1)),
    reasoningTokens Nullable(UInt64) CODEC(ZSTD(1)),
    costUsd Nullable(Float64) CODEC(ZSTD(1)),
    body String CODEC(ZSTD(1)),
    digests String CODEC(ZSTD(1)),
    ${EVENT_INDEXES}
  )
  ${EVENT_ENGINE} ORDER BY (toStartOfMinute(time), sessionId, id) ${SETTINGS}`,

  // What the reasoning and cache checks made of each model call. A later verdict has a higher version.
  `CREATE TABLE IF NOT EXISTS model_call_checks (
    ${EVENT_COLUMNS},
    api LowCardinality(String),
    reasoning LowCardinality(String),
    lossKinds Array(LowCardinality(String)),
    lossStepIds Array(String) CODEC(ZSTD(1)),
    lossSteps Array(UInt32),
    refused Bool,
    omitsEarlierTurns Bool,
    inputTokens UInt64 CODEC(ZSTD(1)),
    cachedInputTokens UInt64 CODEC(ZSTD(1)),
    previousId String CODEC(ZSTD(1)),
    cacheCause LowCardinality(String),
    lostTokens UInt64 CODEC(ZSTD(1)),
    ${EVENT_INDEXES}
  )
  ${EVENT_ENGINE} ORDER BY (toStartOfMinute(time), sessionId, id) ${SETTINGS}`,

  `CREATE TABLE IF NOT EXISTS other_events (
    ${EVENT_COLUMNS},
    type LowCardinality(String),
    body String CODEC(ZSTD(1)),
    ${EVENT_INDEXES}
  )
  ${EVENT_ENGINE} ORDER BY (type, toStartOfMinute(time), sessionId, id) ${SETTINGS}`,

  rollup("tool_minutes"),
  rollup("tool_hours"),

  `CREATE TABLE IF NOT EXISTS imported_events (
    identity String,
    receivedAt DateTime64(3, 'UTC') CODEC(ZSTD(1))
  )
  ENGINE = ReplacingMergeTree ORDER BY identity ${SETTINGS}`,

  // One partition, so that records of several kinds are saved together or not at all.
  `CREATE TABLE IF NOT EXISTS records (
    kind LowCardinality(String),
    id String,
    time DateTime64(3, 'UTC'),
    active Bool,
    body String CODEC(ZSTD(1)),
    deleted UInt8,
    version UInt64
  )
  ENGINE = ReplacingMergeTree(version, deleted) ORDER BY (kind, id) ${SETTINGS}, index_granularity = 256`,
];
