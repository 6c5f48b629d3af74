import { DAY_MS } from "../../shared/time.ts";
import { EVERY_ROW, type Page } from "../../store/filter.ts";
import type { ExperimentFilter } from "../../store/insights/experiment-units.ts";
import { type Depth, readExperiments, type StoredExperiment } from "../../store/insights/experiments.ts";
import { findExperiments } from "../../store/insights/exposure.ts";
import { compareEvals } from "../evals/evals.ts";
import type { InsightSource } from "../insight-source.ts";
import { settingsOf } from "../settings.ts";
import { pricesFor } from "../spend/prices.ts";
import { analyseExperiment } from "./analyse.ts";
import type { Experiment } from "./schema.ts";

/** Each is judged on every request, so this bounds the time and the memory that one takes. */
export const MAX_EXPERIMENTS = 1000;

async function readFrom(
  source: InsightSource,
  filter: ExperimentFilter,
  firstAt: number,
  depth: Depth,
): Promise<StoredExperiment[]> {
  const { store, config } = source;
  // Traffic from before the experiments is not read, but for the start of a session that names its variant later.
  const range = { ...filter, from: Math.max(filter.from, firstAt - DAY_MS) };
  return readExperiments(store.db, range, await pricesFor(source, range), config.keepRate.experimentInterval, depth);
}

export async function storedExperiments(
  source: InsightSource,
  filter: ExperimentFilter,
  depth: Depth,
): Promise<StoredExperiment[]> {
  const found = await findExperiments(source.store.db, filter, EVERY_ROW);
  return found ? readFrom(source, filter, found.firstAt, depth) : [];
}

export interface ExperimentList {
  experiments: Experiment[];
  /** How many come after these. */
  moreExperiments: number;
}

/** A page of the experiments with traffic in the range, the most recently active first. */
export async function listExperiments(
  source: InsightSource,
  filter: ExperimentFilter,
  { limit, offset }: Page = EVERY_ROW,
): Promise<ExperimentList> {
  const found = await findExperiments(source.store.db, filter, { limit: Math.min(limit, MAX_EXPERIMENTS), offset });
  if (!found) return { experiments: [], moreExperiments: 0 };
  const [stored, evals] = await Promise.all([
    readFrom(source, { ...filter, keys: found.keys }, found.firstAt, "everything"),
    // Evals run in an environment of their own, and often before the online test began.
    compareEvals(source, { from: 0, to: filter.to, service: filter.service }),
  ]);
  const experiments = stored.map((experiment) =>
    analyseExperiment(
      experiment,
      settingsOf(source.config, experiment.name),
      evals.filter((one) => one.experiment === experiment.name && one.service === experiment.service),
    ),
  );
  return { experiments, moreExperiments: found.total - offset - found.keys.length };
}
