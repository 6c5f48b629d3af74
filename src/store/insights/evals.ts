import type { Moments } from "../../shared/estimate.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { type InsightFilter, momentsSql } from "./scope.ts";

const results = (condition: string): string => `(
  SELECT service, model, harnessVersion, experiments, JSONExtractString(body, 'suite') AS suite,
    JSONExtractString(body, 'task') AS task, JSONExtractFloat(body, 'score') AS result
  FROM other_events FINAL WHERE type = 'eval_result' AND ${condition}
)`;

export interface VariantScores {
  service: string;
  experiment: string;
  suite: string;
  variant: string;
  /** Each task's mean over its trials. */
  scores: [task: string, score: number][];
}

export function listVariantScores(db: Database, filter: InsightFilter): Promise<VariantScores[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows(
    `SELECT service, experiment, suite, variant, groupArray((task, score)::Tuple(String, Float64)) AS scores
    FROM (
      SELECT service, experiment, suite, variant, task, avg(result) AS score
      FROM ${results(sql)}
      ARRAY JOIN mapKeys(experiments) AS experiment, mapValues(experiments) AS variant
      WHERE variant != ''
      GROUP BY service, experiment, suite, variant, task
    )
    GROUP BY service, experiment, suite, variant ORDER BY service, experiment, suite, variant`,
    params,
  );
}

export interface SuiteTotals {
  service: string;
  suite: string;
  model: string;
  harnessVersion: string;
  results: number;
  moments: Moments;
}

export function listSuiteTotals(db: Database, filter: InsightFilter): Promise<SuiteTotals[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows(
    `SELECT service, suite, model, harnessVersion, sum(trials) AS results, ${momentsSql("score", "1")} AS moments
    FROM (
      SELECT service, suite, model, harnessVersion, avg(result) AS score, count() AS trials
      FROM ${results(sql)} GROUP BY service, suite, model, harnessVersion, task
    )
    GROUP BY service, suite, model, harnessVersion ORDER BY service, suite, model, harnessVersion`,
    params,
  );
}
