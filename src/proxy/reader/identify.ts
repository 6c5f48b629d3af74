import { LIMITS } from "../../events/limits.ts";
import type { SessionFields } from "../../sdk/events.ts";
import { digest } from "../../sdk/exchange/digests.ts";
import { asObject, asText, type Json, parseJson } from "../../sdk/exchange/json.ts";

type Headers = Readonly<Record<string, string | undefined>>;

/** The names are those that these clients' transcripts and telemetry are stored under. */
const CLIENTS = [
  ["claude-code", /^claude-(?:cli|code)\/(\d[\w.+-]*)/],
  ["codex", /^codex[\w -]*\/(\d[\w.+-]*)/i],
  ["gemini-cli", /^GeminiCLI[\w-]*\/(\d[\w.+-]*)/],
] as const;
export type Client = (typeof CLIENTS)[number][0];

export interface SessionIds {
  id: string;
  parentSessionId?: string | undefined;
}

export interface Caller {
  client: Client | undefined;
  /** Undefined when only the conversation can tell. */
  session: SessionIds | undefined;
  /** The client names its session, but gives its subagents the same name. */
  hidesSubagents: boolean;
  fields: SessionFields;
  /** The client says that this request is no step of its conversation, as for a title or a suggestion. */
  isAside: boolean;
}

/** Who sent a request. Our own headers come first, then the proxy's flags, then what the client says of itself. */
export function identify(headers: Headers, request: Json, flags: SessionFields): Caller {
  const own = (name: string): string | undefined => asName(headers[`x-toolnines-${name}`]);
  const [client, pattern] = CLIENTS.find(([, agent]) => agent.test(headers["user-agent"] ?? "")) ?? [];
  const version = pattern?.exec(headers["user-agent"] ?? "")?.[1];
  return {
    client,
    session: sessionOf(headers, request, own("session"), own("parent-session")),
    hidesSubagents: client === "gemini-cli" || asObject(request.request).session_id !== undefined,
    fields: {
      service: own("service") ?? flags.service ?? client,
      environment: own("environment") ?? flags.environment,
      harnessVersion: own("harness-version") ?? flags.harnessVersion ?? asName(version),
      userId: own("user"),
      labels: pairsIn(headers["x-toolnines-labels"]),
      experiments: pairsIn(headers["x-toolnines-experiments"]),
    },
    isAside: headers["x-claude-code-request-class"] === "auxiliary",
  };
}

function sessionOf(headers: Headers, request: Json, named?: string, namedParent?: string): SessionIds | undefined {
  const { root: stated, subagent, isSubagentUnique } = clientIds(headers, request);
  const root = named ?? stated;
  if (!root) return undefined;
  if (!subagent) return { id: root, parentSessionId: namedParent };
  return { id: isSubagentUnique ? subagent : childId(root, subagent), parentSessionId: namedParent ?? root };
}

interface ClientIds {
  /** The service follows one link only, so a subagent at any depth names the conversation. */
  root: string | undefined;
  subagent?: string | undefined;
  isSubagentUnique?: boolean;
}

function clientIds(headers: Headers, request: Json): ClientIds {
  const claude = asName(headers["x-claude-code-session-id"]) ?? claudeSessionIn(asObject(request.metadata).user_id);
  if (claude) return { root: claude, subagent: asName(headers["x-claude-code-agent-id"]) };

  // On a WebSocket the headers are those of its first request, and each body has the current ones.
  const metadata = asObject(request.client_metadata);
  const session = asName(metadata.session_id ?? headers["session-id"] ?? headers.session_id ?? headers["x-session-id"]);
  const thread = asName(metadata.thread_id ?? headers["thread-id"]) ?? session;
  const parent = asName(headers["x-codex-parent-thread-id"] ?? headers["x-parent-session-id"]);
  const root = (session === thread ? undefined : session) ?? parent ?? thread;
  if (thread) return { root, subagent: thread === root ? undefined : thread, isSubagentUnique: true };

  const { conversation } = request;
  return { root: asName(asObject(request.request).session_id ?? asObject(conversation).id ?? conversation) };
}

/** Claude Code's `user_id` is JSON. Older versions wrote `user_…_account_…_session_…`. */
function claudeSessionIn(userId: unknown): string | undefined {
  const text = asText(userId) ?? "";
  return asName(asObject(parseJson(text)).session_id ?? /^user_\w*_account_[\w-]*_session_([\w-]+)$/.exec(text)?.[1]);
}

export const childId = (parent: string, name: string): string => bounded(`${parent}:${name}`);

function asName(value: unknown): string | undefined {
  const text = asText(asText(value)?.trim());
  return text && bounded(text);
}

/** Two long names that differ only at the end stay apart. */
function bounded(name: string): string {
  if (name.length <= LIMITS.nameLength) return name;
  const end = digest(name);
  return name.slice(0, LIMITS.nameLength - end.length) + end;
}

/** `os=linux,region=eu`. What the service would refuse an event for is left out. */
function pairsIn(header: string | undefined): Record<string, string> | undefined {
  const pairs = (header?.split(",") ?? []).flatMap((pair) => {
    const at = pair.indexOf("=");
    const name = asName(pair.slice(0, Math.max(at, 0)));
    return name
      ? [
          [
            name,
            pair
              .slice(at + 1)
              .trim()
              .slice(0, LIMITS.labelValueLength),
          ] as const,
        ]
      : [];
  });
  // One place is kept for the label of a call that the provider ran.
  return pairs.length > 0 ? Object.fromEntries(pairs.slice(0, LIMITS.labelsPerEvent - 1)) : undefined;
}
