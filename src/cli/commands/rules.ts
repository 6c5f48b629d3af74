import type { Command } from "commander";
import { configOption, jsonOption, serviceCommand } from "../options.ts";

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

  serviceCommand(
    program,
    "reclassify",
    "have a running service read its rule files again and correct the stored history",
  )
    .option("--from <time>", "leave calls before this ISO time or date as they are")
    .option("--dry-run", "count what would change, and change nothing")
    .action(async (options) => (await import("../reclassify.ts")).reclassify(options));
}
