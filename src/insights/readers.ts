import type { Advice } from "../model/advice.ts";
import type { Spend } from "../model/spend.ts";
import type { InsightFilter } from "../store/insights/scope.ts";
import { readAdvice } from "./advice/advice.ts";
import { type Evals, readEvals } from "./evals/evals.ts";
import { type ExperimentList, listExperiments } from "./experiments/experiments.ts";
import type { InsightSource } from "./insight-source.ts";
import { readSatisfaction } from "./satisfaction/satisfaction.ts";
import type { Satisfaction } from "./satisfaction/schema.ts";
import { readSpend } from "./spend/spend.ts";

/** By the name of the route and the command that give them. */
export interface Insights {
  experiments: ExperimentList;
  evals: Evals;
  satisfaction: Satisfaction;
  spend: Spend;
  advice: Advice;
}

export type InsightQuery = InsightFilter & { name?: string | undefined };

export const READERS: {
  [Name in keyof Insights]: (source: InsightSource, query: InsightQuery) => Promise<Insights[Name]>;
} = {
  experiments: (source, { name, ...filter }) =>
    listExperiments(source, { ...filter, names: name ? [name] : undefined }),
  evals: readEvals,
  satisfaction: readSatisfaction,
  spend: readSpend,
  advice: readAdvice,
};
