import type { Command } from "commander";
import type { ImportOptions } from "../import-files.ts";
import { modelOption, serviceCommand } from "../options.ts";

export function addImportCommands(program: Command): void {
  serviceCommand(program, "import", "send files to a running service, as history that feeds baselines and pages nobody")
    .argument("<path...>", "event files, transcripts or folders of them; - for standard input")
    .option("--follow", "then keep sending what is added, as live traffic, until Ctrl-C")
    .addOption(modelOption())
    .action(async (paths: string[], options: ImportOptions) => {
      await (await import("../import-files.ts")).importFiles(paths, options);
    });
}
