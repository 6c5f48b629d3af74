import type { Scope } from "../../events/common.ts";
import {
  METRIC_NAMES,
  type MetricName,
  type ObservedArm,
  SIGNAL_NAMES,
  type SignalName,
} from "../../model/experiment.ts";
import { OTHER } from "../../model/intake-warning.ts";
import type { Moments } from "../../shared/estimate.ts";
import { type Group, groupBy } from "../../shared/group-by.ts";
import type { Database } from "../database.ts";
import { rawCondition, type Sql } from "../filter.ts";
import { MODEL_CALL_HOURS } from "../hourly/model-call-hours.ts";
import { totalsRows } from "../hourly/read.ts";
import { SESSION_HOURS, SESSION_MEASURES } from "../hourly/session-hours.ts";
import type { Prices } from "../hourly/totals.ts";
import { CHECKS_SQL } from "./code-changes.ts";
import { type ArmSlices, readSlices } from "./experiment-slices.ts";
import {
  ARM_KEY_SQL,
  ASSIGNMENTS_SQL,
  type ExperimentFilter,
  isAsked,
  LARGEST_ARMS_SQL,
  singleEventsSql,
  UNIT_SQL,
  VARIANT_SQL,
  VARIANTS_PER_EXPERIMENT,
} from "./experiment-units.ts";

/** With "metrics", which is cheaper, an arm comes with no data for its signals, coverage, slices and groups. */
export type Depth = "metrics" | "everything";

export interface StoredArm extends ObservedArm {
  unpricedSessions: number;
  firstAt: number;
  lastAt: number;
  /** Its latest event is imported history. */
  isBackfill: boolean;
}

export interface StoredExperiment extends Scope {
  name: string;
  arms: StoredArm[];
  hasMoreVariants: boolean;
  mixedUnits: number;
  firstAt: number;
  lastAt: number;
}

const TOTALS = [
  ...["toolCalls", "failures", "bugs", "timed", "waitMs", "metered", "tokens", "inputs", "cacheHits"],
  ...["priced", "unpriced", "dollars", "linesChecked", "linesKept", "scored", "scores"],
  ...["hiddenCalls", "sized", "emptyResults"],
] as const;
type Totals = Partial<Record<(typeof TOTALS)[number], string>>;

type Ratio = readonly [y: string, x: string];

/** For each metric, what one session adds to its numerator and its denominator. */
const RATIOS: Record<MetricName, Ratio> = {
  tool_error_rate: ["failures", "toolCalls"],
  unknown_error_rate: ["bugs", "toolCalls"],
  keep_rate: ["linesKept", "linesChecked"],
  satisfaction: ["scores", "scored"],
  cost: ["if(unpriced = 0, dollars, 0)", "priced > 0 AND unpriced = 0"],
  tokens: ["tokens", "metered > 0"],
  latency: ["waitMs", "timed > 0"],
  tool_calls: ["toolCalls", "1"],
  cache_hit_rate: ["cacheHits", "inputs"],
};

/** In place of a denominator that each session adds to, one that is 1 for the whole unit. */
const PER_UNIT = "unit";

/** The same for each signal. */
const SIGNALS: Record<SignalName, Ratio> = {
  sessions_per_unit: ["1", PER_UNIT],
  successful_calls: ["toolCalls - failures", "1"],
  expected_error_rate: ["failures - bugs", "toolCalls"],
  hidden_failure_rate: ["hiddenCalls", "toolCalls"],
  empty_result_rate: ["emptyResults", "sized"],
};

/** The ratios that are read, in the order that `toArm` takes them. */
function unitRatios(depth: Depth): Ratio[] {
  const metrics = METRIC_NAMES.map((name) => RATIOS[name]);
  if (depth === "metrics") return metrics;
  const coverage = METRIC_NAMES.map((name): Ratio => [`(${RATIOS[name][1]}) > 0`, "1"]);
  return [...metrics, ...coverage, ...SIGNAL_NAMES.map((name) => SIGNALS[name])];
}

/**
 * An aggregate over a unit's sessions, and the columns that turn its `sums` into the numerators `ys` and the
 * denominators `xs`. An aggregate takes longer to plan than to run, so the ratios travel as arrays.
 */
