import type { Scope } from "../../events/common.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import {
  METRIC_NAMES,
  type MetricName,
  type ObservedArm,
  SIGNAL_NAMES,
  type SignalName,
} from "../../model/experiment.ts";
import { type Moments, NO_MOMENTS } from "../../shared/estimate.ts";
import { type Group, groupBy } from "../../shared/group-by.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { CHECKS_SQL } from "./code-changes.ts";
import {
  armSlicesSql,
  mergedSlicesSql,
  NO_SLICES_SQL,
  readGroupTitles,
  SLICES_SQL,
  type SliceSums,
  toSlices,
} from "./experiment-slices.ts";
import { pricedCalls, type RateCard } from "./priced-calls.ts";
import { type InsightFilter, momentsSql } from "./scope.ts";

export const VARIANTS_PER_EXPERIMENT = 20;

export interface ExperimentFilter extends Omit<InsightFilter, "model"> {
  /** Every experiment when absent. */
  names?: readonly string[] | undefined;
}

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
const perSession = ([y, x]: Ratio): Ratio => [`sum(${y})`, `sum(${x})`];

/** For each signal, a unit's numerator and denominator. */
const SIGNALS: Record<SignalName, Ratio> = {
  sessions_per_unit: ["count()", "1"],
  successful_calls: perSession(["toolCalls - failures", "1"]),
  expected_error_rate: perSession(["failures - bugs", "toolCalls"]),
  hidden_failure_rate: perSession(["hiddenCalls", "toolCalls"]),
  empty_result_rate: perSession(["emptyResults", "sized"]),
};

/** The ratios that are read, in the order that `toArm` takes them. */
function unitRatios(depth: Depth): Ratio[] {
  const metrics = METRIC_NAMES.map((name) => perSession(RATIOS[name]));
  if (depth === "metrics") return metrics;
  const coverage = METRIC_NAMES.map((name) => perSession([`(${RATIOS[name][1]}) > 0`, "1"]));
  return [...metrics, ...coverage, ...SIGNAL_NAMES.map((name) => SIGNALS[name])];
}

const TIMING = { timed: "durationMs IS NOT NULL", waitMs: "ifNull(durationMs, 0)" };

/** One source's share of each session. Grouping by the whole map first is far cheaper than unpacking it per event. */
const part = (source: string, totals: Totals, slices = NO_SLICES_SQL): string => `
  SELECT service, environment, ${ROOT_SESSION_SQL} AS session, experiments,
    max(userHash) AS user, min(time) AS first, max(time) AS last, maxIf(time, NOT backfill) AS lastLive,
    ${slices} AS slicesPart,
    ${TOTALS.map((total) => `toFloat64(${totals[total] ? `sum(${totals[total]})` : 0}) AS ${total}Part`).join(", ")}
  FROM ${source}
  GROUP BY service, environment, session, experiments`;

/** A variant on any event of a session holds for all of it, so that a message or a check need not repeat it. */
function sessionsSql(condition: string, modelCalls: string, depth: Depth): string {
  const parts = [
    part(
      `tool_calls FINAL WHERE ${condition}`,
      {
        toolCalls: "1",
        failures: "errorClass != ''",
        bugs: `errorClass = '${UNKNOWN}'`,
        hiddenCalls: "hidden",
        sized: "resultSize IS NOT NULL AND errorClass = ''",
        emptyResults: "ifNull(resultSize = 0, 0) AND errorClass = ''",
        ...TIMING,
      },
      depth === "everything" ? SLICES_SQL : NO_SLICES_SQL,
    ),
    part(modelCalls, {
      metered: "hasUsage",
      tokens: "input + output",
      inputs: "if(hasCacheCount, input, 0)",
      cacheHits: "if(hasCacheCount, cached, 0)",
      priced: "cost IS NOT NULL",
      unpriced: "hasUsage AND cost IS NULL",
      dollars: "ifNull(cost, 0)",
      ...TIMING,
    }),
    part(`other_events FINAL WHERE type = 'user_message' AND ${condition}`, {
      scored: "JSONHas(body, 'score')",
      scores: "JSONExtractFloat(body, 'score')",
    }),
    part(
      `(SELECT * FROM other_events FINAL WHERE type = 'code_change' AND ${condition}) AS changes
      LEFT JOIN (
        SELECT * FROM ${CHECKS_SQL}
        WHERE afterSeconds = {keptAfterSeconds:UInt32} AND checkedAt < fromUnixTimestamp64Milli({to:Int64})
      ) AS checks
        ON changes.sessionId = checks.changeSession AND changes.id = checks.changeId`,
      { linesChecked: "checkedLines", linesKept: "keptLines" },
    ),
  ];
  return `
    SELECT service, environment, if(max(user) = '', concat('s', session), concat('u', max(user))) AS unit,
      arrayDistinct(groupArrayArray(experiments::Array(Tuple(String, String)))) AS assignments,
      min(first) AS sessionFirst, max(last) AS sessionLast, max(lastLive) AS sessionLastLive,
      ${mergedSlicesSql("slicesPart")} AS sessionSlices,
      ${TOTALS.map((total) => `sum(${total}Part) AS ${total}`).join(", ")}
    FROM (${parts.join(" UNION ALL ")})
    GROUP BY service, environment, session`;
}

