import { z } from "zod";
import { revealToken, type Secret } from "../../outbox/secret.ts";
import { outboundDispatcher } from "../../shared/network/outbound.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { clientOptions, SILENT_LOGGER } from "./api.ts";
import type { SlackSettings } from "./settings.ts";

/** For the request of an address, the handshake and Slack's greeting together. */
const GREETING_TIMEOUT_MS = 30 * SECOND_MS;

const refreshSchema = z.object({ type: z.literal("disconnect"), reason: z.enum(["warning", "refresh_requested"]) });

function asksForRefresh(message: unknown): boolean {
  try {
    return refreshSchema.safeParse(JSON.parse(`${message}`)).success;
  } catch {
    return false;
  }
}

export interface Envelope {
  envelope_id: string;
  body: unknown;
  ack(): Promise<void>;
}

export interface SocketListeners {
  onEnvelope(envelope: Envelope): void;
  /** Slack will close it soon, and goes on sending until then. */
  onRefresh(): void;
}

export interface SlackSocket {
  /** Resolves at Slack's greeting. */
  open(): Promise<void>;
  closed: Promise<void>;
  close(): Promise<void>;
}

/** One connection of Socket Mode, which is never opened again. */
export async function createSocket(
  settings: SlackSettings,
  appToken: Secret,
  { onEnvelope, onRefresh }: SocketListeners,
): Promise<SlackSocket> {
  const { SocketModeClient } = await import("@slack/socket-mode");
  const closing = new AbortController();
  // The WebSocket does not pass on why it could not connect.
  let connectionError: Error | undefined;
  const dispatcher = (await outboundDispatcher(closing.signal))?.on("connectionError", (_origin, _targets, error) => {
    connectionError = error;
  });
  const client = new SocketModeClient({
    appToken: revealToken(appToken),
    // When its own reconnecting fails, the SDK throws where nothing can catch it, which would end the process.
    autoReconnectEnabled: false,
    logger: SILENT_LOGGER,
    clientOptions: clientOptions(settings),
    dispatcher,
  });
  // Without its own reconnecting, the SDK would close at the warning, so that message is kept from it.
  const sdkListeners = client.listeners("ws_message");
  client.removeAllListeners("ws_message").on("ws_message", (message: unknown, ...rest: unknown[]) => {
    if (asksForRefresh(message)) return onRefresh();
    for (const listener of sdkListeners) listener(message, ...rest);
  });
  client.on("interactive", onEnvelope);

  const close = (): Promise<void> => client.disconnect();
  return {
    async open() {
      const timer = setTimeout(close, GREETING_TIMEOUT_MS).unref();
      try {
        await client.start();
      } catch (failure) {
        await close();
        throw connectionError ?? failure ?? new Error("the connection closed before Slack's greeting");
      } finally {
        clearTimeout(timer);
      }
    },
    closed: new Promise<void>((resolve) => client.once("disconnected", resolve)).then(() => closing.abort()),
    close,
  };
}
