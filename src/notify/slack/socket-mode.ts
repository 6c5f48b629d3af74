import type { SocketModeClient } from "@slack/socket-mode";
import { revealToken, type Secret } from "../../outbox/secret.ts";
import { SetupError, toSendFailure } from "../../outbox/send-errors.ts";
import type { Job } from "../../shared/job.ts";
import { SECOND_MS } from "../../shared/time.ts";
import type { NotifyDependencies } from "../dependencies.ts";
import { clientOptions, errorCodeOf, SILENT_LOGGER, slackClient } from "./api.ts";
import { pressButton } from "./buttons.ts";
import type { SlackSettings } from "./settings.ts";

const APP_TOKEN_REMEDY = "Set TOOLNINES_SLACK_APP_TOKEN to an app-level token (xapp-…) with connections:write.";

export async function testAppToken(settings: SlackSettings, appToken: Secret): Promise<string> {
  await slackClient({ ...settings, token: appToken })
    .apps.connections.open()
    .catch((failure: unknown) => {
      const code = errorCodeOf(failure);
      throw code ? new SetupError(`the app-level token: ${code}`, APP_TOKEN_REMEDY) : failure;
    });
  return "the app-level token can open Socket Mode";
}

/** Takes button presses over a connection that we open, for a service that Slack cannot reach. */
export function socketModeJob(dependencies: NotifyDependencies, appToken: Secret): Job {
  const { config, log } = dependencies;
  let client: SocketModeClient | undefined;
  let lastError: string | undefined;

  async function connect(Client: typeof SocketModeClient): Promise<void> {
    // When its own reconnecting fails, the SDK throws where nothing can catch it, which would end the process.
    const options = { appToken: revealToken(appToken), autoReconnectEnabled: false, logger: SILENT_LOGGER };
    const opening = new Client({ ...options, clientOptions: clientOptions(config.notify.slack) });
    opening.on("disconnected", () => {
      if (client === opening) client = undefined;
    });
    opening.on("interactive", ({ ack, body }: { ack(): Promise<void>; body: unknown }) => {
      pressButton(dependencies, body)
        .then(ack)
        .catch((error: unknown) => log.error({ err: error }, "a Slack button failed"));
    });
    client = opening;
    await opening.start();
    lastError = undefined;
  }

  function report(failure: unknown): void {
    client = undefined;
    const { error } = toSendFailure(failure ?? "the connection closed");
    if (error !== lastError) log.error({ error, mend: APP_TOKEN_REMEDY }, "Slack's buttons are not connected");
    lastError = error;
  }

  return {
    name: "slack-buttons",
    everyMs: 5 * SECOND_MS,
    async run() {
      if (client) return;
      const { SocketModeClient } = await import("@slack/socket-mode");
      // Not awaited: a greeting that never comes must not hold up a shutdown.
      connect(SocketModeClient).catch(report);
    },
    async stop() {
      await client?.disconnect();
    },
  };
}
