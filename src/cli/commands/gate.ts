import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { Release, ReleaseVerdict } from "../../model/release.ts";
import { messageOf, UnavailableError, UserError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { ServiceClient } from "../client.ts";
import { jsonOption, parseDuration, urlOption } from "../options.ts";
import { plain, print, printJson, tell } from "../output.ts";

const EXIT_CODES: Record<ReleaseVerdict, number> = { promote: 0, roll_back: 1, too_early: 2 };
/** Not 1, which a pipeline would take for a reason to roll back. */
const FAILED = 3;
const POLL_MS = 15 * SECOND_MS;

interface GateOptions {
  service?: string;
  environment?: string;
  url: string;
  wait?: number;
  json?: boolean;
}

export function addGateCommand(program: Command): void {
  program
    .command("gate")
    .description("judge a release: exit 0 to promote, 1 to roll back, 2 if it is too early, 3 if the command failed")
    .argument("<version>", "its harnessVersion")
    .option("--service <name>", "its service, where several have the version")
    .option("--environment <name>", "its environment, where the service has several")
    .option("--wait <time>", "ask again until there is a verdict, for at most this long, such as 30m", parseDuration)
    .addOption(urlOption())
    .addOption(jsonOption())
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : FAILED))
    .action((version: string, options: GateOptions) =>
      gate(version, options).catch((error: unknown) => {
        tell(`toolnines: ${plain(messageOf(error))}`);
        process.exitCode = FAILED;
      }),
    );
}

async function gate(version: string, { url, service, environment, wait = 0, json }: GateOptions): Promise<void> {
  if (version.trim() === "") throw new UserError("The version is empty. Is a variable of the pipeline unset?");
  const client = new ServiceClient(url);
  const path = `/api/v1/releases/${encodeURIComponent(version.trim())}`;
  const ask = (): Promise<Release> => client.json("GET", path, { query: { service, environment } });
  const release = await awaitVerdict(ask, wait, { clock: Date.now, sleep, tell });
  if (!Object.hasOwn(EXIT_CODES, release.verdict))
    throw new UserError(`What answers at ${client.url} gave no verdict.`);
  if (json) printJson(release);
  else print((await import("../report/releases.ts")).describeRelease(release));
  process.exitCode = EXIT_CODES[release.verdict];
}

interface Waiting {
  clock(): number;
  sleep(ms: number): Promise<unknown>;
  tell(text: string): void;
}

/** Also waits for a version that has made no call yet, and for a service that is restarting. */
export async function awaitVerdict(ask: () => Promise<Release>, waitMs: number, io: Waiting): Promise<Release> {
  const deadline = io.clock() + waitMs;
  let told = "";
  for (;;) {
    let status: string;
    try {
      const release = await ask();
      if (release.verdict !== "too_early" || io.clock() >= deadline) return release;
      status = release.reasons.slice(0, 2).join(" ");
    } catch (error) {
      const mayPass = error instanceof UnavailableError || (error instanceof UserError && error.statusCode === 404);
      if (!mayPass || io.clock() >= deadline) throw error;
      status = error.message;
    }
    if (status !== told) io.tell(plain(`Waiting. ${status}`));
    told = status;
    await io.sleep(Math.min(POLL_MS, deadline - io.clock()));
  }
}
