import { type ExperimentFilter, readExperiments, type StoredExperiment } from "../../store/insights/experiments.ts";
import { hasExperiments } from "../../store/insights/exposure.ts";
import { compareEvals } from "../evals/evals.ts";
import type { InsightSource } from "../insight-source.ts";
import { settingsOf } from "../settings.ts";
import { rateCardsFor } from "../spend/prices.ts";
import { analyseExperiment } from "./analyse.ts";
import type { Experiment } from "./schema.ts";

export async function storedExperiments(source: InsightSource, filter: ExperimentFilter): Promise<StoredExperiment[]> {
  const { store, config } = source;
  if (!(await hasExperiments(store.db, filter))) return [];
  return readExperiments(store.db, filter, await rateCardsFor(source, filter), config.keepRate.experimentInterval);
}

/** The experiments with traffic in the range, the most recently active first. */
export async function listExperiments(source: InsightSource, filter: ExperimentFilter): Promise<Experiment[]> {
  const stored = await storedExperiments(source, filter);
  if (stored.length === 0) return [];
  // Evals run in an environment of their own, and often before the online test began.
  const evals = await compareEvals(source, { from: 0, to: filter.to, service: filter.service });
  return stored.map((experiment) => ({
    ...analyseExperiment(experiment, settingsOf(source.config, experiment.name)),
    evals: evals.filter((found) => found.experiment === experiment.name && found.service === experiment.service),
  }));
}