function unitSumsSql(ratios: readonly Ratio[]): { sums: string; sides: string } {
  const terms = [...new Set(ratios.flat())].filter((term) => term !== PER_UNIT);
  const side = (index: 0 | 1): string =>
    `[${ratios.map((ratio) => (ratio[index] === PER_UNIT ? "1" : `sums[${terms.indexOf(ratio[index]) + 1}]`))}]`;
  return {
    sums: `sumForEach([${terms.map((term) => `toFloat64(${term})`)}]) AS sums`,
    sides: `${side(0)} AS ys, ${side(1)} AS xs`,
  };
}

const MOMENT_TERMS = { units: "1.0", x: "x", y: "y", xx: "x * x", yy: "y * y", xy: "x * y" };

/** An aggregate over units that gives each of the `Moments`, for all ratios. */
const ARM_MOMENTS_SQL = `map(${Object.entries(MOMENT_TERMS).map(
  ([name, term]) => `'${name}', sumForEach(arrayMap((y, x) -> (x > 0) * ${term}, ys, xs))`,
)})`;

const SESSION_COLUMNS = ["service", "environment", "session", "experiments", ...Object.keys(SESSION_MEASURES)];

/** One source's share of each session, from rows that have SESSION_COLUMNS. */
const part = (source: string, totals: Totals): string => `
  SELECT ${SESSION_COLUMNS.join(", ")},
    ${TOTALS.map((total) => `${totals[total] ?? 0} AS ${total}Part`).join(", ")}
  FROM ${source}`;

async function sessionParts(db: Database, filter: ExperimentFilter, prices: Prices): Promise<Sql> {
  const waits = { timed: "timed", waitMs: "waitMs" };
  const ofTools = {
    ...waits,
    failures: "failures",
    bugs: "bugs",
    hiddenCalls: "hiddenCalls",
    sized: "sized",
    emptyResults: "emptyResults",
  };
  const toolCalls = await totalsRows(db, SESSION_HOURS, filter, {
    columns: [...SESSION_COLUMNS, ...Object.values(ofTools)],
    isAnswerable: !filter.label,
  });
  const tokens = ["uncachedSum", "cachedSum", "writtenSum", "outputSum"];
  const modelCalls = await totalsRows(db, MODEL_CALL_HOURS, filter, {
    columns: [
      ...[...SESSION_COLUMNS, ...Object.values(waits), ...tokens],
      ...["withUsage", "countedInput", "countedCached", "price", "usd"],
    ],
    prices,
  });
  const others = rawCondition(filter);
  const parts = [
    part(toolCalls.sql, { toolCalls: "calls", ...ofTools }),
    part(modelCalls.sql, {
      metered: "withUsage",
      tokens: tokens.join(" + "),
      inputs: "countedInput",
      cacheHits: "countedCached",
      priced: "if(price = 'none', 0, calls)",
      unpriced: "if(price = 'none', withUsage, 0)",
      dollars: "usd",
      ...waits,
    }),
    part(singleEventsSql(`type = 'user_message' AND ${others.sql}`), {
      scored: "JSONHas(body, 'score')",
      scores: "JSONExtractFloat(body, 'score')",
    }),
    part(
      `${singleEventsSql(`type = 'code_change' AND ${others.sql}`)} AS changes
      LEFT JOIN (
        SELECT * FROM ${CHECKS_SQL}
        WHERE afterSeconds = {keptAfterSeconds:UInt32} AND checkedAt < fromUnixTimestamp64Milli({to:Int64})
      ) AS checks
        ON changes.sessionId = checks.changeSession AND changes.id = checks.changeId`,
      { linesChecked: "checkedLines", linesKept: "keptLines" },
    ),
  ];
  return { sql: parts.join(" UNION ALL "), params: { ...toolCalls.params, ...modelCalls.params, ...others.params } };
}

const sessionsSql = (parts: string): string => `
  SELECT service, environment, cityHash64(session) AS key, ${UNIT_SQL} AS unit, ${ASSIGNMENTS_SQL} AS assignments,
    min(firstAt) AS sessionFirst, max(lastAt) AS sessionLast, max(lastLiveAt) AS sessionLastLive,
    ${TOTALS.map((total) => `sum(${total}Part) AS ${total}`).join(", ")}
  FROM (${parts})
  GROUP BY service, environment, key`;

