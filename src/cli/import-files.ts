import { setTimeout as sleep } from "node:timers/promises";
import { Follower } from "../intake/files/follow-files.ts";
import type { FileBatch } from "../intake/files/read-files.ts";
import { isStandardInput } from "../intake/files/standard-input.ts";
import type { ResultRules } from "../sdk/results/rules.ts";
import { UserError } from "../shared/errors.ts";
import { counted } from "../shared/format.ts";
import { SECOND_MS } from "../shared/time.ts";
import { ServiceClient } from "./client.ts";
import { ImportSender } from "./import-sender.ts";
import { plain, print, printJson, tell } from "./output.ts";
import { describeProblem, readAloud } from "./reading.ts";
import { describeEvents } from "./report/events.ts";
import { untilStopped } from "./signals.ts";

const POLL_MS = 2 * SECOND_MS;
/** About a minute of tries, which outlasts a restart of the service. */
const MAX_FAILURES = 10;

export interface ImportOptions {
  url: string;
  model?: string;
  follow?: boolean;
  json?: boolean;
}

export async function importFiles(paths: string[], options: ImportOptions): Promise<void> {
  if (options.follow && paths.some(isStandardInput)) {
    throw new UserError("--follow takes files and folders, not standard input.");
  }
  const client = new ServiceClient(options.url);
  // A wrong address should be told at once, not after a minute of tries.
  await client.request("GET", "/healthz");
  const reading = { withCodeChanges: true, resultRules: await resultRulesOf(client) };
  const stopping = new AbortController();
  const sender = new ImportSender({
    client,
    onRejected: (event, reason) => tell(plain(`${event?.type} ${event?.id} was refused: ${reason}`)),
    async pause(ms, error, failures) {
      if (stopping.signal.aborted || (!options.follow && failures > MAX_FAILURES)) {
        throw new UserError(`${error.message}\nImport the same files again to send the rest: nothing counts twice.`);
      }
      if (failures === 1 && error.statusCode !== 429) tell(`${error.message} Trying again.`);
      await pause(ms, stopping.signal);
    },
  });

  if (options.follow) {
    untilStopped().then(() => stopping.abort());
    await follow(new Follower(paths, { model: options.model, ...reading }), sender, stopping.signal);
  } else {
    for await (const batch of readAloud(paths, options.model, reading)) await send(batch, sender);
  }
  await sender.flush();

  const { counts } = sender;
  if (options.json) printJson({ events: counts });
  else print(`${describeEvents("Imported", counts)} See ${client.url}`);
}

/** Results are judged here, so that only those which are errors are sent. */
function resultRulesOf(client: ServiceClient): Promise<ResultRules> {
  return client.json<ResultRules>("GET", "/v1/result-rules").catch((error: unknown) => {
    // A service from before this route has no such setting.
    if (error instanceof UserError && error.statusCode === 404) return {};
    throw error;
  });
}

async function follow(follower: Follower, sender: ImportSender, stopped: AbortSignal): Promise<void> {
  const startedAt = Date.now();
  async function sendAll(batches: AsyncIterable<FileBatch> | Iterable<FileBatch>, liveFrom?: number): Promise<void> {
    for await (const batch of batches) {
      for (const problem of [...batch.rejected, ...batch.warnings]) tell(describeProblem(problem));
      await send(batch, sender, liveFrom);
      if (stopped.aborted) break;
    }
    await sender.flush();
  }
  await sendAll(follower.poll(startedAt));
  tell(`Caught up, with ${counted(sender.counts.accepted, "new event")}. Following until Ctrl-C.`);
  while (!stopped.aborted) {
    await pause(POLL_MS, stopped);
    await sendAll(follower.poll(Date.now()), startedAt);
  }
  await sendAll(follower.stop(), startedAt);
}

/** An event is live by its own time, so an old transcript that is moved into a followed folder pages nobody. */
async function send(
  { events, duplicates, rejected }: FileBatch,
  sender: ImportSender,
  liveFrom?: number,
): Promise<void> {
  sender.counts.duplicates += duplicates;
  sender.counts.rejected += rejected.length;
  const isLive = ({ time }: { time?: string | undefined }): boolean =>
    liveFrom !== undefined && (time === undefined || Date.parse(time) >= liveFrom);
  await sender.add(
    events.filter((event) => !isLive(event)),
    "backfill",
  );
  await sender.add(events.filter(isLive), "live");
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
