import { postJson } from "../../outbox/http.ts";
import { reveal } from "../../outbox/secret.ts";
import { defineDestination, TEST_TITLE } from "../destination.ts";
import { alertMessage, BROADCAST_REASONS, updateMessage } from "../slack/alert-message.ts";
import { type Message, NO_AUTO_FORMATTING, paragraph } from "../slack/blocks.ts";
import { textChart } from "../slack/chart.ts";
import { webhookUrl } from "../slack/settings.ts";
import { sweepMessage } from "../slack/sweep-message.ts";

const REMEDY = "Make a new incoming webhook for a channel that is not archived, and give its URL.";

/** It can neither edit nor thread, so it gets only the updates that are worth a message in the channel. */
export const slackWebhook = defineDestination({
  type: "slack-webhook",
  fields: { url: webhookUrl },
  fromSlackSection: ({ webhookUrl }) => ({ url: webhookUrl }),
  create({ url }, { pictures }) {
    const post = (message: Message) => postJson(reveal(url), { ...message, ...NO_AUTO_FORMATTING }, REMEDY);
    return {
      spacingMs: 1000,
      isChat: true,
      reasons: ["opened", "reopened", "escalated", "joined", "reminder", "resolved"],
      onlyWhileFiring: BROADCAST_REASONS,
      async send(notice, context) {
        const { reason, thread, alerts } = notice;
        if (reason === "opened" || thread.isStorm) {
          const chart = pictures ? await textChart(notice, context) : undefined;
          await post(alertMessage(notice, context, { hasButtons: false, chart }));
        } else if (reason !== "joined") {
          await post(updateMessage(notice, context.delivery, reason === "resolved" ? alerts[0].title : undefined));
        }
        return [];
      },
      sendSweep: (sweep, context) => post(sweepMessage(sweep, context)),
      async test() {
        await post({ text: TEST_TITLE, blocks: [paragraph(TEST_TITLE)] });
        return "posted a message";
      },
    };
  },
});
