import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
} from "@slack/web-api";
import { REQUEST_TIMEOUT_MS } from "../../model/delivery.ts";
import { revealToken } from "../../outbox/secret.ts";
import { RateLimitError, RefusedError, SetupError } from "../../outbox/send-errors.ts";
import { outboundFetch } from "../../shared/network/outbound.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import type { SlackSettings } from "./settings.ts";

const ignore = (): void => undefined;
/** Failures reach our log through the outbox. The SDK's own lines would break its JSON. */
export const SILENT_LOGGER: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** Left to itself the SDK repeats a post whose answer was lost, which makes a second message. */
export function clientOptions({ apiUrl }: SlackSettings) {
  return {
    slackApiUrl: `${apiUrl}/`,
    fetch: outboundFetch,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: REQUEST_TIMEOUT_MS,
  };
}

export function slackClient(settings: SlackSettings): WebClient {
  if (!settings.token) throw new SetupError("there is no bot token", "Set TOOLNINES_SLACK_TOKEN.");
  return new WebClient(revealToken(settings.token), { ...clientOptions(settings), logger: SILENT_LOGGER });
}

const NEW_TOKEN = "Set TOOLNINES_SLACK_TOKEN to the app's Bot User OAuth Token (xoxb-…), and restart.";
const ASK_ADMIN = "Ask a workspace admin to let the app post in this channel, from this address.";
const REMEDIES: Record<string, string> = {
  invalid_auth: NEW_TOKEN,
  not_authed: NEW_TOKEN,
  token_revoked: NEW_TOKEN,
  token_expired: NEW_TOKEN,
  account_inactive: NEW_TOKEN,
  not_allowed_token_type: NEW_TOKEN,
  channel_not_found: "Give the channel's ID, such as C0123456789, and invite the app to it with /invite.",
  not_in_channel: "Invite the app to the channel with /invite.",
  is_archived: "Unarchive the channel, or choose another.",
  restricted_action: ASK_ADMIN,
  restricted_action_read_only_channel: ASK_ADMIN,
  restricted_action_thread_only_channel: ASK_ADMIN,
  team_access_not_granted: ASK_ADMIN,
  no_permission: ASK_ADMIN,
  access_denied: ASK_ADMIN,
  accesslimited: ASK_ADMIN,
  ekm_access_denied: ASK_ADMIN,
  enterprise_is_restricted: ASK_ADMIN,
  message_limit_exceeded: "The workspace has reached its plan's limit on messages. Ask a workspace admin.",
  missing_scope: "Give the app the scopes in deploy/slack-app-manifest.yaml, and install it again.",
};
const TEMPORARY_ERRORS = [
  "service_unavailable",
  "internal_error",
  "fatal_error",
  "request_timeout",
  "team_added_to_org",
  "org_login_required",
];

/** The code with which Slack refused a call, if it did. */
export const errorCodeOf = (failure: unknown): string | undefined =>
  failure instanceof WebAPIPlatformError ? failure.data.error : undefined;

/** The error that tells the outbox what to do. */
export function slackFailure(failure: unknown): unknown {
  if (failure instanceof WebAPIRateLimitedError)
    return new RateLimitError("ratelimited", failure.retryAfter * SECOND_MS);
  if (failure instanceof WebAPIHTTPError && failure.statusCode < 500) {
    return new SetupError(`HTTP ${failure.statusCode}`, "Check TOOLNINES_SLACK_API_URL, and any proxy on the way.");
  }
  const code = errorCodeOf(failure);
  if (code === undefined || TEMPORARY_ERRORS.includes(code)) return failure;
  if (code === "ratelimited" || code === "rate_limited") return new RateLimitError(code, MINUTE_MS);
  const remedy = REMEDIES[code];
  return remedy ? new SetupError(code, remedy) : new RefusedError(code);
}
