import type { Classification } from "../classify/classify.ts";
import { OVERFLOW_FINGERPRINT } from "../classify/fingerprint.ts";
import type { KnownGroup } from "../classify/group-directory.ts";
import type { Failure } from "../classify/read-error.ts";
import type { Scope } from "../events/common.ts";
import { inBatches } from "../shared/batches.ts";
import { ALL_TIME, MINUTE_MS } from "../shared/time.ts";
import { DATABASE_NOW, type Database, onlyRow } from "./database.ts";
import { type Filter, rawCondition, rollupRows } from "./filter.ts";
import { KEY, SUMMED_TOTALS, TOTAL_COLUMNS } from "./rollups.ts";
import type { Store } from "./store.ts";

/** A ClickHouse server refuses much longer lists as a parameter. */
const ITEMS_PER_QUERY = 1000;

const FAILURE_FIELDS = `tool, errorMessage AS message, errorType AS type, errorCode AS code, errorStack AS stack,
  declaredClass, groupId`;

/** The groups that got a failure in the last `days` days on which anything arrived. */
export function listRecentGroups(db: Database, days: number): Promise<KnownGroup[]> {
  return db.rows(
    `SELECT groupId AS id, any(service) AS service, any(environment) AS environment, any(tool) AS tool,
      argMax(errorClass, lastAt) AS errorClass
    FROM tool_hours FINAL
    WHERE groupId != '' AND calls > 0 AND fingerprint != {overflow:String}
      AND receivedDay > (SELECT max(receivedDay) FROM tool_hours) - {days:UInt32}
    GROUP BY groupId`,
    { days, overflow: OVERFLOW_FINGERPRINT },
  );
}

export interface GroupSample extends Failure, Scope {
  groupId: string;
  title: string;
  program: string;
  declaredClass: string;
  /** How many stored failures it stands for. */
  calls: number;
}

/** Bounds the work on a group whose text never repeats. */
const MAX_SAMPLES_PER_GROUP = 500;
/** What can tell one cause from another within a group: not its numbers, nor the middle of a long message. */
const WORDING_KEY = `concat(groupId, toString(cityHash64(
  replaceRegexpAll(concat(left(errorMessage, 300), right(errorMessage, 300)), '[0-9]+', ''), errorType, errorCode, program
)))`;

/** One stored failure for each wording in each group: those of a group that were seen last. */
export async function* listGroupSamples(db: Database): AsyncGenerator<GroupSample> {
  const wordings = await db.tuples<[key: string, lastAt: number, calls: number]>(
    `SELECT ${WORDING_KEY} AS key, toUnixTimestamp64Milli(max(time)) AS lastAt, count() FROM tool_calls
    WHERE groupId != '' AND fingerprint != {overflow:String}
    GROUP BY groupId, key ORDER BY lastAt DESC
    LIMIT {limit:UInt32} BY groupId`,
    { overflow: OVERFLOW_FINGERPRINT, limit: MAX_SAMPLES_PER_GROUP },
  );
  for (const batch of inBatches(wordings, ITEMS_PER_QUERY)) {
    const calls = new Map(batch.map(([key, , count]) => [key, count]));
    const times = batch.map(([, lastAt]) => lastAt);
    const where = rawCondition({ from: Math.min(...times), to: Math.max(...times) + 1 });
    const samples = await db.rows<Omit<GroupSample, "calls"> & { key: string }>(
      `SELECT ${WORDING_KEY} AS key, ${FAILURE_FIELDS}, service, environment, program, title FROM tool_calls
      WHERE ${where.sql} AND groupId != '' AND toUnixTimestamp64Milli(time) IN {times:Array(Int64)}
        AND key IN {keys:Array(String)}
      LIMIT 1 BY key`,
      { ...where.params, keys: [...calls.keys()], times },
    );
    for (const { key, ...sample } of samples) yield { ...sample, calls: calls.get(key) ?? 1 };
  }
}

/** A range of time with few enough failures to be read at once, or else in that many `shards`. */
export interface FailureRange extends Filter {
  shards: number;
}

/** The first minutes of the range that hold about `size` failures. */
export async function nextFailureRange(db: Database, filter: Filter, size: number): Promise<FailureRange | undefined> {
  const source = rollupRows(filter, MINUTE_MS);
  const minutes = await db.tuples<[start: number, failures: number]>(
    `SELECT toUnixTimestamp(time) * 1000 AS start, sum(calls) FROM ${source.sql}
    WHERE groupId != '' GROUP BY start ORDER BY start LIMIT {size:UInt32}`,
    { ...source.params, size },
  );
  let [failures, to] = [0, 0];
  for (const [start, count] of minutes) {
    if (failures > 0 && failures + count > size) break;
    [failures, to] = [failures + count, start + MINUTE_MS];
  }
  return failures === 0 ? undefined : { ...filter, to, shards: Math.ceil(failures / size) };
}

