import { rmSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { Toolnines } from "toolnines-sdk";
import { type AgentOptions, BUGS, runAgent } from "./agent.ts";
import { createWorkspace } from "./task.ts";

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

const { models, sessions, bug, release } = new Command("npm run example --")
  .description("A small coding agent that reports to the toolnines service at TOOLNINES_URL")
  .option("--models <names...>", "the models to play", ["gpt-5.5", "claude-opus-4-6"])
  .option("--sessions <count>", "sessions for each model", parseCount, 1)
  .addOption(new Option("--bug <name>", "switch on a bug in the harness").choices(BUGS))
  .option("--release <version>", "the harness version to report")
  .parse()
  .opts<{ models: string[]; sessions: number; bug: AgentOptions["bug"]; release?: string }>();

const harnessVersion = release ?? (bug ? `1.1.0-${bug}` : "1.0.0");
const toolnines = new Toolnines({ service: "example", harnessVersion });

for (const model of models) {
  for (let count = 0; count < sessions; count++) {
    const [session, workspace] = [toolnines.session({ model }), createWorkspace()];
    console.log(`${model}, session ${session.id}`);
    try {
      await runAgent(session, { model, workspace, bug });
    } finally {
      rmSync(workspace, { recursive: true });
    }
  }
}

const { sent, dropped, rejected } = await toolnines.close(5000);
console.log(`Sent ${sent} events.`);
if (dropped + rejected > 0) {
  console.error(`${dropped + rejected} were not stored. Is the service running? \`npm start\` starts it.`);
  process.exitCode = 1;
}
