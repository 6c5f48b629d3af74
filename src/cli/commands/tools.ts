import type { Command } from "commander";
import { parseDuration, serviceCommand, withCallFilters } from "../options.ts";

export function addToolCommands(program: Command): void {
  withCallFilters(serviceCommand(program, "tools", "show calls, failures and nines by tool and model, or by any label"))
    .option("--by <dimension>", "tool, model, harnessVersion, mcpServer, service, environment or label:NAME")
    .option("--last <time>", "how far back (default: 1d)", parseDuration)
    .action(async (options) => (await import("../show-tools.ts")).showTools(options));
}
