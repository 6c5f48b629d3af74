import { z } from "zod";
import { routeSchema } from "../model/route.ts";
import type { RepairConfig } from "../repair/settings.ts";
import { DESTINATION_TYPES } from "./destination-types.ts";
import { slackSection } from "./slack/settings.ts";

const BUILT_IN_DESTINATIONS = DESTINATION_TYPES.map(({ type }) => type);
const RESERVED_NAMES = [...BUILT_IN_DESTINATIONS, "github", "linear", "agent"];

const entries = DESTINATION_TYPES.map(({ type, fields }) => z.strictObject({ type: z.literal(type), ...fields }));
type Entry = (typeof entries)[number];
const destinationSchema = z.discriminatedUnion("type", entries as [Entry, ...Entry[]]);

const sections = DESTINATION_TYPES.filter(({ fromSlackSection }) => !fromSlackSection).map(
  ({ type, fields }) => [type, z.strictObject(fields).partial().prefault({})] as const,
);

const storm = z.strictObject({
  threads: z.int().min(1).default(5).describe("The most threads that a channel gets within `minutes`"),
  minutes: z.int().min(1).max(1440).default(10).describe("Further problems within this time share one digest"),
});

const notify = z
  .strictObject({
    slack: slackSection.prefault({}),
    ...Object.fromEntries(sections),
    destinations: z.record(z.string(), destinationSchema).default({}).describe("More destinations, by name"),
    routes: z.array(routeSchema).default([]).describe("Tried in order, before the default routes"),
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

export type NotifyConfig = RepairConfig & { notify: NotifySettings };

export const notifySettings = { notify: notify.prefault({}) };

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const notifyEnvironment: Record<string, string> = {
  SLACK_TOKEN: "notify.slack.token",
  SLACK_CHANNEL: "notify.slack.channel",
  SLACK_API_URL: "notify.slack.apiUrl",
  SLACK_SIGNING_SECRET: "notify.slack.signingSecret",
  SLACK_APP_TOKEN: "notify.slack.appToken",
  SLACK_WEBHOOK_URL: "notify.slack.webhookUrl",
  ...Object.fromEntries(
    DESTINATION_TYPES.flatMap(({ type, variables = {} }) =>
      Object.entries(variables).map(([field, variable]) => [variable, `notify.${type}.${field}`]),
    ),
  ),
};
