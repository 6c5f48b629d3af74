import type { Command } from "commander";
import { counted } from "../../shared/format.ts";
import { DEFAULT_PORT, portOption } from "../options.ts";
import { tell } from "../output.ts";
import { untilStopped } from "../signals.ts";

/** Not the service's own, so that both can run and no harness sends real events here. */
const DEMO_PORT = DEFAULT_PORT + 1;

export function addDemoCommands(program: Command): void {
  program
    .command("demo")
    .description("show a simulated fleet in the web app, in a scratch data folder, sending nothing out")
    .addOption(portOption().default(DEMO_PORT))
    .option("--no-open", "only print the address, and open no browser")
    .action(demo);
}

async function demo({ port, open }: { port: number; open: boolean }): Promise<void> {
  tell("Simulating a week of a fleet of coding agents…");
  const { demoConfig, loadDemo } = await import("../../demo/demo.ts");
  const { schedule } = await import("../../service/scheduler.ts");
  const { startService } = await import("../../server/service.ts");
  const { withScratchRuntime } = await import("../scratch.ts");
  const { openInBrowser } = await import("../show.ts");

  await withScratchRuntime(demoConfig(), async (runtime) => {
    const { events, traffic } = await loadDemo(runtime);
    const stopped = untilStopped();
    const service = await startService(runtime, { host: "127.0.0.1", port, mode: "demo" });
    const live = schedule([traffic], runtime.clock, runtime.log);
    tell(`The demo is at ${service.url} with ${counted(events, "simulated event")}. Ctrl-C ends it and deletes them.`);
    if (open) await openInBrowser(service.url);
    await stopped;
    await Promise.all([live.stop(), service.stop()]);
  });
}
