import type { Insights } from "../../insights/readers.ts";
import { parseLabel } from "../../model/label.ts";
import { UserError } from "../../shared/errors.ts";
import { ALL_TIME, iso } from "../../shared/time.ts";
import { ServiceClient } from "../client.ts";
import { print, printJson } from "../output.ts";
import { describeAdvice } from "./describe-advice.ts";
import { describeEvals, describeExperiments, describeMoreExperiments } from "./describe-experiments.ts";
import { describeSatisfaction } from "./describe-outcomes.ts";
import { describeSpend } from "./describe-spend.ts";

export interface InsightOptions {
  url: string;
  json?: boolean;
  config?: string;
  from?: number;
  to?: number;
  service?: string;
  environment?: string;
  model?: string;
  name?: string;
  label?: string[];
  judge?: boolean;
}

const DESCRIBE: { [Name in keyof Insights]: (insight: Insights[Name]) => string } = {
  experiments: ({ experiments, moreExperiments }) =>
    [describeExperiments(experiments), describeMoreExperiments(moreExperiments)].filter(Boolean).join("\n\n") ||
    "No event names an experiment.",
  evals: (evals) => describeEvals(evals) || "There are no eval results.",
  satisfaction: (satisfaction) => describeSatisfaction(satisfaction) || "There are no user messages.",
  spend: (spend) =>
    describeSpend(spend) || "There are no model calls. Send model_call events with their usage or costUsd.",
  advice: (advice) =>
    describeAdvice(advice) || "There are no calls to give advice on. Send tool_call and model_call events.",
};

/** From the files if any are given, and else from the running service. Either way it covers all unless told less. */
export async function readInsight<Name extends keyof Insights>(
  insight: Name,
  paths: readonly string[],
  options: InsightOptions,
): Promise<Insights[Name]> {
  const { url, config, from = ALL_TIME.from, to = ALL_TIME.to, service, environment, model, name, label } = options;
  const filter = { service, environment, model, name };
  if (paths.length === 0) {
    if (options.judge) throw new UserError("--judge is for files. A running service judges by its own settings.");
    const query = {
      ...filter,
      label,
      from: iso(from),
      to: iso(to),
      ...(insight === "experiments" && { limit: 10_000 }),
    };
    return new ServiceClient(url).json("GET", `/api/v1/${insight}`, { query });
  }
  const { READERS } = await import("../../insights/readers.ts");
  const { withFiles } = await import("./from-files.ts");
  return withFiles(config, [{ paths }], async (runtime) => {
    if (options.judge) await (await import("../../insights/satisfaction/judge-waiting.ts")).judgeAll(runtime);
    return READERS[insight](runtime, { ...filter, label: label?.flatMap((text) => parseLabel(text) ?? []), from, to });
  });
}

export async function showInsight<Name extends keyof Insights>(
  insight: Name,
  paths: readonly string[],
  options: InsightOptions,
): Promise<void> {
  const found = await readInsight(insight, paths, options);
  if (options.json) printJson(found);
  else print(DESCRIBE[insight](found));
}
