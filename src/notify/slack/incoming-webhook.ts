import type { Destination } from "../destination.ts";
import { postJson } from "../outbox/post-json.ts";
import { TEST_TITLE } from "../paging/page-text.ts";
import { reveal, type Secret } from "../secret.ts";
import { alertMessage, LOUD, updateMessage } from "./alert-message.ts";
import { type Message, paragraph } from "./blocks.ts";
import { INERT } from "./post-once.ts";
import { sweepMessage } from "./sweep-message.ts";
import { textChart } from "./text-chart.ts";

/** It can neither edit nor thread, so it gets only the news that is worth a message in the channel. */
export function incomingWebhook(name: string, settings: { url: Secret }): Destination {
  function post(message: Message, now: number): Promise<void> {
    const mend = "Make a new incoming webhook for a channel that is not archived, and give its URL.";
    return postJson({ url: reveal(settings.url), body: JSON.stringify({ ...message, ...INERT }), mend }, now);
  }

  return {
    name,
    spacingMs: 1000,
    isChat: true,
    reasons: ["opened", "reopened", "escalated", "joined", "reminder", "resolved"],
    onlyWhileFiring: LOUD,
    async send(notice, sending) {
      const { reason, thread, alerts } = notice;
      if (reason === "joined" && !thread.isStorm) return [];
      const message =
        reason === "opened" || thread.isStorm
          ? alertMessage(notice, sending.runtime.config, { hasButtons: false, chart: await textChart(notice, sending) })
          : updateMessage(notice, sending.delivery, reason === "resolved" ? alerts[0].title : undefined);
      await post(message, sending.now);
      return [];
    },
    sendSweep: (sweep, { runtime, now }) => post(sweepMessage(sweep, runtime.config), now),
    async test(now) {
      await post({ text: TEST_TITLE, blocks: [paragraph(TEST_TITLE)] }, now);
      return "posted a message";
    },
  };
}
