const SETTINGS = `SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 20,
  min_rows_to_fsync_after_merge = 1, min_age_to_force_merge_seconds = 3600, min_age_to_force_merge_on_partition_only = 1`;

/** `rowKey` is a hash of whatever tells a row from the others of its hour. */
const totals = (table: string, columns: string, order = "hour, rowKey"): string => `
  CREATE TABLE IF NOT EXISTS ${table} (
    hour DateTime('UTC'),
    rowKey UInt64,
    generation UInt64,
    firstReceivedAt DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    calls UInt32,
    service LowCardinality(String),
    environment LowCardinality(String),
    ${columns}
  )
  ENGINE = ReplacingMergeTree(generation) PARTITION BY toYYYYMM(hour) ORDER BY (${order}) ${SETTINGS}`;

const NAMES = "Map(LowCardinality(String), String)";
const RELEASE = "model LowCardinality(String), harnessVersion LowCardinality(String)";
const SESSION = "session String CODEC(ZSTD(1)), user String CODEC(ZSTD(1))";
const TIME = "DateTime64(3, 'UTC')";
const ofType = (type: string, columns: string): string =>
  columns
    .split(/\s+/)
    .map((column) => `${column} ${type}`)
    .join(", ");

/** The tables start empty. A job fills them, and until it has counted an hour, that hour is read from the raw rows. */
export const hourlyTotals: readonly string[] = [
  totals(
    "label_hours",
    `${RELEASE}, ${ofType("LowCardinality(String)", "labelSet tool errorClass groupId fingerprint title")},
    hiddenCalls UInt32, latency Map(UInt8, UInt32), failedSessions Array(UInt64), firstAt ${TIME}, lastAt ${TIME}`,
    "toDate(hour), labelSet, hour, rowKey",
  ),
  totals(
    "failure_hours",
    `${RELEASE}, labels ${NAMES}, experiments ${NAMES}, time ${TIME}, backfill Bool,
    ${ofType("LowCardinality(String)", "tool errorClass declaredClass rule groupId fingerprint title")},
    ${ofType("String CODEC(ZSTD(1))", "sessionId id program argumentShape errorMessage errorType errorCode errorStack")}`,
  ),
  totals(
    "session_hours",
    `model LowCardinality(String), ${SESSION}, experiments ${NAMES}, ${ofType(TIME, "firstAt lastAt lastLiveAt")},
    ${ofType("UInt32", "failures bugs hiddenCalls sized emptyResults timed")}, waitMs Float64,
    sliceKeys Array(LowCardinality(String)), sliceCounts Array(UInt64) CODEC(ZSTD(1))`,
  ),
  totals(
    "model_call_hours",
    `${RELEASE}, labels ${NAMES}, experiments ${NAMES}, ${SESSION}, isSubagent Bool,
    price LowCardinality(String), ${ofType(TIME, "firstAt lastAt lastLiveAt")},
    ${ofType("UInt32", "withUsage withPartialUsage withCacheCount withExcessCache timed")},
    ${ofType("UInt64", "countedInput countedCached uncachedSum cachedSum writtenSum outputSum reasoningSum")},
    ${ofType("Float64", "waitMs usd unmeasuredUsd uncachedUsd cachedUsd writtenUsd outputUsd")}`,
  ),
  totals(
    "check_hours",
    `${RELEASE}, labels ${NAMES}, session UInt64, hasInput Bool, ${ofType(TIME, "firstAt firstJudgedAt faultAt")},
    ${ofType("String", "faultSession faultId faultPreviousId")}, faultApi LowCardinality(String), faultRefused Bool,
    cacheCause LowCardinality(String), isLost Bool,
    lossKinds Array(LowCardinality(String)), lossStepIds Array(String), lossSteps Array(UInt32),
    ${ofType("UInt32", "expectedHits coldMisses withReasoning preserved cannotTell omitting")},
    ${ofType("UInt64", "inputSum cachedSum lostSum")}, lostUsdSum Nullable(Float64)`,
  ),
];
