import { z } from "zod";
import { routeSchema } from "./route-schema.ts";
import { baseUrl, secretSchema } from "./secret.ts";

const channel = z.string().trim().min(1).describe("The channel's ID, such as C0123456789, or its #name");
const routingKey = secretSchema.describe("The integration key of an Events API v2 integration");
const pagerDutyUrl = baseUrl.default("https://events.pagerduty.com").describe("Use events.eu.pagerduty.com in the EU");
const alertmanagerUrl = secretSchema.describe("Such as http://alertmanager:9093; it may hold user:password@");
const slackWebhookUrl = secretSchema.describe("An incoming webhook's URL. It cannot edit, thread or show pictures.");
const webhookUrl = secretSchema.describe("Where to POST each event");
const webhookSecret = secretSchema.describe("whsec_ and then 24 to 64 bytes in base64");

const destinationSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("slack"), channel }),
  z.strictObject({ type: z.literal("slack-webhook"), url: slackWebhookUrl }),
  z.strictObject({ type: z.literal("pagerduty"), routingKey, apiUrl: pagerDutyUrl }),
  z.strictObject({ type: z.literal("alertmanager"), url: alertmanagerUrl }),
  z.strictObject({ type: z.literal("webhook"), url: webhookUrl, secret: webhookSecret }),
]);
export type DestinationSettings = z.infer<typeof destinationSchema>;

/** One destination of each type needs no entry under `destinations`, and is named after its type. */
export const BUILT_IN_DESTINATIONS = ["slack", "slack-webhook", "pagerduty", "alertmanager", "webhook"];
const RESERVED_NAMES = [...BUILT_IN_DESTINATIONS, "github", "linear", "agent"];

const slack = z.strictObject({
  token: secretSchema.optional().describe("The bot token, xoxb-…"),
  channel: channel.optional(),
  apiUrl: baseUrl.default("https://slack.com/api").describe("Slack's Web API"),
  signingSecret: secretSchema.optional().describe("Turns on buttons, which Slack sends to /webhooks/slack"),
  appToken: secretSchema.optional().describe("An app-level token, xapp-…. Turns on buttons over Socket Mode."),
  webhookUrl: slackWebhookUrl.optional(),
  pictures: z.boolean().default(true).describe("Show the rate against its baseline in each alert"),
});

const storm = z.strictObject({
  threads: z.int().min(1).default(5).describe("The most threads that a channel gets within `minutes`"),
  minutes: z.int().min(1).max(1440).default(10).describe("Further problems within this time share one digest"),
});

const notify = z
  .strictObject({
    slack: slack.prefault({}),
    pagerduty: z.strictObject({ routingKey: routingKey.optional(), apiUrl: pagerDutyUrl }).prefault({}),
    alertmanager: z.strictObject({ url: alertmanagerUrl.optional() }).prefault({}),
    webhook: z.strictObject({ url: webhookUrl.optional(), secret: webhookSecret.optional() }).prefault({}),
    destinations: z.record(z.string(), destinationSchema).default({}).describe("More destinations, by name"),
    routes: z.array(routeSchema).default([]).describe("Tried in order, before those in rules/routes.yaml"),
    storm: storm.prefault({}),
    remindAfterHours: z
      .number()
      .min(0)
      .default(4)
      .describe("Remind a thread of a critical alert that nobody has acknowledged; 0 never does"),
  })
  .superRefine(({ destinations, routes }, context) => {
    const fault = (path: PropertyKey[], message: string): void => context.addIssue({ code: "custom", path, message });
    for (const name of Object.keys(destinations)) {
      if (RESERVED_NAMES.includes(name)) fault(["destinations", name], "this name is reserved");
      if (!/^[\w-]{1,64}$/.test(name)) fault(["destinations", name], "a name holds up to 64 letters, digits, _ and -");
    }
    const names = [...BUILT_IN_DESTINATIONS, ...Object.keys(destinations)];
    for (const [index, route] of routes.entries()) {
      for (const name of route.to?.filter((name) => !names.includes(name)) ?? []) {
        fault(["routes", index, "to"], `no destination is named "${name}"; there are ${names.join(", ")}`);
      }
    }
  });
export type NotifySettings = z.infer<typeof notify>;

export const notifySettings = { notify: notify.prefault({}) };

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const notifyEnvironment: Record<string, string> = {
  SLACK_TOKEN: "notify.slack.token",
  SLACK_CHANNEL: "notify.slack.channel",
  SLACK_API_URL: "notify.slack.apiUrl",
  SLACK_SIGNING_SECRET: "notify.slack.signingSecret",
  SLACK_APP_TOKEN: "notify.slack.appToken",
  SLACK_WEBHOOK_URL: "notify.slack.webhookUrl",
  PAGERDUTY_ROUTING_KEY: "notify.pagerduty.routingKey",
  PAGERDUTY_API_URL: "notify.pagerduty.apiUrl",
  ALERTMANAGER_URL: "notify.alertmanager.url",
  WEBHOOK_URL: "notify.webhook.url",
  WEBHOOK_SECRET: "notify.webhook.secret",
};
