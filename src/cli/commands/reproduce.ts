import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_TIMEOUT_MS } from "../../repair/reproduce/test-file.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { serviceCommand } from "../options.ts";
import type { ReproduceOptions } from "../reproduce.ts";

const MAX_TIMEOUT_SECONDS = 3600;

function parseSeconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_TIMEOUT_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Expected a number of seconds, above 0 and at most ${MAX_TIMEOUT_SECONDS}.`);
}

function parseText(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return text;
}

export function addReproduceCommand(program: Command): void {
  const description =
    "run a repair's captured calls on your tools: exits 1 while the fault shows, 0 once it is gone, 3 when it cannot tell";
  serviceCommand(program, "reproduce", description)
    .argument("<id>", "a repair, an error group or an alert")
    .addOption(new Option("--module <file>", "a module that exports `tools`").argParser(parseText).conflicts("mcp"))
    .option("--mcp <command>", "the command that starts an MCP server on standard input and output", parseText)
    .option("--write <file>", "also save a regression test that needs Node alone", parseText)
    .option("--fixture <dir>", "a folder to copy into the scratch folder", parseText)
    .option("--accept <text>", "pass an error that holds this text, when refusing the call is the fix", parseText)
    .option("--allow-shell", "run a tool that may run commands or code; the scratch folder is no sandbox")
    .option("--timeout <seconds>", "how long to wait for each call", parseSeconds, DEFAULT_TIMEOUT_MS / SECOND_MS)
    .option("--dry-run", "print the calls and run none")
    // Exit code 1 would say that the fault shows.
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 3))
    .action(async (id: string, options: ReproduceOptions) => (await import("../reproduce.ts")).reproduce(id, options));
}
