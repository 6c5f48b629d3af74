import type { KnownBlock } from "@slack/web-api";
import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import { put, type RecordChange } from "../../store/records.ts";

import { type Destination, type Notice, type SendContext, TEST_TITLE } from "../destination.ts";
import { threadId } from "../thread.ts";
import { alertMessage, BROADCAST_REASONS, updateMessage } from "./alert-message.ts";
import { errorCodeOf, slackClient, slackFailure } from "./api.ts";
import { NO_AUTO_FORMATTING, paragraph, plainText } from "./blocks.ts";
import { chartOf, drawChart, textChart } from "./chart.ts";
import { postOnce } from "./post-once.ts";
import type { SlackSettings } from "./settings.ts";
import { sweepMessage } from "./sweep-message.ts";

const pictureSchema = z.object({ fileId: z.string(), caption: z.string(), deliveryId: z.string() });
type Picture = z.infer<typeof pictureSchema>;

const parentSchema = z.object({
  id: z.string(),
  channel: z.string(),
  ts: z.string(),
  /** The picture that the message shows, and the one that Slack may still be processing. */
  picture: pictureSchema.nullable(),
  upload: pictureSchema.nullable(),
});
type ParentMessage = z.infer<typeof parentSchema>;

/** The first message of a thread. Written by its destination's sender alone. */
const PARENT_MESSAGE: RecordKind<ParentMessage> = { name: "slack_message", schema: parentSchema, id: ({ id }) => id };

const completedSchema = z.object({ files: z.tuple([z.object({ files: z.tuple([z.object({ id: z.string() })]) })]) });

function imageOf({ fileId, caption }: Picture): KnownBlock {
  return { type: "image", slack_file: { id: fileId }, alt_text: caption, title: plainText(caption, 200) };
}

const rethrow = (failure: unknown): never => {
  throw slackFailure(failure);
};

type Methods = Required<Pick<Destination, "send" | "sendSweep" | "test">>;

/** Keeps one message for each incident up to date, and posts the updates in its thread. */
export function slackThreads(channel: string, settings: SlackSettings): Methods {
  const client = slackClient(settings);
  const hasButtons = Boolean(settings.signingSecret || settings.appToken);

  async function messageOf(notice: Notice, context: SendContext, picture: Picture | null) {
    const chart = picture ? imageOf(picture) : settings.pictures ? await textChart(notice, context) : undefined;
    return alertMessage(notice, context, { hasButtons, chart });
  }

  async function edit(parent: ParentMessage, notice: Notice, context: SendContext): Promise<void> {
    const message = await messageOf(notice, context, parent.picture);
    await client.chat.update({ channel: parent.channel, ts: parent.ts, ...message, parse: "none" });
  }

  async function refresh(parent: ParentMessage, notice: Notice, context: SendContext): Promise<RecordChange[]> {
    try {
      await edit(parent, notice, context);
      return [];
    } catch (failure) {
      // The picture's file may have been deleted.
      if (!parent.picture || errorCodeOf(failure) !== "invalid_blocks") throw failure;
      await edit({ ...parent, picture: null }, notice, context);
      return [put(PARENT_MESSAGE, { ...parent, picture: null })];
    }
  }

  async function addPicture(parent: ParentMessage, notice: Notice, context: SendContext): Promise<RecordChange[]> {
    const { store, delivery, now } = context;
    let picture = parent.upload;
    if (picture?.deliveryId !== delivery.id) {
      const chart = await chartOf(store.db, notice.alerts[0], now);
      if (!chart) return [];
      const answer = await client.filesUploadV2({ file: drawChart(chart), filename: "rate.png" });
      const fileId = completedSchema.parse(answer).files[0].files[0].id;
      picture = { fileId, caption: chart.caption, deliveryId: delivery.id };
      await store.records.save(put(PARENT_MESSAGE, { ...parent, upload: picture }));
    }
    const illustrated = { ...parent, picture, upload: null };
    await edit(illustrated, notice, context).catch((failure: unknown) => {
      throw errorCodeOf(failure) === "invalid_blocks" ? new Error("Slack has yet to process the picture") : failure;
    });
    return [put(PARENT_MESSAGE, illustrated)];
  }

  async function send(notice: Notice, context: SendContext): Promise<RecordChange[]> {
    const { store, delivery } = context;
    const id = threadId(delivery.destination, delivery.subject);
    const parent = await store.records.get(PARENT_MESSAGE, id);
    if (!parent) {
      // If the first message never arrived, the next update takes its place.
      if (delivery.isMinor || notice.reason === "repair") return [];
      const place = await postOnce(client, { channel }, await messageOf(notice, context, null), delivery);
      return [put(PARENT_MESSAGE, { id, ...place, picture: null, upload: null })];
    }
    if (notice.reason === "opened") return [];
    if (notice.reason === "refresh") return refresh(parent, notice, context);
    if (notice.reason === "picture") return addPicture(parent, notice, context);
    const target = {
      channel: parent.channel,
      threadTs: parent.ts,
      isBroadcast: BROADCAST_REASONS.includes(notice.reason),
    };
    await postOnce(client, target, updateMessage(notice, delivery), delivery);
    return [];
  }

  return {
    send: (notice, context) => send(notice, context).catch(rethrow),
    async sendSweep(sweep, context) {
      await postOnce(client, { channel }, sweepMessage(sweep, context), context.delivery).catch(rethrow);
    },
    async test() {
      const post = { channel, text: TEST_TITLE, blocks: [paragraph(TEST_TITLE)], ...NO_AUTO_FORMATTING };
      const answer = await client.chat.postMessage(post).catch(rethrow);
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
