import { defineDestination, UPDATE_REASONS } from "../destination.ts";
import { BROADCAST_REASONS } from "../slack/alert-message.ts";
import { channel } from "../slack/settings.ts";

export const slack = defineDestination({
  type: "slack",
  fields: { channel },
  fromSlackSection: ({ token, channel }) => (token ? { channel } : undefined),
  create({ channel }, settings) {
    // Slack's SDK takes a while to load, and every command that reads the settings loads this file.
    const load = async () => (await import("../slack/threads.ts")).slackThreads(channel, settings);
    return {
      // A channel takes one message a second, and an app 50 edits a minute.
      spacingMs: 1200,
      isChat: true,
      reasons: [...UPDATE_REASONS, "repair", "refresh", ...(settings.pictures ? ["picture" as const] : [])],
      onlyWhileFiring: BROADCAST_REASONS,
      send: async (notice, context) => (await load()).send(notice, context),
      sendSweep: async (sweep, context) => (await load()).sendSweep(sweep, context),
      test: async (now) => (await load()).test(now),
    };
  },
});
