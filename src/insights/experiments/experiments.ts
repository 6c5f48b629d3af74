import { DAY_MS } from "../../shared/time.ts";
import {
  type Depth,
  type ExperimentFilter,
  readExperiments,
  type StoredExperiment,
} from "../../store/insights/experiments.ts";
import { firstExposure } from "../../store/insights/exposure.ts";
import { compareEvals } from "../evals/evals.ts";
import type { InsightSource } from "../insight-source.ts";
import { settingsOf } from "../settings.ts";
import { rateCardsFor } from "../spend/prices.ts";
import { analyseExperiment } from "./analyse.ts";
import type { Experiment } from "./schema.ts";

export async function storedExperiments(
  source: InsightSource,
  filter: ExperimentFilter,
  depth: Depth,
): Promise<StoredExperiment[]> {
  const { store, config } = source;
  const first = await firstExposure(store.db, filter);
  if (first === undefined) return [];
  // Traffic from before the experiments is not read, but for the start of a session that names its variant later.
  const range = { ...filter, from: Math.max(filter.from, first - DAY_MS) };
  return readExperiments(store.db, range, await rateCardsFor(source, range), config.keepRate.experimentInterval, depth);
}

/** The experiments with traffic in the range, the most recently active first. */
export async function listExperiments(source: InsightSource, filter: ExperimentFilter): Promise<Experiment[]> {
  const stored = await storedExperiments(source, filter, "everything");
  if (stored.length === 0) return [];
  // Evals run in an environment of their own, and often before the online test began.
  const evals = await compareEvals(source, { from: 0, to: filter.to, service: filter.service });
  return stored.map((experiment) =>
    analyseExperiment(
      experiment,
      settingsOf(source.config, experiment.name),
      evals.filter((found) => found.experiment === experiment.name && found.service === experiment.service),
    ),
  );
}
