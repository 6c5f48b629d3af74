import { type Request, standIn } from "./stand-in.ts";

interface Text {
  text: string;
}

export interface Block {
  type: string;
  text?: Text;
  elements?: { text: string | Text; action_id?: string; value?: string }[];
  slack_file?: { id: string };
}

export interface SlackMessage {
  channel: string;
  ts: string;
  thread_ts?: string;
  reply_broadcast?: string;
  text: string;
  blocks: Block[];
  metadata?: unknown;
  edits: number;
}

const TOKEN = "xoxb-stand-in";
const APP_TOKEN = "xapp-stand-in";

/** Slack's documented limits on blocks. */
export function breaksLimits(blocks: readonly Block[]) {
  const outside = (text: string | undefined, most: number) => !text || text.length > most;
  return (
    blocks.length > 50 ||
    JSON.stringify(blocks).length > 13_000 ||
    blocks.some(({ type, text, elements = [] }) => {
      if (type === "header" || type === "section") return outside(text?.text, type === "header" ? 150 : 3000);
      if (type === "context") return elements.length > 10 || elements.some((one) => outside(`${one.text}`, 3000));
      return type === "actions" && (elements.length === 0 || elements.length > 25);
    })
  );
}

/** Slack's Web API, with the channels C1 and C2. Give `env` to the built service, or `settings` as `notify.slack`. */
export async function slackStandIn() {
  const messages: SlackMessage[] = [];
  const files = new Map<string, { bytes?: Buffer; looks: number }>();
  const state = { token: TOKEN, scopes: ["chat:write", "files:write", "channels:history"] };
  const refuse = (error: string) => ({ ok: false, error });

  function write(fields: Record<string, string>, existing?: SlackMessage) {
    const blocks: Block[] = JSON.parse(fields.blocks ?? "[]");
    // A file is not ready the first time that a block names it.
    const isUnready = ({ slack_file }: Block) => {
      const file = slack_file && files.get(slack_file.id);
      return slack_file && (!file?.bytes || file.looks++ === 0);
    };
    if (breaksLimits(blocks) || blocks.some(isUnready)) return refuse("invalid_blocks");
    const { channel = "", text = "", thread_ts, reply_broadcast, metadata } = fields;
    if (text.length > 4000) return refuse("msg_too_long");
    if (existing) return { ok: true, ts: Object.assign(existing, { text, blocks, edits: existing.edits + 1 }).ts };
    const ts = `1700000000.${`${messages.length + 1}`.padStart(6, "0")}`;
    messages.push({
      channel,
      ts,
      thread_ts,
      reply_broadcast,
      text,
      blocks,
      metadata: metadata && JSON.parse(metadata),
      edits: 0,
    });
    return { ok: true, channel, ts };
  }

  function history({ channel, ts, cursor, include_all_metadata }: Record<string, string>) {
    if (!state.scopes.includes("channels:history")) return refuse("missing_scope");
    const all = messages.filter((message) => message.channel === channel && message.thread_ts === ts);
    // Slack may give fewer than were asked for.
    const [start, size] = [Number(cursor ?? 0), 2];
    const page = (ts ? all : all.toReversed()).slice(start, start + size);
    const shown = page.map((message) => ({
      ...message,
      metadata: include_all_metadata ? message.metadata : undefined,
    }));
    return {
      ok: true,
      messages: shown,
      response_metadata: { next_cursor: start + size < all.length ? `${start + size}` : "" },
    };
  }

  function call({ path, headers, text, bytes }: Request): object {
    const upload = files.get(path.replace("/upload/", ""));
    if (upload) return { ok: Boolean(Object.assign(upload, { bytes })) };
    const method = path.replace("/api/", "");
    const token = method === "apps.connections.open" ? APP_TOKEN : state.token;
    if (headers.authorization !== `Bearer ${token}`) return refuse("invalid_auth");
    const fields = Object.fromEntries(new URLSearchParams(text));
    if (fields.channel && !["C1", "C2"].includes(fields.channel)) return refuse("channel_not_found");
    if (method.startsWith("files.") && !state.scopes.includes("files:write")) return refuse("missing_scope");
    switch (method) {
      case "chat.postMessage":
        return write(fields);
      case "chat.update": {
        const message = messages.find(({ ts }) => ts === fields.ts);
        return message ? write(fields, message) : refuse("message_not_found");
      }
      case "conversations.history":
      case "conversations.replies":
        return history(fields);
      case "files.getUploadURLExternal": {
        const id = `F${files.size + 1}`;
        files.set(id, { looks: 0 });
        return { ok: true, file_id: id, upload_url: `${server.url}/upload/${id}` };
      }
      case "files.completeUploadExternal":
        return { ok: true, files: JSON.parse(fields.files ?? "[]") };
      case "apps.connections.open":
        return { ok: true, url: `ws://${headers.host}` };
      default:
        return refuse("unknown_method");
    }
  }

  const server = await standIn((request) => ({
    body: call(request),
    headers: { "x-oauth-scopes": state.scopes.join(",") },
  }));
  const settings = { token: TOKEN, channel: "C1", apiUrl: `${server.url}/api` };
  return {
    ...server,
    state,
    messages,
    files,
    settings,
    appToken: APP_TOKEN,
    env: { TOOLNINES_SLACK_TOKEN: TOKEN, TOOLNINES_SLACK_CHANNEL: "C1", TOOLNINES_SLACK_API_URL: settings.apiUrl },
    threads: () => messages.filter(({ thread_ts }) => !thread_ts),
    replies: () => messages.filter(({ thread_ts }) => thread_ts).map(({ text }) => text),
  };
}
