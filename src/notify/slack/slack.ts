import type { KnownBlock } from "@slack/web-api";
import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import { put, type RecordChange } from "../../store/records.ts";
import type { Destination, Notice, Sending } from "../destination.ts";
import { TEST_TITLE } from "../paging/page-text.ts";
import type { NotifySettings } from "../settings.ts";
import { threadId } from "../thread.ts";
import { alertMessage, LOUD, updateMessage } from "./alert-message.ts";
import { refusalOf, slackClient, slackFailure } from "./api.ts";
import { paragraph, plainText } from "./blocks.ts";
import { chartOf, drawChart } from "./chart.ts";
import { INERT, postOnce } from "./post-once.ts";
import { sweepMessage } from "./sweep-message.ts";
import { textChart } from "./text-chart.ts";

const pictureSchema = z.object({ fileId: z.string(), caption: z.string(), deliveryId: z.string() });
type Picture = z.infer<typeof pictureSchema>;

const headSchema = z.object({
  id: z.string(),
  channel: z.string(),
  ts: z.string(),
  /** The picture that the message shows, and the one that Slack may still be processing. */
  picture: pictureSchema.nullable(),
  upload: pictureSchema.nullable(),
});
type Head = z.infer<typeof headSchema>;

/** The message that heads a thread. Written by its destination's sender alone. */
const HEAD: RecordKind<Head> = { name: "slack_message", schema: headSchema, id: ({ id }) => id };

const completedSchema = z.object({ files: z.tuple([z.object({ files: z.tuple([z.object({ id: z.string() })]) })]) });

function imageOf({ fileId, caption }: Picture): KnownBlock {
  return { type: "image", slack_file: { id: fileId }, alt_text: caption, title: plainText(caption, 200) };
}

const rethrow = (failure: unknown): never => {
  throw slackFailure(failure);
};

export function slack(name: string, channel: string, settings: NotifySettings["slack"]): Destination {
  const hasButtons = Boolean(settings.signingSecret || settings.appToken);

  async function messageOf(notice: Notice, sending: Sending, picture: Picture | null) {
    const chart = picture ? imageOf(picture) : await textChart(notice, sending);
    return alertMessage(notice, sending.runtime.config, { hasButtons, chart });
  }

  async function edit(head: Head, notice: Notice, sending: Sending): Promise<void> {
    const message = await messageOf(notice, sending, head.picture);
    await slackClient(settings).chat.update({ channel: head.channel, ts: head.ts, ...message, parse: "none" });
  }

  async function refresh(head: Head, notice: Notice, sending: Sending): Promise<RecordChange[]> {
    try {
      await edit(head, notice, sending);
      return [];
    } catch (failure) {
      // The picture's file may have been deleted.
      if (!head.picture || refusalOf(failure) !== "invalid_blocks") throw failure;
      await edit({ ...head, picture: null }, notice, sending);
      return [put(HEAD, { ...head, picture: null })];
    }
  }

  async function addPicture(head: Head, notice: Notice, sending: Sending): Promise<RecordChange[]> {
    const { runtime, delivery, now } = sending;
    let picture = head.upload;
    if (picture?.deliveryId !== delivery.id) {
      const chart = await chartOf(runtime.store.db, notice.alerts[0], now);
      if (!chart) return [];
      const answer = await slackClient(settings).filesUploadV2({ file: drawChart(chart), filename: "rate.png" });
      picture = {
        fileId: completedSchema.parse(answer).files[0].files[0].id,
        caption: chart.caption,
        deliveryId: delivery.id,
      };
      await runtime.store.records.save(put(HEAD, { ...head, upload: picture }));
    }
    const illustrated = { ...head, picture, upload: null };
    await edit(illustrated, notice, sending).catch((failure: unknown) => {
      throw refusalOf(failure) === "invalid_blocks" ? new Error("Slack has yet to process the picture") : failure;
    });
    return [put(HEAD, illustrated)];
  }

  async function send(notice: Notice, sending: Sending): Promise<RecordChange[]> {
    const { runtime, delivery } = sending;
    const id = threadId(name, delivery.subject);
    const head = await runtime.store.records.get(HEAD, id);
    if (!head) {
      // If the first message never arrived, the next news takes its place.
      if (delivery.isMinor || notice.reason === "repair") return [];
      const place = await postOnce(
        slackClient(settings),
        { channel },
        await messageOf(notice, sending, null),
        delivery,
      );
      return [put(HEAD, { id, ...place, picture: null, upload: null })];
    }
    if (notice.reason === "opened") return [];
    if (notice.reason === "refresh") return refresh(head, notice, sending);
    if (notice.reason === "picture") return addPicture(head, notice, sending);
    await postOnce(
      slackClient(settings),
      { channel: head.channel, threadTs: head.ts, isBroadcast: LOUD.includes(notice.reason) },
      updateMessage(notice, delivery),
      delivery,
    );
    return [];
  }

  return {
    name,
    // A channel takes one message a second, and an app 50 edits a minute.
    spacingMs: 1200,
    isChat: true,
    reasons: [
      "opened",
      "reopened",
      "escalated",
      "joined",
      "acknowledged",
      "reminder",
      "resolved",
      "repair",
      "refresh",
      ...(settings.pictures ? ["picture" as const] : []),
    ],
    onlyWhileFiring: LOUD,
    send: (notice, sending) => send(notice, sending).catch(rethrow),
    async sendSweep(sweep, { runtime, delivery }) {
      await postOnce(slackClient(settings), { channel }, sweepMessage(sweep, runtime.config), delivery).catch(rethrow);
    },
    async test() {
      const post = { channel, text: TEST_TITLE, blocks: [paragraph(TEST_TITLE)], ...INERT };
      const answer = await slackClient(settings).chat.postMessage(post).catch(rethrow);
      const scopes = answer.response_metadata?.scopes;
      const lacks = (scope: string): boolean => scopes !== undefined && !scopes.includes(scope);
      const notes = [
        settings.pictures && lacks("files:write") && "without the files:write scope, charts are drawn in text",
        lacks("channels:history") && lacks("groups:history") && "without a history scope, a message can repeat",
        answer.channel !== channel && `give the channel by its ID, ${answer.channel}, so that no message can repeat`,
      ];
      return [`posted to ${channel}`, ...notes].filter(Boolean).join("; ");
    },
  };
}
