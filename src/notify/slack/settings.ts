import { z } from "zod";
import { baseUrl, secretSchema } from "../../outbox/secret.ts";

export const channel = z.string().trim().min(1).describe("The channel's ID, such as C0123456789, or its #name");
export const webhookUrl = secretSchema.describe("An incoming webhook's URL. It cannot edit, thread or show pictures.");

export const slackSection = z.strictObject({
  token: secretSchema.optional().describe("The bot token, xoxb-…"),
  channel: channel.optional(),
  apiUrl: baseUrl.default("https://slack.com/api").describe("Slack's Web API"),
  signingSecret: secretSchema.optional().describe("Turns on buttons, which Slack sends to /webhooks/slack"),
  appToken: secretSchema.optional().describe("An app-level token, xapp-…. Turns on buttons over Socket Mode."),
  webhookUrl: webhookUrl.optional(),
  pictures: z.boolean().default(true).describe("Show the rate against its baseline in each alert"),
});
export type SlackSettings = z.infer<typeof slackSection>;
