import type { ContextSizes } from "../../../events/model-call.ts";
import { sizeOf } from "../../../sdk/size.ts";
import { asObject, asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import { type Emit, type Format, type FormatContext, type FormatReader, unknownShape } from "../format.ts";
import { CodexCalls } from "./codex-calls.ts";
import { readCallReport } from "./codex-reports.ts";
import { CodexSession } from "./codex-session.ts";
import { CodexUsage } from "./codex-usage.ts";
import { textOf } from "./content.ts";
import { ContextCounter } from "./context-counter.ts";

const ENVELOPES = new Set<unknown>(["session_meta", "turn_context", "response_item", "event_msg"]);
const CALLS = new Set<unknown>(["function_call", "custom_tool_call", "local_shell_call"]);
const RESULTS = new Set<unknown>(["function_call_output", "custom_tool_call_output"]);
const TURN_EDGES = new Set<unknown>(["task_started", "task_complete", "turn_aborted"]);
/** What Codex writes in the user's name. */
const NOT_TYPED = /^\s*(?:<[a-z]+[_ ][a-z_ ]+>|<skill>|# AGENTS\.md instructions)/;
const ABOUT_SKILLS = /^\s*<skill/;

/** Before envelopes, a file was this header and then bare items. */
const isOldHeader = (record: JsonObject): boolean => "instructions" in record && "id" in record && !("type" in record);

export const codex: Format = {
  recognises: (record) =>
    (ENVELOPES.has(record.type) && isObject(record.payload)) || isOldHeader(record) || record.record_type === "state",
  open: (emit, context) => new CodexReader(emit, context),
};

class CodexReader implements FormatReader {
  readonly #emit: Emit;
  readonly #file: FormatContext;
  readonly #session: CodexSession;
  readonly #calls: CodexCalls;
  readonly #usage: CodexUsage;
  readonly #context = new ContextCounter();
  /** The response whose token count is still to come, with the context that it was given. */
  #response: { context: ContextSizes; toolsCalled: string[] } | undefined;
  #hasInstructions = false;
  #hasAnswered = false;

  constructor(emit: Emit, file: FormatContext) {
    this.#emit = emit;
    this.#file = file;
    this.#session = new CodexSession(file.seen);
    this.#calls = new CodexCalls(emit, file, this.#session);
    this.#usage = new CodexUsage(file, this.#session);
  }

  take(record: JsonObject): void {
    const hasEnvelope = isObject(record.payload);
    const payload = hasEnvelope ? asObject(record.payload) : record;
    this.#session.takeTime(record.timestamp);
    if (TURN_EDGES.has(payload.type)) this.#endTurn(payload.type === "task_complete");
    if (record.type === "session_meta" || isOldHeader(record)) {
      this.#session.takeMeta(payload);
      if (!this.#hasInstructions) this.#context.add("system", textOf(asObject(payload.base_instructions).text).length);
      this.#hasInstructions = true;
    } else if (record.type === "turn_context" || payload.type === "task_started") {
      this.#session.takeTurn(asText(payload.turn_id));
      this.#session.model = asText(payload.model) ?? this.#session.model;
    } else if (record.type === "compacted") {
      this.#context.compact();
      this.#context.add("user", textOf(payload.message).length);
      for (const item of asObjects(payload.replacement_history)) this.#context.add("user", textOf(item.content).length);
    } else if (record.type === "token_usage_record") this.#usage.takeRecord(payload);
    else if (payload.type === "token_count") this.#takeTokenCount(asObject(payload.info));
    else if (record.type === "event_msg") this.#takeEvent(payload);
    else if (record.type === "response_item" || !hasEnvelope) this.#takeItem(payload, hasEnvelope);
    else if (CALLS.has(payload.type)) this.#file.warn(unknownShape("a record with a tool call", "calls"));
  }

  flush(): void {
    this.#calls.check();
  }

  #endTurn(isComplete: boolean): void {
    this.#calls.endTurn();
    for (const call of this.#usage.endTurn()) this.#emit(call);
    if (isComplete && this.#hasAnswered && !this.#usage.hasUsage && !this.#session.isCopy) {
      this.#file.warn("a turn has no token count that could be read, so tokens and costs are missing");
    }
  }

  #takeEvent(event: JsonObject): void {
    const subject = event.type === "item_completed" ? asObject(event.item) : event;
    const report = readCallReport(subject);
    if (report) this.#calls.takeReport(report);
    else if ("exit_code" in subject && subject.source !== "user_shell") {
      this.#file.warn(unknownShape("the record of a command", "failures"));
    }
  }

  #takeItem(item: JsonObject, hasTime: boolean): void {
    if (RESULTS.has(item.type)) {
      const text = textOf(isObject(item.output) ? item.output.content : item.output);
      const tool = this.#calls.takeResult(item.call_id, text, hasTime && !this.#session.isCopy);
      if (tool) this.#context.addResult(tool, text.length);
    } else if (item.type === "message" && item.role !== "assistant") this.#takeInput(item);
    else this.#takeResponse(item);
  }

  #takeResponse(item: JsonObject): void {
    if (!this.#response || item.role === "assistant") this.#calls.nextResponse();
    this.#hasAnswered = true;
    this.#response ??= { context: this.#context.snapshot(), toolsCalled: [] };
    const input = item.arguments ?? item.input ?? item.action;
    this.#context.add(
      item.type === "reasoning" ? "reasoning" : "assistant",
      textOf(item.content).length + sizeOf(input),
    );
    if (CALLS.has(item.type)) this.#response.toolsCalled.push(this.#calls.takeCall(item, input));
    else if (asText(item.call_id) && !asText(item.type)?.startsWith("tool_search_")) {
      this.#file.warn(unknownShape("a tool call or result", "calls"));
    }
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
    const id = this.#session.nextId(text);
    if (id) this.#emit({ type: "user_message", id, ...this.#session.common(), text, opening: !this.#hasAnswered });
  }

  #takeTokenCount(info: JsonObject): void {
    const call = this.#usage.takeCount(info, this.#hasAnswered);
    if (!call) return;
    if (call !== "copy") this.#emit({ ...call, ...this.#response });
    this.#response = undefined;
  }
}
