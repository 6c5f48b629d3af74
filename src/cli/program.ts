import { Command } from "commander";
import { VERSION } from "../shared/package-files.ts";
import { addAlertCommands } from "./commands/alerts.ts";
import { addConnectCommands } from "./commands/connect.ts";
import { addDataCommands } from "./commands/data.ts";
import { addDemoCommands } from "./commands/demo.ts";
import { addGateCommand } from "./commands/gate.ts";
import { addGroupCommands } from "./commands/groups.ts";
import { addImportCommands } from "./commands/import.ts";
import { addInsightCommands } from "./commands/insights.ts";
import { addNotifyCommands } from "./commands/notify.ts";
import { addProxyCommand } from "./commands/proxy.ts";
import { addRepairCommands } from "./commands/repair.ts";
import { addReplayCommand } from "./commands/replay.ts";
import { addReproduceCommand } from "./commands/reproduce.ts";
import { addRuleCommands } from "./commands/rules.ts";
import { addServeCommand } from "./commands/serve.ts";
import { addToolCommands } from "./commands/tools.ts";

// Commands import the store, the server and the SDKs inside their actions, so that each loads only what it uses.
const COMMANDS = [
  addServeCommand,
  addDemoCommands,
  addReplayCommand,
  addImportCommands,
  addConnectCommands,
  addProxyCommand,
  addRuleCommands,
  addToolCommands,
  addGroupCommands,
  addAlertCommands,
  addGateCommand,
  addNotifyCommands,
  addRepairCommands,
  addReproduceCommand,
  addInsightCommands,
  addDataCommands,
];

export function createProgram(): Command {
  const program = new Command("toolnines")
    .description("Tool-call reliability for AI agent harnesses")
    .version(VERSION)
    .showHelpAfterError("Run it with --help for the options.");
  for (const add of COMMANDS) add(program);
  return program;
}
