import type { Command } from "commander";
import type { FileBatch } from "../../intake/files/read-files.ts";
import { configOption, jsonOption, modelOption, portOption } from "../options.ts";
import { plain, print, printJson, tell } from "../output.ts";

interface ReplayOptions {
  json?: boolean;
  config?: string;
  model?: string;
  open?: boolean;
  port: number;
}

export function addReplayCommand(program: Command): void {
  program
    .command("replay")
    .description("take files through the whole pipeline in a scratch store, sending nothing out")
    .argument("<path...>", "event files, transcripts or folders of them; - for standard input")
    .addOption(jsonOption())
    .addOption(configOption())
    .addOption(modelOption())
    .option("--open", "then show the result in the web app, until Ctrl-C")
    .addOption(portOption().default(0))
    .action(replay);
}

async function replay(paths: string[], options: ReplayOptions): Promise<void> {
  const { evaluateHistory } = await import("../../alerts/history.ts");
  const { MinuteHistory } = await import("../../alerts/minute-history.ts");
  const { loadConfig } = await import("../../config/load.ts");
  const { holdStandardInput } = await import("../../intake/files/standard-input.ts");
  const { replayBatches } = await import("../../service/replay.ts");
  const { readAloud } = await import("../reading.ts");
  const { buildReport } = await import("../report/report.ts");
  const { withScratchRuntime } = await import("../scratch.ts");

  const config = loadConfig(options.config);
  await holdStandardInput(paths);
  await withScratchRuntime(config, async (runtime) => {
    async function* batches(): AsyncGenerator<FileBatch> {
      yield* readAloud(paths, options.model, { resultRules: config.hiddenFailures });
      showStatus("Working out baselines and alerts…");
    }
    const minutes = new MinuteHistory(runtime);
    const onRefused = (id: string | undefined, reason: string): void =>
      tell(plain(`Event ${id} was refused: ${reason}`));
    const report = await replayBatches(runtime, batches(), onRefused, (time) => void minutes.goAhead(time))
      .then((counts) => buildReport(runtime, counts, evaluateHistory(runtime, minutes)))
      .finally(() => {
        showStatus("");
        return minutes.close();
      });
    if (options.json) printJson(report.data);
    else print(report.text());
    if (options.open) await (await import("../show.ts")).showReplay(runtime, options.port);
    else if (!options.json && process.stdout.isTTY)
      tell("\nAdd --open to see the failed calls themselves in the web app.");
  });
}

/** On a terminal, a line that the next one replaces. */
function showStatus(text: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.cursorTo(0);
  process.stderr.clearLine(1);
  process.stderr.write(text);
}
