import { type Command, InvalidArgumentError } from "commander";
import type { Insights } from "../../insights/readers.ts";
import { configOption, jsonOption, labelOption, urlOption } from "../options.ts";

const INSIGHTS: Record<keyof Insights, string> = {
  experiments: "show each experiment's verdict, and its variants against the control",
  evals: "show offline eval scores, and variants compared task by task",
  satisfaction: "show how users took the agent's work",
  spend: "show tokens and cost by context source, billing type and model",
  advice: "show unused tools, context rot and each model's habits",
};

export function addInsightCommands(program: Command): void {
  for (const name of Object.keys(INSIGHTS) as (keyof Insights)[]) {
    const command = program
      .command(name)
      .description(INSIGHTS[name])
      .argument("[path...]", "event files or transcripts; the running service when absent")
      .action(async (paths, options) =>
        (await import("../insights/show-insight.ts")).showInsight(name, paths, options),
      );
    if (name === "experiments") command.option("--name <name>", "only this experiment");
    else command.option("--model <name>", "only this model");
    if (name === "spend") command.addOption(labelOption());
    if (name === "satisfaction") command.option("--judge", "send the files' messages to the configured judge");
    withScope(withRange(command));
  }

  const compare = program
    .command("compare")
    .description("compare a candidate run with a baseline on evals and tool errors, to gate CI")
    .argument("[path...]", "the baseline and the candidate, each a file or folder; with --experiment, any files")
    .option("--experiment <name>", "compare this experiment's variants, in the files or else in the running service")
    .option(
      "--fail-on-regression",
      "exit with 1 when evals, tool errors or one tool are clearly worse, or on a new Unknown error",
    )
    .option("--markdown <file>", "also write a summary for a pull request to this file")
    .action(async (paths, options) => (await import("../insights/compare.ts")).compare(paths, options));
  withScope(withRange(compare));

  const keepRate = program
    .command("keep-rate")
    .description("check which of the agent's lines are still in a git working tree, and report it")
    .argument("[folder]", "inside the working tree", ".")
    .option("--repository <name>", "its name in code_change events; the name of its folder when absent")
    .option("--user <id>", "only this user's changes, where each has a clone of their own")
    .option("--events <path...>", "take the changes from these event files or transcripts, with no service")
    .option("--dry-run", "show the result, and record nothing")
    .action(async (folder, options) => (await import("../insights/keep-rate.ts")).checkKeepRate(folder, options));
  withScope(keepRate);
}

function withRange(command: Command): Command {
  return command
    .option("--from <time>", "ISO time or date", parseTime)
    .option("--to <time>", "ISO time or date, not included", parseTime);
}

function withScope(command: Command): void {
  command
    .option("--service <name>", "only this service")
    .option("--environment <name>", "only this environment")
    .addOption(urlOption())
    .addOption(configOption())
    .addOption(jsonOption());
}

function parseTime(text: string): number {
  const time = /^[12]\d{3}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : Number.NaN;
  if (!(time >= 0)) throw new InvalidArgumentError("Expected an ISO time such as 2026-03-02T10:00:00Z, or a date.");
  return time;
}