/** Failures that are alike in all that decides their class, and in the class that they have. */
export interface FailureText extends Failure, Classification {
  digest: string;
  declaredClass: string;
  groupId: string;
  calls: number;
}

const DIGEST = "cityHash64(groupId, errorMessage, errorType, errorCode, errorStack, declaredClass, errorClass, rule)";

export function listFailureTexts(db: Database, range: FailureRange, shard: number): Promise<FailureText[]> {
  const where = rawCondition(range);
  return db.rows(
    `SELECT toString(${DIGEST}) AS digest, ${FAILURE_FIELDS}, errorClass, rule, count() AS calls
    FROM tool_calls FINAL
    WHERE ${where.sql} AND groupId != '' AND ${DIGEST} % {shards:UInt32} = {shard:UInt32}
    GROUP BY ALL`,
    { ...where.params, shards: range.shards, shard },
  );
}

/** Writes corrected copies of the matching failures, which the rollups then find as they find any new row. */
async function correct(
  db: Database,
  filter: Filter,
  classification: Classification,
  digests?: readonly string[],
): Promise<void> {
  const where = rawCondition(filter);
  await db.command(
    `INSERT INTO tool_calls
    SELECT * REPLACE ({newClass:String} AS errorClass, {newRule:String} AS rule, now64(3) AS writtenAt, version + 1 AS version)
    FROM (
      SELECT * FROM tool_calls FINAL
      WHERE ${where.sql} AND groupId != '' AND (errorClass != {newClass:String} OR rule != {newRule:String})
        ${digests ? `AND toString(${DIGEST}) IN {digests:Array(String)}` : ""}
    )`,
    { ...where.params, newClass: classification.errorClass, newRule: classification.rule, digests: digests ?? [] },
  );
}

export function correctGroup(db: Database, groupId: string, classification: Classification): Promise<void> {
  return correct(db, { ...ALL_TIME, groupId }, classification);
}

export async function correctTexts(
  db: Database,
  filter: Filter,
  classification: Classification,
  digests: readonly string[],
): Promise<void> {
  for (const batch of inBatches(digests, ITEMS_PER_QUERY)) await correct(db, filter, classification, batch);
}

export interface GroupClasses {
  groupId: string;
  /** The classes of the totals whose calls have expired. */
  sealed: string[];
  /** The classes of the calls that are still stored. */
  stored: string[];
}

/** The groups that have totals whose calls have expired. */
export async function listSealedGroups({ db, rollups }: Store, filter: Filter): Promise<GroupClasses[]> {
  const source = rollupRows(filter);
  return db.rows(
    `WITH receivedDay < toDate(fromUnixTimestamp64Milli({sealedBefore:Int64})) AS isSealed
    SELECT groupId, groupUniqArrayIf(errorClass, isSealed) AS sealed, groupUniqArrayIf(errorClass, NOT isSealed) AS stored
    FROM ${source.sql} WHERE groupId != '' GROUP BY groupId HAVING notEmpty(sealed)`,
    { ...source.params, sealedBefore: await rollups.sealedBefore() },
  );
}

/**
 * Gives these groups' sealed totals one class. They cannot be counted again, so they are added up under the new
 * class and zeroed under the old ones, in one insert. Hours go last: a run that is cut short is then found again.
 */
export async function moveSealedTotals(store: Store, groupIds: readonly string[], errorClass: string): Promise<void> {
  const sealedBefore = await store.rollups.sealedBefore();
  const { now } = await onlyRow<{ now: number }>(store.db, DATABASE_NOW);
  for (const ids of inBatches(groupIds, ITEMS_PER_QUERY)) {
    for (const table of ["tool_minutes", "tool_hours"]) {
      const sealed = `(
        SELECT * FROM ${table} FINAL
        WHERE groupId IN {ids:Array(String)} AND calls > 0
          AND receivedDay < toDate(fromUnixTimestamp64Milli({sealedBefore:Int64}))
      )`;
      await store.db.command(
        `INSERT INTO ${table} (time, ${KEY}, ${TOTAL_COLUMNS}, generation)
        SELECT time, ${KEY}, ${SUMMED_TOTALS}, {now:UInt64} * 2 + 1
        FROM (SELECT * REPLACE ({errorClass:String} AS errorClass) FROM ${sealed})
        GROUP BY time, ${KEY}
        UNION ALL
        SELECT time, ${KEY}, 0, 0, map(), [], firstAt, lastAt, '', '', 0, {now:UInt64} * 2 FROM ${sealed}`,
        { ids, errorClass, sealedBefore, now },
      );
    }
  }
}
