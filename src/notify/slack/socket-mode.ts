import type { Secret } from "../../outbox/secret.ts";
import { SetupError, toSendFailure } from "../../outbox/send-errors.ts";
import type { Job } from "../../shared/job.ts";
import { SECOND_MS } from "../../shared/time.ts";
import type { NotifyDependencies } from "../dependencies.ts";
import { errorCodeOf, slackClient, slackFailure } from "./api.ts";
import { createButtons } from "./buttons.ts";
import type { SlackSettings } from "./settings.ts";
import { createSocket, type Envelope, type SlackSocket } from "./socket.ts";

const APP_TOKEN_REMEDY = "Set TOOLNINES_SLACK_APP_TOKEN to an app-level token (xapp-…) with connections:write.";
/** Slack closes a connection about 10 s after its warning. One that it leaves open would count towards its limit of ten. */
const OVERLAP_MS = 15 * SECOND_MS;
/** Keeps a connection that closes as soon as it opens from being opened again without a pause. */
const MAX_RECONNECTS_PER_RUN = 2;

function appTokenFailure(failure: unknown): unknown {
  const [code, meaning] = [errorCodeOf(failure), slackFailure(failure)];
  const isLasting = code && meaning !== failure && !toSendFailure(meaning).pauseMs;
  return isLasting ? new SetupError(`the app-level token: ${code}`, APP_TOKEN_REMEDY) : meaning;
}

export async function testAppToken(settings: SlackSettings, appToken: Secret): Promise<string> {
  await slackClient({ ...settings, token: appToken })
    .apps.connections.open()
    .catch((failure: unknown) => {
      throw appTokenFailure(failure);
    });
  return "the app-level token can open Socket Mode";
}

/** Takes button presses over a connection that we open, for a service that Slack cannot reach. */
export function socketModeJob(dependencies: NotifyDependencies, appToken: Secret): Job {
  const { config, clock, log } = dependencies;
  const buttons = createButtons(dependencies);
  const sockets = new Set<SlackSocket>();
  /** Whether a connection is open or opening that Slack has not asked to replace. */
  let hasConnection = false;
  let [reconnects, pausedUntil, isStopping] = [0, 0, false];
  let lastError: string | undefined;

  function onEnvelope({ body, envelope_id, ack }: Envelope): void {
    // A press that failed is in the log, and with no acknowledgement Slack shows an error.
    buttons
      .press(body, envelope_id)
      .then(() => ack().catch((error: unknown) => log.warn({ err: error }, "a Slack button was not acknowledged")))
      .catch(() => undefined);
  }

  /** Resolves once it needs a successor. It may stay open for a while after that. */
  async function hold(): Promise<void> {
    let onRefresh = (): void => undefined;
    const refreshAsked = new Promise<void>((resolve) => {
      onRefresh = resolve;
    });
    const socket = await createSocket(config.notify.slack, appToken, { onEnvelope, onRefresh });
    if (isStopping) return;
    const earlier = [...sockets];
    sockets.add(socket);
    socket.closed.then(() => sockets.delete(socket));
    await socket.open();
    lastError = undefined;
    for (const one of earlier) setTimeout(one.close, OVERLAP_MS).unref();
    await Promise.race([refreshAsked, socket.closed]);
  }

  function report(failure: unknown): void {
    const { error, remedy, pauseMs } = toSendFailure(appTokenFailure(failure));
    pausedUntil = clock() + pauseMs;
    if (error !== lastError) log.error({ error, mend: remedy ?? undefined }, "Slack's buttons are not connected");
    lastError = error;
  }

  async function stayConnected(): Promise<void> {
    hasConnection = true;
    try {
      do await hold();
      while (!isStopping && ++reconnects <= MAX_RECONNECTS_PER_RUN);
    } catch (failure) {
      if (!isStopping) report(failure);
    }
    hasConnection = false;
  }

  return {
    name: "slack-buttons",
    everyMs: 5 * SECOND_MS,
    async run(now) {
      reconnects = 0;
      if (!hasConnection && now >= pausedUntil) void stayConnected();
    },
    async stop() {
      isStopping = true;
      // Before the sockets close, for the acknowledgements, and after, for a press that came meanwhile.
      await buttons.finish();
      await Promise.all([...sockets].map((socket) => socket.close()));
      await buttons.finish();
    },
  };
}
