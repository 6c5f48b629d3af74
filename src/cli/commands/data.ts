import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import type { ErasureView } from "../../data/erasure.ts";
import { messageOf, UserError } from "../../shared/errors.ts";
import { counted, formatCount } from "../../shared/format.ts";
import { ServiceClient } from "../client.ts";
import { download } from "../download.ts";
import { configOption, dataOption, jsonOption, serviceCommand, urlOption } from "../options.ts";
import { print, printJson, tell } from "../output.ts";

const POLL_MS = 500;

export function addDataCommands(program: Command): void {
  serviceCommand(program, "backup", "save everything that a running service has stored")
    .argument("<file>", "the backup to write, such as toolnines.backup.gz")
    .action(backup);
  program
    .command("restore")
    .description("fill a new data folder or ClickHouse database from a backup")
    .argument("<file>", "a file that `toolnines backup` wrote")
    .addOption(dataOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(restore);
  program
    .command("export")
    .description("write a running service's events as JSON Lines")
    .argument("[file]", "where to write them; standard output when absent")
    .option("--from <time>", "ISO time or date")
    .option("--to <time>", "ISO time or date, not included")
    .addOption(urlOption())
    .action(exportEvents);
  serviceCommand(program, "erase", "erase a user's or a session's events for good")
    .addOption(new Option("--user <id>", "the userId, as the harness sent it").conflicts("session"))
    .option("--session <id>", "the sessionId; its subagents' sessions go with it")
    .action(erase);
}

async function backup(file: string, { url, json }: { url: string; json?: boolean }): Promise<void> {
  const { checkBackup } = await import("../../data/backup.ts");
  const summary = await download(await new ServiceClient(url).request("GET", "/api/v1/backup"), file, checkBackup);
  if (json) printJson(summary);
  else print(`Saved ${formatCount(summary.totalRows)} rows to ${file}, and read them back.`);
}

async function restore(file: string, options: { data: string; config?: string; json?: boolean }): Promise<void> {
  const { loadConfig } = await import("../../config/load.ts");
  const { checkBackup, restoreBackup } = await import("../../data/backup.ts");
  const { openDatabase } = await import("../../store/open-database.ts");

  const config = loadConfig(options.config);
  const summary = await checkBackup(file);
  const db = await openDatabase(config, options.data, true);
  await restoreBackup(db, file, summary).finally(() => db.close());
  const place = db.isEmbedded ? options.data : "the ClickHouse server";
  if (options.json) printJson(summary);
  else print(`Restored ${formatCount(summary.totalRows)} rows, as of ${summary.madeAt}, to ${place}.`);
}

async function exportEvents(
  file: string | undefined,
  options: { url: string; from?: string; to?: string },
): Promise<void> {
  const { url, from, to } = options;
  const response = await new ServiceClient(url).request("GET", "/api/v1/export", { query: { from, to } });
  if (file !== undefined && file !== "-") return download(response, file, async () => undefined);
  await pipeline(response.body ?? [], process.stdout, { end: false }).catch((error: unknown) => {
    throw new UserError(`The export was cut short: ${messageOf(error)}`);
  });
}

async function erase(options: { url: string; user?: string; session?: string; json?: boolean }): Promise<void> {
  const body = { userId: options.user, sessionId: options.session };
  if (body.userId === undefined && body.sessionId === undefined) throw new UserError("Give --user or --session.");
  const client = new ServiceClient(options.url);
  let erasure = await client.json<ErasureView>("POST", "/api/v1/erasures", { body });
  tell(`Erasure ${erasure.id} is recorded, and goes on even if you stop waiting.`);
  while (erasure.finishedAt === null) {
    await sleep(POLL_MS);
    const before = erasure.replicasDown?.join(", ");
    erasure = await client.json<ErasureView>("GET", `/api/v1/erasures/${erasure.id}`);
    const down = erasure.replicasDown?.join(", ");
    if (down && down !== before) tell(`It stays open until these ClickHouse replicas return or are dropped: ${down}.`);
  }
  if (options.json) printJson(erasure);
  else print(`Erased ${counted(erasure.events, "event")}.`);
}
