#!/usr/bin/env node
import { Command } from "commander";
import { UnavailableError, UserError } from "../shared/errors.ts";
import { VERSION } from "../shared/package-files.ts";
import { addAlertCommands } from "./commands/alerts.ts";
import { addConnectCommands } from "./commands/connect.ts";
import { addDataCommands } from "./commands/data.ts";
import { addDemoCommands } from "./commands/demo.ts";
import { addImportCommands } from "./commands/import.ts";
import { addInsightCommands } from "./commands/insights.ts";
import { addNotifyCommands } from "./commands/notify.ts";
import { addRepairCommands } from "./commands/repair.ts";
import { addReplayCommand } from "./commands/replay.ts";
import { addRuleCommands } from "./commands/rules.ts";
import { addServeCommand } from "./commands/serve.ts";

// Commands import the store, the server and the SDKs inside their actions, so that each loads only what it uses.
const COMMANDS = [
  addServeCommand,
  addDemoCommands,
  addReplayCommand,
  addImportCommands,
  addConnectCommands,
  addRuleCommands,
  addAlertCommands,
  addNotifyCommands,
  addRepairCommands,
  addInsightCommands,
  addDataCommands,
];

const program = new Command("toolnines")
  .description("Tool-call reliability for AI agent harnesses")
  .version(VERSION)
  .showHelpAfterError("Run it with --help for the options.");
for (const add of COMMANDS) add(program);

// A reader such as `head` may stop early, which is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError || error instanceof UnavailableError)) throw error;
  process.stderr.write(`toolnines: ${error.message}\n`);
  process.exitCode = 1;
}
