import { clusteredShare } from "../../shared/estimate.ts";
import { groupBy } from "../../shared/group-by.ts";
import { listSuiteTotals, listVariantScores } from "../../store/insights/evals.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import { controlOf, missingControl } from "../experiments/control.ts";
import type { InsightSource } from "../insight-source.ts";
import { settingsOf } from "../settings.ts";
import { comparePaired } from "./paired.ts";
import type { EvalComparison, EvalScore } from "./schema.ts";

/** Each variant against its experiment's control, suite by suite. */
export async function compareEvals({ store, config }: InsightSource, filter: InsightFilter): Promise<EvalComparison[]> {
  const stored = await listVariantScores(store.db, filter);
  return groupBy(stored, ({ service, experiment }) => [service, experiment]).flatMap((results) => {
    const [{ experiment }] = results;
    const variants = [...new Set(results.map(({ variant }) => variant))];
    const configured = settingsOf(config, experiment).control;
    const control = controlOf(variants, configured);
    const noControl = variants.includes(control) ? {} : { summary: missingControl(experiment, variants, configured) };
    return results
      .filter(({ variant }) => variant !== control)
      .map(({ scores, ...names }) => {
        const baseline = results.find(({ suite, variant }) => suite === names.suite && variant === control);
        return { ...names, control, ...comparePaired(new Map(baseline?.scores), new Map(scores)), ...noControl };
      });
  });
}

export interface Evals {
  comparisons: EvalComparison[];
  scores: EvalScore[];
}

export async function readEvals(source: InsightSource, filter: InsightFilter): Promise<Evals> {
  const totals = await listSuiteTotals(source.store.db, filter);
  const scores = totals.map(({ moments, ...suite }) => {
    const { value, low, high } = clusteredShare(moments);
    return { ...suite, tasks: moments.units, score: value ?? 0, low, high };
  });
  return { comparisons: scores.length > 0 ? await compareEvals(source, filter) : [], scores };
}
