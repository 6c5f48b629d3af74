import type { ModelCall } from "../../../events/model-call.ts";
import { isRandomId, portableId } from "../../../model/imported-id.ts";
import { anthropicExtraCalls, anthropicUsage, isKnownIteration } from "../../../sdk/exchange/anthropic-usage.ts";
import { extraCallFields } from "../../../sdk/exchange/extra-calls.ts";
import { asCount } from "../../../sdk/exchange/json.ts";
import type { ExtraCall } from "../../../sdk/exchange/reader.ts";
import { sizeOf } from "../../../sdk/size.ts";
import { stableId } from "../../../shared/digest.ts";
import { formatDuration } from "../../../shared/format.ts";
import { asNumber, asObject, asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import { type Emit, type Format, type FormatContext, type FormatReader, unknownShape } from "../format.ts";
import { IdentitySet } from "../identity-set.ts";
import { ResponseIds } from "./claude-code-responses.ts";
import { elapsedMs, outcomeOf, textOf, timeOf, toolName } from "./content.ts";
import { ContextCounter } from "./context-counter.ts";
import { changeIn, claudeCodeEdits } from "./edits.ts";
import { OpenCalls } from "./open-calls.ts";

const BOOKKEEPING = new Set(["file-history-snapshot", "queue-operation", "permission-mode", "last-prompt", "ai-title"]);
/** The model of messages that Claude Code makes up itself. */
const NO_MODEL = "<synthetic>";
const RUN_BY_PROVIDER = new Set<unknown>(["server_tool_use", "mcp_tool_use"]);
/** What Claude Code writes in the user's name: tagged notices, and the mark of an interruption. */
const NOT_TYPED = /^\s*(?:<[a-z]+[-_][a-z_-]+>|\[Request interrupted by user|Caveat: The messages below)/;

export const claudeCode: Format = {
  recognises: (record) =>
    ((record.type === "user" || record.type === "assistant") && isObject(record.message)) ||
    (typeof record.type === "string" &&
      ("parentUuid" in record || "leafUuid" in record || BOOKKEEPING.has(record.type))),
  open: (emit, context) => new ClaudeCodeReader(emit, context),
};

/** The main conversation, or a subagent's. */
interface Thread {
  agentId: string | undefined;
  context: ContextCounter;
  responseIds: ResponseIds;
  /** One response is written as a record for each block, and the last has the final usage. */
  response?: ModelCall & { toolsCalled: string[] };
  extraCalls?: ExtraCall[];
}

interface OpenCall {
  tool: string;
  input: unknown;
  model: string | undefined;
  time: string | undefined;
}

class ClaudeCodeReader implements FormatReader {
  readonly #emit: Emit;
  readonly #file: FormatContext;
  readonly #threads = new Map<string | undefined, Thread>();
  readonly #inlineAgents = new Map<unknown, string>();
  readonly #calls = new OpenCalls<OpenCall>();
  readonly #records = new IdentitySet();
  /** Where the session began. The `cwd` of later records moves with the agent's shell. */
  #folder: string | undefined;
  #hasAnswered = false;

  constructor(emit: Emit, file: FormatContext) {
    this.#file = file;
    this.#emit = emit;
  }

  take(record: JsonObject): void {
    const thread = this.#threadOf(record);
    this.#folder ??= asText(record.cwd);
    // A resumed session repeats records. Their events are dropped as copies, but they must not swell the context.
    const uuid = asText(record.uuid);
    const context = uuid === undefined || this.#records.add(uuid) ? thread.context : new ContextCounter();
    if (record.type === "assistant") this.#takeResponse(record, thread, context);
    else if (record.type === "user") this.#takeInput(record, thread, context);
    else if (record.subtype === "compact_boundary") context.compact();
    else if (asObject(record.attachment).type === "skill_listing") {
      context.add("skills", sizeOf(asObject(record.attachment).content));
    } else if ("parentUuid" in record && isObject(asObject(record.message).usage))
      this.#file.warn(unknownShape("a response", "calls"));
  }

  flush(): void {
    for (const thread of this.#threads.values()) this.#endResponse(thread);
    this.#calls.check(this.#file.warn);
  }

  #threadOf(record: JsonObject): Thread {
    let agentId = record.isSidechain === true ? asText(record.agentId) : undefined;
    if (record.isSidechain === true && agentId === undefined) {
      // Version 1 interleaves its subagents with no name, so each is known by the record that it descends from.
      agentId = this.#inlineAgents.get(record.parentUuid) ?? asText(record.uuid)?.slice(0, 8) ?? "sidechain";
      this.#inlineAgents.set(record.uuid, agentId);
    }
    const thread = this.#threads.get(agentId) ?? {
      agentId,
      context: new ContextCounter(),
      responseIds: new ResponseIds(this.#file.seen),
    };
    this.#threads.set(agentId, thread);
    return thread;
  }

  #takeResponse(record: JsonObject, thread: Thread, context: ContextCounter): void {
    const message = asObject(record.message);
    const model = message.model === NO_MODEL ? undefined : asText(message.model);
    const common = { ...commonOf(record, thread), model };
    const isNew = context === thread.context;
    if (message.model === NO_MODEL) this.#endResponse(thread);
    else if (isNew) this.#takeUsage(record, thread, common);
    for (const block of asObjects(message.content)) {
      context.add("reasoning", textOf(block.thinking).length);
      context.add("assistant", textOf(block.text).length + sizeOf(block.input));
      if (block.type === "tool_use") {
        const tool = toolName(block.name);
        if (isNew && !this.#calls.get(block.id)) thread.response?.toolsCalled.push(tool);
        this.#calls.open(block.id, { tool, input: block.input, model, time: common.time });
      } else if ("name" in block && !RUN_BY_PROVIDER.has(block.type)) {
        this.#file.warn(unknownShape("a tool call", "calls"));
      }
    }
  }

  #takeUsage(record: JsonObject, thread: Thread, common: Common): void {
    const message = asObject(record.message);
    const [messageId, stated] = [asText(message.id), asObject(message.usage)];
    const usage = anthropicUsage(stated);
    const id = thread.responseIds.idOf({
      id: idOf(messageId, record, common.sessionId),
      messageId,
      requestId: asText(record.requestRef) ?? asText(record.requestId),
      inputTokens: usage.inputTokens ?? 0,
      time: common.time,
    });
    if (thread.response?.id !== id) {
      this.#endResponse(thread);
      this.#calls.nextResponse();
    }
    this.#hasAnswered = true;
    thread.response ??= { type: "model_call", id, ...common, context: thread.context.snapshot(), toolsCalled: [] };
    if (!isObject(message.usage)) return;
    const hasCounts = asCount(stated.input_tokens) !== undefined && usage.outputTokens !== undefined;
    if (!hasCounts || !asObjects(stated.iterations).every(isKnownIteration)) {
      this.#file.warn(unknownShape("a response's usage", "tokens and costs"));
    }
    const { cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
    if (usage.inputTokens !== undefined) thread.response.usage = { ...usage, cachedInputTokens, cacheWriteTokens };
    thread.extraCalls = anthropicExtraCalls(stated);
  }

  #endResponse(thread: Thread): void {
    const { response, extraCalls } = thread;
    thread.response = undefined;
    thread.extraCalls = undefined;
    if (!response) return;
    this.#emit(response);
    for (const extra of extraCallFields(response, extraCalls)) {
      this.#emit({ ...response, context: undefined, toolsCalled: undefined, ...extra });
    }
  }

  #takeInput(record: JsonObject, thread: Thread, context: ContextCounter): void {
    const { content } = asObject(record.message);
    const common = commonOf(record, thread);
    const results = asObjects(content).filter(({ type }) => type === "tool_result");
    const details = record.toolUseResult ?? record.tool_use_result;
    thread.responseIds.takeInput();
    for (const result of results) {
      const call = this.#calls.close(result.tool_use_id);
      if (!call) continue;
      // The details of a failure are its text.
      if (!("is_error" in result) && asText(details)?.startsWith("Error: ")) {
        this.#file.warn(unknownShape("a result's outcome", "failures"));
      }
      const text = textOf(result.content);
      context.addResult(call.tool, text.length);
      const callId = asText(result.tool_use_id) ?? "";
      const id = portableId(isRandomId(callId) ? callId : stableId(asText(record.uuid) ?? common.time ?? "", callId));
      // A command that is not flagged has exited with 0, whatever it printed.
      const isOutput = "stdout" in asObject(details);
      this.#emit({
        type: "tool_call",
        timeIsEnd: true,
        id,
        ...common,
        model: call.model,
        tool: call.tool,
        arguments: call.input,
        durationMs: elapsedMs(call.time, common.time),
        ...outcomeOf(text, result.is_error === true ? text : timeoutIn(details), isOutput ? null : text),
      });
      if (!this.#file.withCodeChanges || result.is_error === true) continue;
      const change = changeIn(this.#folder, claudeCodeEdits(call.tool, call.input, details));
      if (change) this.#emit({ id: `${id}:change`, ...common, model: call.model, ...change });
    }

    const said = textOf(content);
    context.add(record.isMeta && said.startsWith("Base directory for this skill") ? "skills" : "user", said.length);
    if (results.length > 0 || record.isMeta || record.isCompactSummary || record.isSidechain) return;
    const blocks = typeof content === "string" ? [{ text: content }] : asObjects(content);
    const text = textOf(blocks.filter((block) => !NOT_TYPED.test(asText(block.text) ?? "")));
    if (text === "") return;
    // The message answers the response before it, so it belongs to that response's model.
    const model = thread.response?.model;
    this.#endResponse(thread);
    this.#emit({
      type: "user_message",
      id: idOf(asText(record.uuid), record, common.sessionId),
      ...common,
      model,
      text,
      opening: !this.#hasAnswered,
    });
  }
}

/** At its time limit a command is killed, which is an error, or moved to the background, which is not marked as one. */
function timeoutIn(details: unknown): string | undefined {
  const limitMs = asNumber(asObject(details).timedOutAfterMs);
  if (limitMs === undefined) return undefined;
  return `Command timed out after ${formatDuration(limitMs)} and was moved to the background`;
}

type Common = Pick<ModelCall, "model" | "time" | "sessionId" | "parentSessionId" | "harnessVersion" | "service">;

function commonOf(record: JsonObject, { agentId }: Thread): Common {
  const session = asText(record.sessionId) ?? asText(record.session_id);
  return {
    time: timeOf(record.timestamp),
    sessionId: session && agentId ? `${session}:${agentId}` : session,
    parentSessionId: agentId && session,
    harnessVersion: asText(record.version),
    service: "claude-code",
  };
}

function idOf(own: string | undefined, record: JsonObject, sessionId = ""): string {
  if (own !== undefined && isRandomId(own)) return portableId(own);
  return stableId(sessionId, own ?? asText(record.uuid) ?? asText(record.timestamp) ?? "");
}