type ArmRow = Scope &
  Omit<StoredArm, "metrics" | "coverage" | "signals" | "slices" | "groups"> & {
    name: string;
    moments: Moments[];
    sliceSums: SliceSums;
  };

/** The sums that each variant's intervals are made from, with the user, or else the session, as the unit. */
export async function readExperiments(
  db: Database,
  filter: ExperimentFilter,
  cards: readonly RateCard[],
  keptAfterSeconds: number,
  depth: Depth,
): Promise<StoredExperiment[]> {
  const modelCalls = pricedCalls(filter, cards);
  const ratios = unitRatios(depth);
  const unitSums = ratios.map(([y, x], index) => `toFloat64(${y}) AS y${index}, toFloat64(${x}) AS x${index}`);
  // Units that were seen in two variants come out as a variant with no name.
  const rows = await db.rows<ArmRow>(
    `SELECT service, environment, name, variant, count() AS units,
      sum(unitSessions) AS sessions, sum(unitUnpriced) AS unpricedSessions,
      toUnixTimestamp64Milli(min(unitFirst)) AS firstAt, toUnixTimestamp64Milli(max(unitLast)) AS lastAt,
      toBool(max(unitLastLive) < max(unitLast)) AS isBackfill,
      ${armSlicesSql("unitSlices")} AS sliceSums,
      [${ratios.map((_, index) => momentsSql(`y${index}`, `x${index}`)).join(", ")}] AS moments
    FROM (
      SELECT service, environment, assignment.1 AS name,
        if(min(assignment.2) = max(assignment.2), min(assignment.2), '') AS variant,
        count() AS unitSessions, countIf(unpriced > 0) AS unitUnpriced,
        min(sessionFirst) AS unitFirst, max(sessionLast) AS unitLast, max(sessionLastLive) AS unitLastLive,
        ${mergedSlicesSql("sessionSlices")} AS unitSlices,
        ${unitSums.join(", ")}
      FROM (${sessionsSql(rawCondition(filter).sql, modelCalls.sql, depth)})
      ARRAY JOIN assignments AS assignment
      WHERE assignment.2 != '' ${filter.names ? "AND assignment.1 IN {names:Array(String)}" : ""}
      GROUP BY service, environment, name, unit
    )
    GROUP BY service, environment, name, variant
    ORDER BY variant = '' DESC, units DESC, variant
    LIMIT ${VARIANTS_PER_EXPERIMENT + 2} BY service, environment, name`,
    { ...modelCalls.params, names: filter.names ?? [], keptAfterSeconds },
  );
  const titles = await readGroupTitles(
    db,
    filter,
    rows.map(({ sliceSums }) => sliceSums),
  );
  return groupBy(rows, ({ service, environment, name }) => [service, environment, name])
    .map((group) => toExperiment(group, titles))
    .sort((a, b) => b.lastAt - a.lastAt || a.name.localeCompare(b.name, "en"));
}

function toArm({ moments, sliceSums, ...arm }: ArmRow, titles: ReadonlyMap<string, string>): StoredArm {
  const named = <Name extends string>(names: readonly Name[], start: number): Record<Name, Moments> =>
    Object.fromEntries(names.map((name, index) => [name, moments[start + index] ?? NO_MOMENTS])) as Record<
      Name,
      Moments
    >;
  return {
    ...arm,
    metrics: named(METRIC_NAMES, 0),
    coverage: named(METRIC_NAMES, METRIC_NAMES.length),
    signals: named(SIGNAL_NAMES, 2 * METRIC_NAMES.length),
    ...toSlices(sliceSums, titles),
  };
}

function toExperiment(rows: Group<ArmRow>, titles: ReadonlyMap<string, string>): StoredExperiment {
  const [{ service, environment, name }] = rows;
  const arms = rows.filter(({ variant }) => variant !== "");
  return {
    service,
    environment,
    name,
    arms: arms.slice(0, VARIANTS_PER_EXPERIMENT).map((arm) => toArm(arm, titles)),
    hasMoreVariants: arms.length > VARIANTS_PER_EXPERIMENT,
    mixedUnits: rows.find(({ variant }) => variant === "")?.units ?? 0,
    firstAt: Math.min(...rows.map(({ firstAt }) => firstAt)),
    lastAt: Math.max(...rows.map(({ lastAt }) => lastAt)),
  };
}
