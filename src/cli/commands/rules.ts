import type { Command } from "commander";
import { configOption, jsonOption } from "../options.ts";

export function addRuleCommands(program: Command): void {
  program
    .command("classify")
    .description("print the class, rule and fingerprint of each failed call, storing nothing")
    .argument("<path...>", "event files, transcripts or folders of them; - for standard input")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(async (paths, options) => (await import("../classify-files.ts")).classifyFiles(paths, options));

  program
    .command("rules")
    .description("the rules that give errors their class")
    .command("check")
    .description("validate the rules and run their examples")
    .argument("[path...]", "rule files or folders to check before those in the settings")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(async (paths, options) => (await import("../check-rules.ts")).checkRuleFiles(paths, options));
}
