import { LATENCY_BLOCK_MS } from "../detect/detector.ts";
import { NAMED_SESSIONS, SIZE_BUCKETS_PER_DOUBLING } from "../detect/result-sizes.ts";
import type { TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { rawCondition } from "./filter.ts";

/** The size of a failure's message says nothing of the tool's results. */
export const HAS_RESULT_SQL = "errorClass = '' AND resultSize IS NOT NULL";

/** For each of some whole blocks, the sessions by the median size of their results. */
export function readResultSizes(db: Database, blocks: TimeRange, sessionSql: string): Promise<string> {
  const { sql, params } = rawCondition(blocks);
  return db.json(
    `SELECT service, environment, tool, block, groupArray((bucket, sessions, named))
    FROM (
      SELECT service, environment, tool, block,
        if(size = 0, 0, 1 + toUInt8(floor(${SIZE_BUCKETS_PER_DOUBLING} * log2(greatest(size, 1)) + 1e-9))) AS bucket,
        count() AS sessions, groupArraySorted(${NAMED_SESSIONS})(session) AS named
      FROM (
        SELECT service, environment, tool, bitShiftRight(cityHash64(${sessionSql}), 34) AS session,
          intDiv(toUnixTimestamp64Milli(time), ${LATENCY_BLOCK_MS}) * ${LATENCY_BLOCK_MS} AS block,
          medianExact(assumeNotNull(resultSize)) AS size
        FROM tool_calls FINAL
        WHERE ${sql} AND ${HAS_RESULT_SQL}
        GROUP BY service, environment, tool, session, block
      )
      GROUP BY service, environment, tool, block, bucket
    )
    GROUP BY service, environment, tool, block ORDER BY tool`,
    params,
  );
}
