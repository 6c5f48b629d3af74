import { readKeepRate } from "../../insights/keep-rate/keep-rate.ts";
import { READERS } from "../../insights/readers.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { describeRecommendations } from "../insights/describe-advice.ts";
import { describeEvals, describeExperiments, describeMoreExperiments } from "../insights/describe-experiments.ts";
import { describeKeepRate, describeSatisfaction } from "../insights/describe-outcomes.ts";
import { describeSpend } from "../insights/describe-spend.ts";
import type { Section } from "./section.ts";

export const insightSection: Section = async (runtime) => {
  const { experiments, moreExperiments } = await READERS.experiments(runtime, ALL_TIME);
  const evals = await READERS.evals(runtime, ALL_TIME);
  const keepRate = await readKeepRate(runtime, ALL_TIME);
  const satisfaction = await READERS.satisfaction(runtime, ALL_TIME);
  const spend = await READERS.spend(runtime, ALL_TIME);
  const advice = await READERS.advice(runtime, ALL_TIME);
  // An experiment shows its own offline results, so they are not repeated.
  const offlineOnly = evals.comparisons.filter(
    ({ experiment }) => !experiments.some(({ name }) => name === experiment),
  );
  return {
    data: { experiments, moreExperiments, evals, keepRate, satisfaction, spend, advice },
    text: () =>
      [
        describeExperiments(experiments),
        describeMoreExperiments(moreExperiments),
        describeEvals({ ...evals, comparisons: offlineOnly }),
        describeKeepRate(keepRate),
        satisfaction.scores.length > 0 && describeSatisfaction(satisfaction),
        describeSpend(spend),
        describeRecommendations(advice),
      ]
        .filter(Boolean)
        .join("\n\n"),
  };
};
