import { writeFile } from "node:fs/promises";
import type { Event } from "../../events/event.ts";
import { compareEvals } from "../../insights/evals/evals.ts";
import {
  compareRuns,
  type Gate,
  gapsIn,
  gateOf,
  hasEvidence,
  stoppedCalling,
  trafficOf,
} from "../../insights/evals/gate.ts";
import { controlOf, missingControl } from "../../insights/experiments/control.ts";
import { storedExperiments } from "../../insights/experiments/experiments.ts";
import type { Insights } from "../../insights/readers.ts";
import { settingsOf } from "../../insights/settings.ts";
import type { Runtime } from "../../service/runtime.ts";
import { stableId } from "../../shared/digest.ts";
import { UserError } from "../../shared/errors.ts";
import { counted } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { listVariantScores } from "../../store/insights/evals.ts";
import { plain, print, printJson, tell } from "../output.ts";
import { describeGate } from "./describe-gate.ts";
import type { FileInput } from "./from-files.ts";
import { gateMarkdown, refusalMarkdown } from "./gate-markdown.ts";
import { type InsightOptions, readInsight } from "./show-insight.ts";

export interface CompareOptions extends InsightOptions {
  experiment?: string;
  failOnRegression?: boolean;
  markdown?: string;
}

/** Two runs are compared as the two variants of an experiment of this name. */
const RUNS = "baseline-and-candidate";

export async function compare(paths: string[], options: CompareOptions): Promise<void> {
  const gate = await readGate(paths, options).catch(async (error: unknown) => {
    // Otherwise the summary of an earlier run could be posted for this one.
    if (error instanceof Error) await writeSummary(options.markdown, refusalMarkdown(error.message));
    throw error;
  });
  if (options.json) printJson(gate);
  else print(describeGate(gate));
  await writeSummary(options.markdown, gateMarkdown(gate));
  if (gate.regressed && options.failOnRegression) process.exitCode = 1;
}

async function writeSummary(path: string | undefined, markdown: string): Promise<void> {
  if (path === undefined) return;
  await writeFile(path, markdown).catch((error: Error) => {
    throw new UserError(`The summary cannot be written to ${path}: ${error.message}`);
  });
}

async function readGate(paths: string[], options: CompareOptions): Promise<Gate> {
  const gate = await (paths.length > 0 ? gateOfFiles(paths, options) : gateOfService(options));
  if (!hasEvidence(gate)) {
    throw new UserError(
      "There is nothing to compare. That takes results for at least 5 tasks of a suite on both sides, or tool " +
        "calls from at least 3 sessions on each." +
        (options.experiment ? ` Check that events name the experiment "${options.experiment}" and its control.` : ""),
    );
  }
  return gate;
}

async function gateOfService(options: CompareOptions): Promise<Gate> {
  const name = options.experiment;
  if (!name) throw new UserError("Give a baseline and a candidate to compare, or name an --experiment.");
  const { experiments } = await readInsight("experiments", [], { ...options, name });
  const warnings = experiments.flatMap((experiment) => experiment.warnings);
  for (const { kind, message } of warnings) if (kind === "no_control" || kind === "no_variant") tell(plain(message));
  return gateOf(evalsOf(await readInsight("evals", [], options), name), experiments.map(trafficOf));
}

const evalsOf = ({ comparisons }: Pick<Insights["evals"], "comparisons">, name: string): Gate["evals"] =>
  comparisons.filter(({ experiment }) => experiment === name);

async function gateOfFiles(paths: string[], options: CompareOptions): Promise<Gate> {
  const { withFiles } = await import("./from-files.ts");
  const inputs = options.experiment ? [{ paths }] : twoRuns(paths);
  return withFiles(options.config, inputs, async (runtime, rejected) => {
    // The results that were refused could be the very ones that regressed.
    if (rejected > 0 && options.failOnRegression) {
      throw new UserError(`The input has ${counted(rejected, "invalid entry", "invalid entries")}, so it cannot pass.`);
    }
    return gateOfStore(runtime, options);
  });
}

function twoRuns([baseline, candidate, ...more]: string[]): FileInput[] {
  if (!baseline || !candidate || more.length > 0) {
    throw new UserError("Give two files or folders, the baseline and then the candidate, or name an --experiment.");
  }
  // Runs often reuse their ids, and may differ in service or environment, none of which may keep them from comparing.
  const asVariant = (variant: string) => {
    const own = (id: string | undefined): string | undefined => id && stableId(variant, id);
    return ({ userId: _user, service: _service, environment: _environment, ...event }: Event): Event => ({
      ...event,
      id: event.sessionId ? event.id : own(event.id),
      sessionId: own(event.sessionId),
      parentSessionId: own(event.parentSessionId),
      experiments: { [RUNS]: variant },
    });
  };
  return [
    { paths: [baseline], edit: asVariant("control") },
    { paths: [candidate], edit: asVariant("candidate") },
  ];
}

async function gateOfStore(runtime: Runtime, options: CompareOptions): Promise<Gate> {
  const { experiment: name = RUNS, from = ALL_TIME.from, to = ALL_TIME.to } = options;
  const filter = {
    from,
    to,
    ...(options.experiment && { service: options.service, environment: options.environment }),
  };
  const experiments = await storedExperiments(runtime, { ...filter, names: [name] }, "everything");
  const scores = (await listVariantScores(runtime.store.db, filter)).filter(({ experiment }) => experiment === name);
  const variants = [...new Set([...scores, ...experiments.flatMap(({ arms }) => arms)].map(({ variant }) => variant))];
  const configured = settingsOf(runtime.config, name).control;
  const control = controlOf(variants, configured);
  if (options.experiment && variants.length > 0 && !variants.includes(control)) {
    throw new UserError(missingControl(name, variants, configured));
  }
  const traffic = experiments.flatMap(({ arms }) => {
    const baseline = arms.find(({ variant }) => variant === control);
    return arms.flatMap((arm) => (baseline && arm !== baseline ? [compareRuns(baseline, arm)] : []));
  });
  const arms = experiments.flatMap((experiment) => experiment.arms);
  const gaps = variants.flatMap((variant) => [
    ...gapsIn(scores, control, variant),
    ...stoppedCalling(arms, control, variant),
  ]);
  return gateOf(evalsOf({ comparisons: await compareEvals(runtime, filter) }, name), traffic, gaps);
}
