import { LIMITS } from "../../events/limits.ts";
import type { Attributes } from "./attributes.ts";
import { applyDefaults } from "./defaults.ts";
import type { Context } from "./observation.ts";

/** Where each emitter puts the names that an application chooses itself. */
const OWN_PREFIXES = [
  "toolnines.",
  "ai.telemetry.metadata.",
  "ai.settings.context.",
  "traceloop.association.properties.",
  "langsmith.metadata.",
];

export const ownKeys = (...names: string[]): string[] =>
  OWN_PREFIXES.flatMap((prefix) => names.map((name) => prefix + name));

const SESSION_KEYS = [
  "gen_ai.conversation.id",
  "session.id",
  ...ownKeys("sessionId", "session_id", "conversationId", "threadId", "thread_id"),
  "langsmith.metadata.conversation_id",
];
const PARENT_SESSION_KEYS = ownKeys("parentSessionId", "parent_session_id");
const USER_KEYS = ["user.id", "enduser.id", ...ownKeys("userId", "user_id")];
const NAMED_VALUE = new RegExp(`^(?:${OWN_PREFIXES.join("|").replaceAll(".", "\\.")})(label|experiment)\\.(.+)`);

const resourceContexts = new WeakMap<Attributes, Context>();

/** What a span or record says of its session, over what its resource says. */
export function readContext({ resource, attributes }: { resource: Attributes; attributes: Attributes }): Context {
  let shared = resourceContexts.get(resource);
  if (!shared) {
    const os = resource.name("os.type");
    shared = withOwnValues(resource, {
      service: serviceName(resource),
      environment: resource.name("deployment.environment.name", "deployment.environment"),
      harnessVersion: resource.name("service.version"),
      labels: os ? { os } : undefined,
    });
    resourceContexts.set(resource, shared);
  }
  return withOwnValues(attributes, shared);
}

function serviceName(resource: Attributes): string | undefined {
  const name = resource.name("service.name");
  // An SDK that was given no name makes one up from the path of its interpreter.
  return name?.startsWith("unknown_service") ? undefined : name;
}

function withOwnValues(attributes: Attributes, base: Context): Context {
  const own: Context = {
    sessionId: attributes.name(...SESSION_KEYS),
    parentSessionId: attributes.name(...PARENT_SESSION_KEYS),
    userId: attributes.name(...USER_KEYS),
  };
  const context = applyDefaults(own, base);
  const named: Record<"labels" | "experiments", [string, string][]> = { labels: [], experiments: [] };
  for (const key of attributes.keys()) {
    const [, kind, name] = NAMED_VALUE.exec(key) ?? [];
    const value = name && attributes.text(key)?.slice(0, LIMITS.labelValueLength);
    if (name && value)
      named[kind === "label" ? "labels" : "experiments"].push([name.slice(0, LIMITS.nameLength), value]);
  }
  for (const field of ["labels", "experiments"] as const) {
    if (named[field].length > 0)
      context[field] = joinLabels(Object.fromEntries(named[field].slice(0, LIMITS.labelsPerEvent)), base[field]);
  }
  return context;
}

type Labels = Context["labels"];

/** The first wins. Names past the limit are left out, since losing a label is better than losing the call. */
export function joinLabels(first: Labels, second: Labels): Labels {
  if (!first || first === second) return second;
  const room = LIMITS.labelsPerEvent - Object.keys(first).length;
  const added = Object.entries(second ?? {})
    .filter(([name]) => !Object.hasOwn(first, name))
    .slice(0, room);
  return added.length === 0 ? first : { ...first, ...Object.fromEntries(added) };
}
