import type { Symptom } from "../model/repair-exposure.ts";
import type { Condition, ShapeCondition, Slice } from "../model/repair-slice.ts";
import { groupBy } from "../shared/group-by.ts";
import { SECOND_MS, type TimeRange } from "../shared/time.ts";
import type { Database, Params } from "./database.ts";
import { rawCondition, type Sql } from "./filter.ts";
import { failureRows } from "./hourly/failure-hours.ts";
import { callsOf, failuresOf, isHit, type Target } from "./repair-evidence.ts";

/** A subquery with a problem's single calls in a range. `toolCallRows` shows its columns. */
export type CallRows = (range: TimeRange) => Sql;

/** Takes in `[]`, `{}`, `null` and `None`. */
const MAX_EMPTY_RESULT_SIZE = 4;

/** The arguments of different tools cannot be compared. */
const shapeOf = ({ tool }: Target): string =>
  tool === null ? "'' AS shape, '' AS command" : "argumentShape AS shape, program AS command";

/** The target's failures in one range, with the columns that `sampleCalls` reads. No success is read to find them. */
export async function failedCallRows(db: Database, target: Target, range: TimeRange): Promise<CallRows> {
  const traits = ["time", "id", "tool", "model", "harnessVersion", "labels", "experiments"];
  const { sql, params } = await failureRows(db, failuresOf(target, range), [
    ...traits,
    "sessionId",
    "argumentShape",
    "program",
  ]);
  return () => ({
    sql: `(SELECT ${traits}, sessionId AS session, ${shapeOf(target)}, true AS isHit FROM ${sql})`,
    params,
  });
}

export function toolCallRows(target: Target): CallRows {
  const [hit, shape] = [isHit(target), shapeOf(target)];
  return (range) => {
    const where = rawCondition(callsOf(target, range));
    return {
      sql: `(
        SELECT time, id, sessionId AS session, tool, model, harnessVersion, labels, experiments, ${shape},
          ${hit.sql} AS isHit, errorClass = '' AS isSuccess, resultSize IS NOT NULL AS hasResultSize, groupId, errorClass,
          multiIf(
            isHit, '',
            isSuccess, if(ifNull(resultSize <= ${MAX_EMPTY_RESULT_SIZE}, 0), 'empty', ''),
            hidden, 'hidden',
            groupId = {hitGroup:String}, 'reclassed',
            errorClass = 'Unknown', 'unknown',
            'expected'
          ) AS symptom
        FROM tool_calls FINAL WHERE ${where.sql}
      )`,
      params: { ...where.params, ...hit.params },
    };
  };
}

/** Gives the placeholder of a new parameter with this value. */
type Bind = (value: string) => string;

/** The same tests as `shapeConditions` makes in repair/brief/conditions.ts. */
function shapeSql({ path, test, type = "", size = 0 }: ShapeCondition, bind: Bind): string {
  const steps = path.map((key) => (key === null ? "1" : bind(key)));
  const upTo = (depth: number): string => ["shape", ...steps.slice(0, depth)].join(", ");
  // A position would also pick a member of an object.
  const arrays = path.flatMap((key, depth) => (key === null ? `JSONType(${upTo(depth)}) = 'Array'` : []));
  const part = `if(${["1", ...arrays].join(" AND ")}, JSONExtractRaw(${upTo(path.length)}), '')`;
  const typeSql = `multiIf(startsWith(${part}, '['), 'array', startsWith(${part}, '{'), 'object', extract(${part}, '[a-z]+'))`;
  const sizeSql = `if(
    startsWith(${part}, '['),
    1 + toInt64OrZero(extract(JSONExtractString(${part}, 2), '[0-9]+')),
    toInt64OrNull(extract(${part}, '^"[a-z]+[(]([0-9]+)'))
  )`;
  return {
    given: `${part} != ''`,
    absent: `shape != '' AND ${part} = ''`,
    empty: `ifNull(${sizeSql} = 0, 0)`,
    type: `${typeSql} = ${bind(type)}`,
    minSize: `${typeSql} = ${bind(type)} AND ifNull(${sizeSql} >= ${size}, 0)`,
  }[test];
}

function conditionSql(condition: Condition, bind: Bind): string {
  if (condition.field === "arguments") return shapeSql(condition, bind);
  const { field, anyOf } = condition;
  const tests = anyOf.map(({ dimension, value }) =>
    // An alert's suspect does not say which of the two it is.
    field === "labels" || field === "experiments"
      ? `labels[${bind(dimension)}] = ${bind(value)} OR experiments[${bind(dimension)}] = ${bind(value)}`
      : `${field === "program" ? "command" : field} = ${bind(value)}`,
  );
  return tests.join(" OR ");
}

