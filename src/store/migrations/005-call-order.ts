/** Until now the source was not recorded, but its marks tell: an importer's id, or the lower certainty of a span. */
const FROM_TRANSCRIPT_OR_OTLP = "startsWith(id, 'transcript:') OR certainty < 200";

/** What a session's timeline needs: when each call began, the order of calls with one time, and its subagents. */
export const callOrder: readonly string[] = [
  `ALTER TABLE tool_calls
    ADD COLUMN IF NOT EXISTS timeIsEnd Bool DEFAULT ${FROM_TRANSCRIPT_OR_OTLP},
    ADD COLUMN IF NOT EXISTS arrivalIndex UInt32 DEFAULT 0 CODEC(Delta, ZSTD(1)),
    ADD INDEX IF NOT EXISTS byParent parentSessionId TYPE bloom_filter(0.005) GRANULARITY 1`,
  "ALTER TABLE model_calls ADD INDEX IF NOT EXISTS byParent parentSessionId TYPE bloom_filter(0.005) GRANULARITY 1",
];