type ArmRow = Scope &
  Omit<StoredArm, "metrics" | "coverage" | "signals" | "slices" | "groups"> & {
    name: string;
    moments: Record<keyof Moments, number[]>;
    armKey: number;
  };

/** The sums that each variant's intervals are made from, with the user, or else the session, as the unit. */
export async function readExperiments(
  db: Database,
  filter: ExperimentFilter,
  prices: Prices,
  keptAfterSeconds: number,
  depth: Depth,
): Promise<StoredExperiment[]> {
  const parts = await sessionParts(db, filter, prices);
  const asked = isAsked(filter, "assignment.1");
  const { sums, sides } = unitSumsSql(unitRatios(depth));
  const arms = db.rows<ArmRow>(
    `SELECT service, environment, name, variant, count() AS units,
      sum(unitSessions) AS sessions, sum(unitUnpriced) AS unpricedSessions,
      toUnixTimestamp64Milli(min(unitFirst)) AS firstAt, toUnixTimestamp64Milli(max(unitLast)) AS lastAt,
      toBool(max(unitLastLive) < max(unitLast)) AS isBackfill,
      ${ARM_KEY_SQL} AS armKey,
      ${ARM_MOMENTS_SQL} AS moments
    FROM (SELECT *, ${sides} FROM (
      SELECT service, environment, assignment.1 AS name,
        ${VARIANT_SQL} AS variant,
        count() AS unitSessions, countIf(unpriced > 0) AS unitUnpriced,
        min(sessionFirst) AS unitFirst, max(sessionLast) AS unitLast, max(sessionLastLive) AS unitLastLive,
        ${sums}
      FROM (${sessionsSql(parts.sql)})
      ARRAY JOIN assignments AS assignment
      WHERE assignment.2 != '' AND ${asked.sql}
      GROUP BY service, environment, name, unit
    ))
    GROUP BY service, environment, name, variant
    ${LARGEST_ARMS_SQL}`,
    { ...parts.params, ...asked.params, keptAfterSeconds },
  );
  const [rows, slices] = await Promise.all([arms, depth === "everything" ? readSlices(db, filter) : new Map()]);
  return groupBy(rows, ({ service, environment, name }) => [service, environment, name])
    .map((group) => toExperiment(group, slices))
    .sort((a, b) => b.lastAt - a.lastAt || a.name.localeCompare(b.name, "en"));
}

function toArm({ moments, armKey, ...arm }: ArmRow, slices: ReadonlyMap<number, ArmSlices>): StoredArm {
  const momentsAt = (index: number): Moments => {
    const at = (moment: keyof Moments): number => moments[moment][index] ?? 0;
    return { units: at("units"), x: at("x"), y: at("y"), xx: at("xx"), yy: at("yy"), xy: at("xy") };
  };
  const named = <Name extends string>(names: readonly Name[], start: number): Record<Name, Moments> =>
    Object.fromEntries(names.map((name, index) => [name, momentsAt(start + index)])) as Record<Name, Moments>;
  return {
    ...arm,
    metrics: named(METRIC_NAMES, 0),
    coverage: named(METRIC_NAMES, METRIC_NAMES.length),
    signals: named(SIGNAL_NAMES, 2 * METRIC_NAMES.length),
    ...(slices.get(armKey) ?? { slices: [], groups: [] }),
  };
}

function toExperiment(rows: Group<ArmRow>, slices: ReadonlyMap<number, ArmSlices>): StoredExperiment {
  const [{ service, environment, name }] = rows;
  // The variants past the limit on names share one, and a verdict on that would be a verdict on none of them.
  const arms = rows.filter(({ variant }) => variant !== "" && variant !== OTHER);
  return {
    service,
    environment,
    name,
    arms: arms.slice(0, VARIANTS_PER_EXPERIMENT).map((arm) => toArm(arm, slices)),
    hasMoreVariants: arms.length > VARIANTS_PER_EXPERIMENT || rows.some(({ variant }) => variant === OTHER),
    mixedUnits: rows.find(({ variant }) => variant === "")?.units ?? 0,
    firstAt: Math.min(...rows.map(({ firstAt }) => firstAt)),
    lastAt: Math.max(...rows.map(({ lastAt }) => lastAt)),
  };
}
