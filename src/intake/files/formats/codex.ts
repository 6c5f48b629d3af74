import type { ContextSizes, Usage } from "../../../events/model-call.ts";
import { isRandomId, portableId } from "../../../model/imported-id.ts";
import { stableId } from "../../../shared/digest.ts";
import { unwrapJson } from "../../json/parse-json.ts";
import { asNumber, asObject, asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import type { Emit, Format, FormatOptions, FormatReader } from "../format.ts";
import { readCodexOutput } from "./codex-output.ts";
import { CodexSession } from "./codex-session.ts";
import { elapsedMs, outcomeOf, sizeOf, textOf, toolName } from "./content.ts";
import { ContextTally } from "./context-tally.ts";
import { changeIn, codexEdits } from "./edits.ts";

const ENVELOPES = new Set<unknown>(["session_meta", "turn_context", "response_item", "event_msg"]);
/** What Codex writes in the user's name. */
const NOT_TYPED = /^\s*(?:<[a-z]+[_ ][a-z_ ]+>|<skill>|# AGENTS\.md instructions)/;
const ABOUT_SKILLS = /^\s*<skill/;

/** Before envelopes, a file was this header and then bare items. */
const isOldHeader = (record: JsonObject): boolean => "instructions" in record && "id" in record && !("type" in record);

export const codex: Format = {
  recognises: (record) =>
    (ENVELOPES.has(record.type) && isObject(record.payload)) || isOldHeader(record) || record.record_type === "state",
  open: (emit, options) => new CodexReader(emit, options),
};

class CodexReader implements FormatReader {
  readonly #emit: Emit;
  readonly #options: FormatOptions;
  readonly #session = new CodexSession();
  readonly #context = new ContextTally();
  readonly #calls = new Map<unknown, { tool: string; input: unknown; time?: string; model?: string }>();
  /** The response whose token count is still to come, with the context that it was given. */
  #response: { context: ContextSizes; toolsCalled: string[] } | undefined;
  #totals: Required<Usage> | undefined;
  #hasInstructions = false;
  #hasAnswered = false;
  #turn = { id: "", events: 0 };

  constructor(emit: Emit, options: FormatOptions) {
    this.#options = options;
    this.#emit = emit;
  }

  take(record: JsonObject): void {
    const hasEnvelope = isObject(record.payload);
    const payload = hasEnvelope ? asObject(record.payload) : record;
    this.#session.takeTime(record.timestamp);
    if (record.type === "session_meta" || isOldHeader(record)) {
      this.#session.takeMeta(payload);
      if (!this.#hasInstructions) this.#context.add("system", sizeOf(asObject(payload.base_instructions).text));
      this.#hasInstructions = true;
    } else if (record.type === "turn_context" || payload.type === "task_started") {
      this.#session.takeTurn(asText(payload.turn_id));
      this.#session.model = asText(payload.model) ?? this.#session.model;
    } else if (record.type === "compacted") {
      this.#context.compact();
      this.#context.add("user", sizeOf(payload.message));
      for (const item of asObjects(payload.replacement_history)) this.#context.add("user", textOf(item.content).length);
    } else if (payload.type === "token_count") this.#takeTokenCount(asObject(payload.info));
    else if (record.type === "response_item" || !hasEnvelope) this.#takeItem(payload, hasEnvelope);
  }

  #takeItem(item: JsonObject, hasTime: boolean): void {
    if (item.type === "function_call_output" || item.type === "custom_tool_call_output") {
      this.#takeResult(item, hasTime && !this.#session.isCopy);
    } else if (item.type === "message" && item.role !== "assistant") this.#takeInput(item);
    else this.#takeResponse(item);
  }

  #takeResponse(item: JsonObject): void {
    this.#hasAnswered = true;
    this.#response ??= { context: this.#context.snapshot(), toolsCalled: [] };
    const input = item.arguments ?? item.input ?? item.action;
    this.#context.add(
      item.type === "reasoning" ? "reasoning" : "assistant",
      textOf(item.content).length + sizeOf(input),
    );
    if (item.type !== "function_call" && item.type !== "custom_tool_call" && item.type !== "local_shell_call") return;
    const tool = item.type === "local_shell_call" ? "local_shell" : toolName(item.name);
    const { time, model } = this.#session.common();
    this.#response.toolsCalled.push(tool);
    this.#calls.set(item.call_id, {
      tool,
      input: item.type === "function_call" ? unwrapJson(input) : input,
      time,
      model,
    });
  }

  #takeResult(item: JsonObject, hasTime: boolean): void {
    const call = this.#calls.get(item.call_id);
    if (!call) return;
    this.#calls.delete(item.call_id);
    const text = textOf(isObject(item.output) ? item.output.content : item.output);
    const { failure, durationMs } = readCodexOutput(text);
    const common = this.#session.common();
    const callId = asText(item.call_id) ?? "";
    this.#context.addResult(call.tool, text.length);
    const id = isRandomId(callId) ? portableId(callId) : this.#nextId(callId);
    this.#emit({
      type: "tool_call",
      id,
      ...common,
      model: call.model,
      tool: call.tool,
      arguments: call.input,
      // The wall time in a header leaves out the start of the process, and is often 0.
      durationMs: (hasTime ? elapsedMs(call.time, common.time) : undefined) ?? durationMs,
      ...outcomeOf(text, failure),
    });
    if (!this.#options.withCodeChanges || failure !== undefined) return;
    const change = changeIn(this.#session.folder, codexEdits(call.tool, call.input));
    if (change) this.#emit({ id: `${id}:change`, ...common, model: call.model, ...change });
  }

  #takeInput({ role, content }: JsonObject): void {
    const typed: string[] = [];
    for (const block of asObjects(content)) {
      const text = asText(block.text) ?? "";
      const isTyped = role === "user" && !NOT_TYPED.test(text);
      this.#context.add(ABOUT_SKILLS.test(text) ? "skills" : role === "user" ? "user" : "system", text.length);
      if (isTyped && text !== "") typed.push(text);
    }
    if (typed.length === 0 || this.#session.isSubagent) return;
    const text = typed.join("\n");
    this.#emit({
      type: "user_message",
      id: this.#nextId(text),
      ...this.#session.common(),
      text,
      opening: !this.#hasAnswered,
    });
  }

  /** Totals are cumulative and often repeated, so a request's usage is how much they have grown. */
  #takeTokenCount(info: JsonObject): void {
    if (!isObject(info.total_token_usage)) return;
    const [before, totals] = [this.#totals, usageOf(info.total_token_usage)];
    this.#totals = totals;
    const usage = (before && growth(before, totals)) ?? usageOf(info.last_token_usage ?? info.total_token_usage);
    if (usage.inputTokens + usage.outputTokens === 0) return;
    const id = portableId(stableId(this.#session.turn, totals.inputTokens, totals.outputTokens));
    this.#emit({ type: "model_call", id, ...this.#session.common(), usage, ...this.#response });
    this.#response = undefined;
  }

  /** For an event with no id of its own. */
  #nextId(content: string): string {
    if (this.#turn.id !== this.#session.turn) this.#turn = { id: this.#session.turn, events: 0 };
    return portableId(stableId(this.#turn.id, this.#turn.events++, content));
  }
}

function usageOf(value: unknown): Required<Usage> {
  const count = (key: string): number => asNumber(asObject(value)[key]) ?? 0;
  return {
    inputTokens: count("input_tokens"),
    cachedInputTokens: count("cached_input_tokens"),
    cacheWriteTokens: count("cache_write_input_tokens"),
    outputTokens: count("output_tokens"),
    reasoningTokens: count("reasoning_output_tokens"),
  };
}

/** Nothing if a total has shrunk, which means that the count started again. */
function growth(before: Required<Usage>, after: Required<Usage>): Required<Usage> | undefined {
  const grown = { ...after };
  for (const key of Object.keys(grown) as (keyof Usage)[]) grown[key] -= before[key];
  return Object.values(grown).every((count) => count >= 0) ? grown : undefined;
}
