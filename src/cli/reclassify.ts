import { setTimeout } from "node:timers/promises";
import type { Reclassification } from "../groups/requests.ts";
import { UserError } from "../shared/errors.ts";
import { counted, formatCount } from "../shared/format.ts";
import type { ClassChange } from "../store/groups-state.ts";
import { ServiceClient } from "./client.ts";
import { type Column, print, printJson, table, tell } from "./output.ts";

const POLL_MS = 500;

const COLUMNS: readonly Column<ClassChange>[] = [
  { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
  { heading: "From", cell: ({ from }) => from },
  { heading: "To", cell: ({ to }) => to },
  { heading: "Rule", cell: ({ rule }) => rule || "-" },
];

interface Options {
  url: string;
  from?: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function reclassify({ url, from, dryRun, json }: Options): Promise<void> {
  const client = new ServiceClient(url);
  let run = await client.json<Reclassification>("POST", "/api/v1/reclassifications", { body: { from, dryRun } });
  if (!json) tell("The service is going through the stored failures. It carries on if you stop this command.");
  while (run.state === "running") {
    await setTimeout(POLL_MS);
    run = await client.json<Reclassification>("GET", `/api/v1/reclassifications/${run.id}`);
  }
  if (run.error) throw new UserError(run.error);
  if (json) {
    printJson(run);
    return;
  }
  const changed = formatCount(run.changes.reduce((sum, { calls }) => sum + calls, 0));
  print(`${changed} of ${counted(run.examined, "failed call")} ${dryRun ? "would change" : "changed"} class.`);
  if (run.changes.length > 0) print(table(run.changes, COLUMNS));
}
