import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
} from "@slack/web-api";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { REQUEST_TIMEOUT_MS } from "../outbox/attempts.ts";
import { RateLimitError, RefusedError, SetupError } from "../outbox/send-errors.ts";
import { revealToken } from "../secret.ts";
import type { NotifySettings } from "../settings.ts";

const ignore = (): void => undefined;
/** Failures reach our log through the outbox. The SDK's own lines would break its JSON. */
export const QUIET: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** Left to itself the SDK repeats a post whose answer was lost, which makes a second message. */
export function clientOptions({ apiUrl }: NotifySettings["slack"]) {
  return {
    slackApiUrl: `${apiUrl}/`,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: REQUEST_TIMEOUT_MS,
  };
}

export function slackClient(settings: NotifySettings["slack"]): WebClient {
  if (!settings.token) throw new SetupError("there is no bot token", "Set TOOLNINES_SLACK_TOKEN.");
  return new WebClient(revealToken(settings.token), { ...clientOptions(settings), logger: QUIET });
}

const NEW_TOKEN = "Set TOOLNINES_SLACK_TOKEN to the app's Bot User OAuth Token (xoxb-…), and restart.";
const ASK_ADMIN = "Ask a workspace admin to let the app post in this channel, from this address.";
const MENDS: Record<string, string> = {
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
  missing_scope: "Give the app the scopes in deploy/slack-app-manifest.yaml, and install it again.",
};
const PASSING = [
  "service_unavailable",
  "internal_error",
  "fatal_error",
  "request_timeout",
  "team_added_to_org",
  "org_login_required",
];

/** The word with which Slack refused a call, if it did. */
export const refusalOf = (failure: unknown): string | undefined =>
  failure instanceof WebAPIPlatformError ? failure.data.error : undefined;

/** The error that tells the outbox what to do. */
export function slackFailure(failure: unknown): unknown {
  if (failure instanceof WebAPIRateLimitedError)
    return new RateLimitError("ratelimited", failure.retryAfter * SECOND_MS);
  if (failure instanceof WebAPIHTTPError && failure.statusCode < 500) {
    return new SetupError(`HTTP ${failure.statusCode}`, "Check TOOLNINES_SLACK_API_URL, and any proxy on the way.");
  }
  const word = refusalOf(failure);
  if (word === undefined || PASSING.includes(word)) return failure;
  if (word === "ratelimited" || word === "rate_limited") return new RateLimitError(word, MINUTE_MS);
  const mend = MENDS[word];
  return mend ? new SetupError(word, mend) : new RefusedError(word);
}