function sliceSql(slice: Slice): Sql {
  const params: Params = {};
  const bind: Bind = (value) => {
    const name = `slice${Object.keys(params).length}`;
    params[name] = value;
    return `{${name}:String}`;
  };
  return { sql: ["1", ...slice.map((condition) => `(${conditionSql(condition, bind)})`)].join(" AND "), params };
}

/** The calls that did not show the fault, and failed in one other way. */
export interface OtherFailures {
  symptom: Symptom;
  /** Both are empty for an empty result. */
  groupId: string;
  errorClass: string;
  calls: number;
  sessions: number;
}

/** The traffic of one harness version on one model, inside the slice or outside it. */
export interface SliceCell {
  version: string;
  model: string;
  inSlice: boolean;
  calls: number;
  failures: number;
  /** Those that were hit. */
  sessions: number;
  allSessions: number;
  /** Calls that succeeded and gave their result's size. */
  sizedResults: number;
  others: OtherFailures[];
}

export async function countBySlice(db: Database, rows: CallRows, slice: Slice, range: TimeRange): Promise<SliceCell[]> {
  if (range.from >= range.to) return [];
  const [source, where] = [rows(range), sliceSql(slice)];
  type Row = Omit<SliceCell, "others" | "version"> & { release: string; way: [Symptom | "", string, string] };
  // Each call is counted in its cell's total, and once more under its symptom if it has one.
  const counted = await db.rows<Row>(
    `SELECT harnessVersion AS release, model, toBool(${where.sql}) AS inSlice, way,
      count() AS calls, countIf(isHit) AS failures, uniqExactIf(cityHash64(session), isHit) AS sessions,
      uniqExact(cityHash64(session)) AS allSessions, countIf(isSuccess AND hasResultSize) AS sizedResults
    FROM ${source.sql}
    ARRAY JOIN if(symptom = '', [['', '', '']], [['', '', ''], [symptom, groupId, toString(errorClass)]]) AS way
    GROUP BY release, model, inSlice, way ORDER BY release, model, inSlice, way`,
    { ...source.params, ...where.params },
  );
  return groupBy(counted, (row) => JSON.stringify([row.release, row.model, row.inSlice])).map(
    ([{ release, way: _, ...total }, ...ways]) => ({
      ...total,
      version: release,
      others: ways.flatMap(({ way: [symptom, groupId, errorClass], calls, allSessions }) =>
        symptom ? { symptom, groupId, errorClass, calls, sessions: allSessions } : [],
      ),
    }),
  );
}

export interface CallTraits {
  tool: string;
  model: string;
  harnessVersion: string | null;
  program: string | null;
  labels: Record<string, string>;
  experiments: Record<string, string>;
  argumentShape: unknown;
}

export interface Draw {
  of: "failures" | "successes";
  range: TimeRange;
  /** Only these, when given. */
  minutes?: readonly number[];
  versions?: readonly string[];
}

const SAMPLE_SIZE = 300;

/** An even draw of calls, one from a session, and the same on every run. */
export async function sampleCalls(
  db: Database,
  rows: CallRows,
  { of, range, minutes, versions }: Draw,
): Promise<(CallTraits & { at: number })[]> {
  const source = rows(range);
  const conditions = [
    of === "failures" ? "isHit" : "isSuccess",
    minutes && "toStartOfMinute(time) IN {minutes:Array(DateTime('UTC'))}",
    versions && "harnessVersion IN {versions:Array(String)}",
  ];
  const drawn = await db.rows<CallTraits & { at: number; argumentShape: string }>(
    `SELECT toUnixTimestamp64Milli(time) AS at, tool, model, harnessVersion, command AS program, labels, experiments,
      shape AS argumentShape
    FROM ${source.sql} WHERE ${conditions.filter(Boolean).join(" AND ")}
    ORDER BY cityHash64(session), cityHash64(id) LIMIT 1 BY session LIMIT ${SAMPLE_SIZE}`,
    { ...source.params, minutes: (minutes ?? []).map((minute) => minute / SECOND_MS), versions: versions ?? [] },
  );
  return drawn.map((row) => ({ ...row, argumentShape: row.argumentShape ? JSON.parse(row.argumentShape) : null }));
}
