import { type Command, Option } from "commander";
import { describeWorst } from "../../model/cost-text.ts";
import type { Sweep } from "../../model/sweep.ts";
import type { Brief } from "../../repair/brief/brief.ts";
import type { RepairView } from "../../repair/view.ts";
import { UserError } from "../../shared/errors.ts";
import { formatCount, formatDate, truncate } from "../../shared/format.ts";
import { ServiceClient } from "../client.ts";
import { type ServiceOptions, serviceCommand, urlOption } from "../options.ts";
import { plain, print, printJson, table } from "../output.ts";

const pathOf = (id: string, rest: string): string => `/api/v1/repairs/${encodeURIComponent(id.trim())}/${rest}`;

const ACTIONS = {
  reopen: "reopen a task, and its issue",
  file: "file a task's issue now, whatever the daily cap",
  retry: "send again what the tracker or the agent did not take",
};

export function addRepairCommands(program: Command): void {
  const repair = program.command("repair").description("work with repair tasks");
  serviceCommand(repair, "list", "list repair tasks, the open and most harmful first")
    .addOption(
      new Option("--state <state>", "only those in this state").choices(["open", "verifying", "verified", "declined"]),
    )
    .action(list);
  serviceCommand(repair, "show", "print a brief, as Markdown")
    .argument("<id>", "a repair, an error group or an alert")
    .action(show);
  serviceCommand(repair, "open", "open a task now, and file it if a tracker is set up")
    .argument("<id>", "an error group or an alert")
    .action(open);
  serviceCommand(repair, "close", "mark a task without an issue as fixed, so that traffic verifies it")
    .argument("<id>", "the repair")
    .option("--not-planned", "decline it, and watch no further")
    .action(close);
  for (const [action, description] of Object.entries(ACTIONS)) {
    serviceCommand(repair, action, description)
      .argument("<id>", "the repair")
      .action((id, options) => act(action, id, options));
  }
  serviceCommand(program, "sweep", "find the week's new and spiking errors, give them tasks and post the digest")
    .option("--dry-run", "only print what it finds")
    .action(sweep);
  program
    .command("mcp")
    .description("serve the read-only MCP tools of a running service on standard input and output")
    .addOption(urlOption())
    .action(mcp);
}

function printRepairs(repairs: readonly RepairView[]): void {
  print(
    table(repairs, [
      { heading: "Id", cell: ({ id }) => id },
      { heading: "State", cell: ({ state }) => state },
      { heading: "Sessions", cell: ({ harm }) => formatCount(harm.sessions), alignRight: true },
      { heading: "Looped or gave up", cell: ({ harm }) => describeWorst(harm.cost), alignRight: true },
      { heading: "Issue", cell: ({ issue }) => issue?.key ?? "" },
      { heading: "Problem", cell: ({ title }) => truncate(title, 70) },
      { heading: "Latest", cell: ({ verification, history }) => verification?.summary ?? history.at(-1)?.text ?? "" },
    ]),
  );
}

async function list({ url, json, state }: ServiceOptions & { state?: string }): Promise<void> {
  const answer = await new ServiceClient(url).json<{ repairs: RepairView[] }>("GET", "/api/v1/repairs", {
    query: { state, limit: 10_000 },
  });
  if (json) printJson(answer);
  else if (answer.repairs.length === 0) print("No repairs.");
  else printRepairs(answer.repairs);
}

async function show(id: string, { url, json }: ServiceOptions): Promise<void> {
  const { markdown, brief } = await new ServiceClient(url).json<{ markdown: string; brief: Brief }>(
    "GET",
    pathOf(id, "brief"),
  );
  if (json) printJson(brief);
  else print(markdown);
}

async function open(id: string, { url, json }: ServiceOptions): Promise<void> {
  const client = new ServiceClient(url);
  const ask = (body: object): Promise<{ repairs: RepairView[] } | undefined> =>
    client.json<{ repairs: RepairView[] }>("POST", "/api/v1/repairs", { body }).catch((error: unknown) => {
      if (error instanceof UserError && error.statusCode === 404) return undefined;
      throw error;
    });
  const answer = (await ask({ groupId: id.trim() })) ?? (await ask({ alertId: id.trim() }));
  if (!answer) throw new UserError(`No error group or alert has the id "${id}"`);
  if (json) printJson(answer);
  else
    for (const repair of answer.repairs)
      print(`Repair ${repair.id} is ${repair.state}${repair.issue ? `: ${repair.issue.url}` : "."}`);
}

async function close(id: string, { url, json, notPlanned }: ServiceOptions & { notPlanned?: boolean }): Promise<void> {
  const body = { as: notPlanned ? "declined" : "fixed" };
  const repair = await new ServiceClient(url).json<RepairView>("POST", pathOf(id, "close"), { body });
  if (json) printJson(repair);
  else print(`Repair ${repair.id} is ${repair.state}.`);
}

async function act(action: string, id: string, { url, json }: ServiceOptions): Promise<void> {
  const repair = await new ServiceClient(url).json<RepairView>("POST", pathOf(id, action), { body: {} });
  if (json) printJson(repair);
  else if (action === "retry") print("It will be sent again now.");
  else if (action === "file") print(repair.issue ? `It is filed: ${repair.issue.url}` : "Its issue will be filed now.");
  else print(`Repair ${repair.id} is ${repair.state}.`);
}

async function sweep({ url, json, dryRun = false }: ServiceOptions & { dryRun?: boolean }): Promise<void> {
  const found = await new ServiceClient(url).json<Sweep>("POST", "/api/v1/sweeps", { body: { dryRun } });
  if (json) return printJson(found);
  const { describeChange, describeHabit, describeNines, habitLabel, toolLabel } = await import(
    "../../repair/sweep/sweep-text.ts"
  );
  const groups = table(found.groups, [
    { heading: "Group", cell: ({ id }) => id },
    { heading: "Change", cell: ({ change }) => change },
    { heading: "Task", cell: ({ getsTask }) => (getsTask ? "yes" : "no") },
    { heading: "Tool", cell: toolLabel },
    { heading: "Error", cell: ({ title }) => truncate(title, 60) },
    { heading: "Failures", cell: describeChange },
  ]);
  const tools = table(found.tools, [
    { heading: "Tool", cell: toolLabel },
    { heading: "This week", cell: describeNines },
  ]);
  print(`The week from ${formatDate(found.from)} to ${formatDate(found.to)}\n`);
  print(found.groups.length > 0 ? groups : "No error group is new or has spiked.");
  if (found.tools.length > 0) print(`\n${tools}`);
  const habits = found.habits.map((habit) =>
    plain(`${habit.errorClass} in ${habitLabel(habit)}. ${describeHabit(habit)}`),
  );
  if (habits.length > 0) print(["", "Habits, which raise no alert", ...habits].join("\n"));
  if (dryRun) print("\nA dry run: no task was opened, and nothing was posted.");
}

async function mcp({ url }: ServiceOptions): Promise<void> {
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  const { createMcpServer } = await import("../../server/mcp/server.ts");
  const { createRedactStored } = await import("../../intake/redact-stored.ts");
  const client = new ServiceClient(url);
  // The service's settings are not known here.
  const redactStored = createRedactStored({ redaction: { patterns: [], keys: [] } });
  const server = createMcpServer((path, query) => client.json("GET", path, { query }), redactStored);
  await server.connect(new StdioServerTransport());
}
