import type { Command } from "commander";
import type { GroupWording } from "../../groups/merge-requests.ts";
import { UserError } from "../../shared/errors.ts";
import { counted, formatCount, truncate } from "../../shared/format.ts";
import { iso } from "../../shared/time.ts";
import type { Group } from "../../store/groups.ts";
import { ServiceClient } from "../client.ts";
import { parseDuration, type ServiceOptions, serviceCommand, withCallFilters } from "../options.ts";
import { print, printJson, table } from "../output.ts";

const MAX_ROWS = 100;
const pathOf = (id: string, rest: string): string => `/api/v1/groups/${encodeURIComponent(id.trim())}/${rest}`;

export function addGroupCommands(program: Command): void {
  const groups = program.command("groups").description("find, merge and split error groups");
  withCallFilters(serviceCommand(groups, "list", "list the largest error groups"))
    .argument("[search]", "words of a title, or an error's own text")
    .option("--last <duration>", "how far back to look, such as 2h or 30d", "7d")
    .action(list);
  serviceCommand(groups, "wordings", "list the different errors that a group holds")
    .argument("<id>", "the group")
    .action(wordings);
  serviceCommand(groups, "merge", "make one group of several, with one repair")
    .argument("<id>", "the group to keep")
    .argument("<others...>", "groups of the same tool")
    .action(merge);
  serviceCommand(groups, "split", "give wordings of a group their own groups")
    .argument("<id>", "the group")
    .argument("[fingerprints...]", "as `groups wordings` lists them")
    .option("--all", "split off every wording, and forget the group's template")
    .action(split);
}

function printMore(nextOffset: number | null): void {
  if (nextOffset !== null) print(`\nThese are the largest ${MAX_ROWS}.`);
}

async function list(search: string | undefined, options: ServiceOptions & { last: string }): Promise<void> {
  const { url, json, last, ...filter } = options;
  const query = { ...filter, search, from: iso(Date.now() - parseDuration(last)), limit: MAX_ROWS };
  const client = new ServiceClient(url);
  const answer = await client.json<{ groups: Group[]; nextOffset: number | null }>("GET", "/api/v1/groups", { query });
  if (json) return printJson(answer);
  if (answer.groups.length === 0) return print(`No such error group in the last ${last}.`);
  print(
    table(answer.groups, [
      { heading: "Id", cell: ({ id }) => id },
      { heading: "Calls", cell: ({ count }) => formatCount(count), alignRight: true },
      { heading: "Class", cell: ({ errorClass }) => errorClass },
      { heading: "Tool", cell: ({ tool }) => tool },
      { heading: "Error", cell: ({ title }) => truncate(title, 80) },
    ]),
  );
  printMore(answer.nextOffset);
}

async function wordings(id: string, { url, json }: ServiceOptions): Promise<void> {
  const answer = await new ServiceClient(url).json<{ wordings: GroupWording[]; nextOffset: number | null }>(
    "GET",
    pathOf(id, "wordings"),
    { query: { limit: MAX_ROWS } },
  );
  if (json) return printJson(answer);
  if (answer.wordings.length === 0) return print("Its calls have expired.");
  print(
    table(answer.wordings, [
      { heading: "Fingerprint", cell: ({ fingerprint }) => fingerprint },
      { heading: "Calls", cell: ({ count }) => formatCount(count), alignRight: true },
      { heading: "Error", cell: ({ title }) => truncate(title, 100) },
    ]),
  );
  printMore(answer.nextOffset);
}

async function merge(id: string, others: string[], { url, json }: ServiceOptions): Promise<void> {
  const body = { groupIds: others.map((other) => other.trim()) };
  const answer = await new ServiceClient(url).json<{ groupId: string }>("POST", pathOf(id, "merge"), { body });
  if (json) printJson(answer);
  else print(`They are now the group ${answer.groupId}.`);
}

async function split(id: string, fingerprints: string[], options: ServiceOptions & { all?: boolean }): Promise<void> {
  const { url, json, all = false } = options;
  if (all === fingerprints.length > 0) throw new UserError("Give either the fingerprints to split off, or --all.");
  const body = all ? { all } : { fingerprints };
  const answer = await new ServiceClient(url).json<{ groupIds: string[] }>("POST", pathOf(id, "split"), { body });
  if (json) printJson(answer);
  else print([`Split off ${counted(answer.groupIds.length, "group")}:`, ...answer.groupIds].join("\n"));
}
