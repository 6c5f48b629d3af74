import type { Command } from "commander";
import type { ImportOptions } from "../import-files.ts";
import { jsonOption, modelOption, urlOption } from "../options.ts";

export function addImportCommands(program: Command): void {
  program
    .command("import")
    .description("send files to a running service, as history that feeds baselines and pages nobody")
    .argument("<path...>", "event files, transcripts or folders of them; - for standard input")
    .option("--follow", "then keep sending what is added, as live traffic, until Ctrl-C")
    .addOption(modelOption())
    .addOption(urlOption())
    .addOption(jsonOption())
    .action(async (paths: string[], options: ImportOptions) => {
      await (await import("../import-files.ts")).importFiles(paths, options);
    });
}
