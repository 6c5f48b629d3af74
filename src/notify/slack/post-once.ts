import type { WebClient } from "@slack/web-api";
import type { Delivery } from "../../model/delivery.ts";
import { RefusedError, SetupError } from "../../outbox/send-errors.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { slackFailure } from "./api.ts";
import { type Message, NO_AUTO_FORMATTING } from "./blocks.ts";

export interface PostedMessage {
  channel: string;
  ts: string;
}

export interface Target {
  channel: string;
  /** The thread to reply in. */
  threadTs?: string;
  /** Also show the reply in the channel. */
  isBroadcast?: boolean;
}

/** Allows for our clock being ahead of Slack's. */
const CLOCK_SKEW_MS = 5 * MINUTE_MS;
const PAGES_SEARCHED = 5;

type HistoryPage = { messages?: { ts?: string; metadata?: { event_payload?: { delivery?: string } } }[] };

/** The message that an earlier try posted. Undefined when there is none, or the app may not read the channel. */
async function findPosted(
  client: WebClient,
  { channel, threadTs }: Target,
  delivery: Delivery,
): Promise<PostedMessage | undefined> {
  const oldest = `${Math.floor((delivery.createdAt - CLOCK_SKEW_MS) / SECOND_MS)}`;
  const query = { channel, oldest, limit: 200, include_all_metadata: true, ...(threadTs && { ts: threadTs }) };
  let pagesRead = 0;
  try {
    for await (const page of client.paginate(threadTs ? "conversations.replies" : "conversations.history", query)) {
      const found = (page as HistoryPage).messages?.find(
        ({ metadata }) => metadata?.event_payload?.delivery === delivery.id,
      );
      if (found?.ts) return { channel, ts: found.ts };
      if (++pagesRead === PAGES_SEARCHED) break;
    }
  } catch (failure) {
    // An app that may not read can often still post, and if it cannot, the post says why.
    const meaning = slackFailure(failure);
    if (!(meaning instanceof SetupError || meaning instanceof RefusedError)) throw failure;
  }
  return undefined;
}

/** Slack has no idempotency key, so each message carries its delivery's id, and a second try looks for that first. */
export async function postOnce(
  client: WebClient,
  target: Target,
  message: Message,
  delivery: Delivery,
): Promise<PostedMessage> {
  const earlier = delivery.attempts > 1 ? await findPosted(client, target, delivery) : undefined;
  if (earlier) return earlier;
  const metadata = { event_type: "toolnines_delivery", event_payload: { delivery: delivery.id } };
  const post = { channel: target.channel, ...message, ...NO_AUTO_FORMATTING, metadata };
  const reply = target.threadTs && { ...post, thread_ts: target.threadTs };
  const { channel, ts } = await client.chat.postMessage(
    reply ? (target.isBroadcast ? { ...reply, reply_broadcast: true } : reply) : post,
  );
  if (!channel || !ts) throw new Error("Slack's answer names no message");
  return { channel, ts };
}
