#!/usr/bin/env node
import { inspect } from "node:util";
import { Command } from "commander";
import { messageOf, UnavailableError, UserError } from "../shared/errors.ts";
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
import { plain, tell } from "./output.ts";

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

function report(error: unknown): void {
  const isExpected = error instanceof UserError || error instanceof UnavailableError;
  const [summary = ""] = messageOf(error).split("\n");
  tell(`toolnines: ${isExpected ? error.message : plain(summary)}`);
  if (process.env.TOOLNINES_LOG_LEVEL === "debug") tell(inspect(error));
  else if (!isExpected) tell("Run it again with TOOLNINES_LOG_LEVEL=debug to see where this happened.");
  process.exitCode = 1;
}

// Rejections that nobody awaits end up here too.
process.on("uncaughtException", (error) => {
  report(error);
  process.exit();
});

await program.parseAsync().catch(report);
