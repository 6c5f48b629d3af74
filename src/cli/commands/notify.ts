import { type Command, Option } from "commander";
import type { DeliveryView } from "../../model/delivery.ts";
import type { FailingDestination } from "../../outbox/health.ts";
import { UserError } from "../../shared/errors.ts";
import { formatClockSeconds, formatDate } from "../../shared/format.ts";
import { proxyWarnings } from "../../shared/network/proxy-variables.ts";
import { ServiceClient } from "../client.ts";
import { configOption, jsonOption, serviceCommand } from "../options.ts";
import { plain, print, printJson, table, tell } from "../output.ts";

const DELIVERIES_SHOWN = 50;

export function addNotifyCommands(program: Command): void {
  const notify = program.command("notify").description("check where alerts and repairs are sent");
  notify
    .command("test")
    .description("try every destination with this shell's settings, and say what is wrong")
    .argument("[destination...]", "only these, such as slack or github")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(test);
  serviceCommand(notify, "log", "list the latest deliveries, and the destinations that are failing")
    .addOption(
      new Option("--state <state>", "only those in this state").choices(["pending", "blocked", "sent", "failed"]),
    )
    .action(log);
}

async function test(names: string[], options: { config?: string; json?: boolean }): Promise<void> {
  const { loadConfig } = await import("../../config/load.ts");
  const { tryDestinations } = await import("../../notify/try-destinations.ts");
  for (const warning of proxyWarnings()) tell(warning);
  const results = await tryDestinations(loadConfig(options.config), names, Date.now);
  if (results.length === 0) {
    throw new UserError(
      "No destination is set up. For Slack, set TOOLNINES_SLACK_TOKEN and TOOLNINES_SLACK_CHANNEL; docs/notifications.md has the others.",
    );
  }
  if (results.some(({ ok }) => !ok)) process.exitCode = 1;
  if (options.json) return printJson({ destinations: results });
  for (const { destination, ok, detail, mend } of results) {
    print(plain(`${ok ? "ok    " : "FAILED"}  ${destination}: ${detail}`));
    if (mend) print(`        ${mend}`);
  }
}

async function log({ url, state, json }: { url: string; state?: string; json?: boolean }): Promise<void> {
  const query = { state, limit: DELIVERIES_SHOWN };
  const answer = await new ServiceClient(url).json<{ deliveries: DeliveryView[]; failing: FailingDestination[] }>(
    "GET",
    "/api/v1/deliveries",
    { query },
  );
  if (json) return printJson(answer);
  if (answer.deliveries.length === 0) return print("No deliveries.");
  print(
    table(answer.deliveries, [
      { heading: "Time", cell: ({ createdAt }) => `${formatDate(createdAt)}T${formatClockSeconds(createdAt)}Z` },
      { heading: "Destination", cell: ({ destination }) => destination },
      { heading: "Reason", cell: ({ reason }) => reason },
      { heading: "State", cell: (delivery) => delivery.state },
      { heading: "Tries", cell: ({ attempts }) => `${attempts}`, alignRight: true },
      { heading: "Error", cell: ({ error }) => error ?? "" },
    ]),
  );
  for (const { destination, error, mend } of answer.failing)
    print(`\n${plain(`${destination} is failing: ${error}. ${mend ?? ""}`)}`);
}
