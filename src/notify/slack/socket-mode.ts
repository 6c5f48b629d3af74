import type { SocketModeClient } from "@slack/socket-mode";
import type { Runtime } from "../../service/runtime.ts";
import type { Job } from "../../shared/job.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { describeFailure, SetupError } from "../outbox/send-errors.ts";
import { revealToken, type Secret } from "../secret.ts";
import type { NotifySettings } from "../settings.ts";
import { clientOptions, QUIET, refusalOf, slackClient } from "./api.ts";
import { pressButton } from "./buttons.ts";

const APP_TOKEN_MEND = "Set TOOLNINES_SLACK_APP_TOKEN to an app-level token (xapp-…) with connections:write.";

export async function testAppToken(settings: NotifySettings["slack"], appToken: Secret): Promise<string> {
  await slackClient({ ...settings, token: appToken })
    .apps.connections.open()
    .catch((failure: unknown) => {
      const refusal = refusalOf(failure);
      throw refusal ? new SetupError(`the app-level token: ${refusal}`, APP_TOKEN_MEND) : failure;
    });
  return "the app-level token can open Socket Mode";
}

/** Takes button presses over a connection that we open, for a service that Slack cannot reach. */
export function socketModeJob(runtime: Runtime, appToken: Secret): Job {
  const { config, log } = runtime;
  let client: SocketModeClient | undefined;
  let lastError: string | undefined;

  async function connect(Client: typeof SocketModeClient): Promise<void> {
    // When its own reconnecting fails, the SDK throws where nothing can catch it, which would end the process.
    const options = { appToken: revealToken(appToken), autoReconnectEnabled: false, logger: QUIET };
    const opening = new Client({ ...options, clientOptions: clientOptions(config.notify.slack) });
    opening.on("disconnected", () => {
      if (client === opening) client = undefined;
    });
    opening.on("interactive", ({ ack, body }: { ack(): Promise<void>; body: unknown }) => {
      pressButton(runtime, body)
        .then(ack)
        .catch((error: unknown) => log.error({ err: error }, "a Slack button failed"));
    });
    client = opening;
    await opening.start();
    lastError = undefined;
  }

  function report(failure: unknown): void {
    client = undefined;
    const error = describeFailure(failure ?? "the connection closed");
    if (error !== lastError) log.error({ error, mend: APP_TOKEN_MEND }, "Slack's buttons are not connected");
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
