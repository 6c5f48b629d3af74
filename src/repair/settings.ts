import { validate } from "node-cron";
import { z } from "zod";
import type { Site } from "../model/links.ts";
import { matchSchema, type Route, repositorySchema } from "../model/route.ts";
import { baseUrl, secretSchema } from "../outbox/secret.ts";

const github = z.strictObject({
  token: secretSchema.optional().describe("A token that may write issues"),
  repo: repositorySchema.optional().describe("Where issues go unless a route names another repository"),
  apiUrl: baseUrl.default("https://api.github.com").describe("For Enterprise Server, https://HOST/api/v3"),
  appId: z
    .union([z.string().min(1), z.int()])
    .optional()
    .describe("A GitHub App's ID, in place of a token"),
  privateKey: secretSchema.optional().describe("The App's private key, in PEM"),
  webhookSecret: secretSchema.optional().describe("Turns on /webhooks/github, so that a close is seen at once"),
  labels: z.array(z.string().min(1)).default([]).describe("Labels for new issues, beside `toolnines`"),
});

const linear = z.strictObject({
  apiKey: secretSchema.optional().describe("A personal API key"),
  team: z.string().min(1).optional().describe("The key of the team that gets the issues, such as ENG"),
  apiUrl: baseUrl.default("https://api.linear.app/graphql").describe("Linear's GraphQL API"),
  webhookSecret: secretSchema.optional().describe("Turns on /webhooks/linear, so that a close is seen at once"),
});

const agent = z.strictObject({
  provider: z.enum(["cursor", "copilot", "claude"]).optional().describe("Hands each filed issue to a cloud agent"),
  match: z.array(matchSchema).default([{}]).describe("The repairs that get an agent; all of them by default"),
  maxRunning: z.int().min(1).default(2).describe("The most agents at work at once"),
  timeoutHours: z.number().positive().default(4).describe("An agent with no result by then stops counting as at work"),
  branch: z.string().min(1).optional().describe("Where Cursor or Copilot starts; the default branch when absent"),
  label: z.string().min(1).default("claude").describe("The label that starts Claude's workflow"),
  cursor: z
    .strictObject({
      apiKey: secretSchema.optional().describe("A Cursor API key"),
      apiUrl: baseUrl.default("https://api.cursor.com").describe("Cursor's API"),
      model: z.string().min(1).optional().describe("The model's id; Cursor's default when absent"),
    })
    .prefault({}),
});

const verification = z.strictObject({
  leastHours: z.number().min(0).default(1).describe("The shortest time after a close before a fix counts as verified"),
  deployHours: z
    .number()
    .min(0)
    .default(24)
    .describe("For calls without a harnessVersion: how long after a close the fix may take to be deployed"),
  ignoreLabels: z
    .array(z.string().min(1))
    .default([])
    .describe("Labels and experiments that verification never waits for, such as one that only failed calls carry"),
});

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const sweep = z.strictObject({
  enabled: z.boolean().default(true).describe("Run the sweep on its schedule"),
  cron: z
    .string()
    .trim()
    .refine(
      (cron) => cron.split(/\s+/).length === 5 && validate(cron),
      'expected five cron fields, such as "0 9 * * 1"',
    )
    .default("0 9 * * 1")
    .describe("When it runs; Mondays at 09:00 by default"),
  timeZone: z
    .string()
    .refine(isTimeZone, "expected a time zone such as Europe/Berlin")
    .default("UTC")
    .describe("The zone that `cron` is read in"),
  fileExpected: z.boolean().default(true).describe("Also give a task to groups of expected errors that it finds"),
});

const repair = z.strictObject({
  github: github.prefault({}),
  linear: linear.prefault({}),
  also: z
    .array(matchSchema)
    .default([{ kind: ["reasoning_dropped", "release_regression"] }])
    .describe("Alerts that get a task automatically, beside those for Unknown errors"),
  schemaChanges: z
    .boolean()
    .default(true)
    .describe("Open a task when a release makes a tool refuse far more arguments"),
  dailyCap: z.int().min(0).default(10).describe("The most issues filed automatically in any 24 hours"),
  dryRun: z
    .union([z.boolean(), z.stringbool()])
    .default(false)
    .describe("Keep tasks, and write nothing to a tracker or an agent"),
  agent: agent.prefault({}),
  verification: verification.prefault({}),
  sweep: sweep.prefault({}),
});
export type RepairSettings = z.infer<typeof repair>;

export interface RepairConfig extends Site {
  repair: RepairSettings;
  /** A route can name where a repair is filed. */
  notify: { routes: readonly Route[] };
}

export const repairSettings = { repair: repair.prefault({}) };

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const repairEnvironment: Record<string, string> = {
  GITHUB_TOKEN: "repair.github.token",
  GITHUB_REPO: "repair.github.repo",
  GITHUB_API_URL: "repair.github.apiUrl",
  GITHUB_APP_ID: "repair.github.appId",
  GITHUB_PRIVATE_KEY: "repair.github.privateKey",
  GITHUB_WEBHOOK_SECRET: "repair.github.webhookSecret",
  LINEAR_API_KEY: "repair.linear.apiKey",
  LINEAR_TEAM: "repair.linear.team",
  LINEAR_API_URL: "repair.linear.apiUrl",
  LINEAR_WEBHOOK_SECRET: "repair.linear.webhookSecret",
  AGENT: "repair.agent.provider",
  CURSOR_API_KEY: "repair.agent.cursor.apiKey",
  CURSOR_API_URL: "repair.agent.cursor.apiUrl",
  REPAIR_DRY_RUN: "repair.dryRun",
};
