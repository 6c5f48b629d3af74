import type { DestinationType } from "./destination.ts";
import { alertmanager } from "./destinations/alertmanager.ts";
import { pagerDuty } from "./destinations/pagerduty.ts";
import { slack } from "./destinations/slack.ts";
import { slackWebhook } from "./destinations/slack-webhook.ts";
import { webhook } from "./destinations/webhook.ts";

/** The settings, variables, default routes and `notify test` all follow from this list. */
export const DESTINATION_TYPES: readonly DestinationType[] = [slack, slackWebhook, pagerDuty, alertmanager, webhook];
