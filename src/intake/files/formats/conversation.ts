import { LIMITS } from "../../../events/limits.ts";
import type { ModelCall } from "../../../events/model-call.ts";
import { anthropicMessages } from "../../../sdk/exchange/anthropic-messages.ts";
import { chatCompletions } from "../../../sdk/exchange/chat-completions.ts";
import { extraCallFields } from "../../../sdk/exchange/extra-calls.ts";
import { openaiResponses } from "../../../sdk/exchange/openai-responses.ts";
import type { ApiReader } from "../../../sdk/exchange/reader.ts";
import { judgeResult } from "../../../sdk/results/judge-result.ts";
import { sizeOf } from "../../../sdk/size.ts";
import { stableId } from "../../../shared/digest.ts";
import { unwrapJson } from "../../json/parse-json.ts";
import {
  asNumber,
  asObject,
  asObjects,
  asText,
  isObject,
  type JsonObject,
  nestsDeeperThan,
} from "../../json/values.ts";
import type { Emit } from "../format.ts";
import { elapsedMs, flaggedIn, justAfter, outcomeOf, textOf, timeOf, toolName } from "./content.ts";
import { ContextCounter } from "./context-counter.ts";

export interface ConversationSetting extends Pick<ModelCall, "time" | "sessionId" | "model" | "service" | "labels"> {
  /** The model that plays the user, who in some benchmarks has tools too. */
  userModel?: string | undefined;
}

interface OpenCall {
  tool: string;
  input: unknown;
  time: string | undefined;
  model: string | undefined;
  byUser: boolean;
}

/** Reads chat messages in order: OpenAI's, tau2-bench's flatter ones, or Anthropic's blocks. */
export class Conversation {
  readonly #emit: Emit;
  readonly #setting: ConversationSetting;
  readonly #context = new ContextCounter();
  /** Ids recur within a conversation, so a result answers the oldest open call with its id. */
  readonly #calls = new Map<unknown, OpenCall[]>();
  #history = "";
  #userHasSpoken = false;
  #time: string | undefined;

  constructor(setting: ConversationSetting, emit: Emit) {
    this.#setting = setting;
    this.#emit = emit;
    this.#time = setting.time;
  }

  take(message: JsonObject): void {
    const time = timeOf(message.timestamp);
    const isStructured = isObject(message.content) && !nestsDeeperThan(message.content, LIMITS.nestingDepth);
    const text = isStructured ? JSON.stringify(message.content) : textOf(message.content);
    const blocks = asObjects(message.content);
    this.#time = time ?? justAfter(this.#time);
    if (message.role === "tool") {
      const isFlagged = [message.error, message.is_error, message.isError].includes(true) || message.status === "error";
      this.#answer(message.tool_call_id ?? message.id, text, isFlagged || undefined, time);
      return;
    }
    for (const { type, tool_use_id: id, content, is_error: failed } of blocks) {
      if (type === "tool_result") this.#answer(id, textOf(content), failed === true, time);
    }

    const byUser = message.role === "user";
    const model = byUser ? this.#setting.userModel : (asText(message.model) ?? this.#setting.model);
    const calls = [...asObjects(message.tool_calls), ...blocks.filter(({ type }) => type === "tool_use")].map(
      (call) => {
        const { name, arguments: input = call.input } = isObject(call.function) ? call.function : call;
        const open: OpenCall = { tool: toolName(name), input: unwrapJson(input), time, model, byUser };
        const waiting = this.#calls.get(call.id) ?? [];
        this.#calls.set(call.id, waiting);
        waiting.push(open);
        return open;
      },
    );

    if (byUser && text !== "") {
      this.#emit({ type: "user_message", ...this.#common(text), text, opening: !this.#userHasSpoken });
      this.#userHasSpoken = true;
    }
    // A greeting that comes before any input is a fixed text, not a model's.
    if (message.role === "assistant" && (this.#userHasSpoken || calls.length > 0)) {
      const stated = asObject(message.usage);
      const { usage, extraCalls } = readerOf(stated).reply({ usage: stated });
      const [context, toolsCalled] = [this.#context.snapshot(), calls.map(({ tool }) => tool)];
      const call = { type: "model_call" as const, ...this.#common(text), model, costUsd: asNumber(message.cost) };
      this.#emit({ ...call, usage, context, toolsCalled });
      for (const extra of extraCallFields(call, extraCalls)) this.#emit({ ...call, ...extra });
    }
    if (message.role !== "assistant") this.#context.add(byUser ? "user" : "system", text.length);
    else
      this.#context.add(
        "assistant",
        calls.reduce((size, { input }) => size + sizeOf(input), text.length),
      );
  }

  /** The benchmark's verdict on the conversation, from 0 to 1. */
  score(suite: string | undefined, task: string, score: number): void {
    this.#emit({ type: "eval_result", ...this.#common("score"), suite, task, score });
  }

  /** `isFlagged` is undefined for a tool message, which has no flag of its own: its convention is to start with "Error". */
  #answer(callId: unknown, result: string, isFlagged: boolean | undefined, time: string | undefined): void {
    const call = this.#calls.get(callId)?.shift();
    if (!call) return;
    if (!call.byUser) this.#context.addResult(call.tool, result.length);
    const returned = { tool: call.tool, arguments: call.input, result };
    const failed = isFlagged ?? (result.startsWith("Error") && judgeResult(returned) !== undefined);
    this.#emit({
      type: "tool_call",
      timeIsEnd: true,
      ...this.#common(result),
      ...(call.byUser && { labels: { ...this.#setting.labels, requestor: "user" } }),
      model: call.model,
      tool: call.tool,
      arguments: call.input,
      durationMs: elapsedMs(call.time, time),
      ...outcomeOf(result, failed ? result : flaggedIn(returned)),
    });
  }

  #common(content: string): Omit<ConversationSetting, "userModel"> & { id: string } {
    const { userModel: _, ...common } = this.#setting;
    this.#history = stableId(this.#history, content);
    return { ...common, id: this.#history, time: this.#time };
  }
}

/** A log keeps a response's usage as its API gave it. */
function readerOf(usage: JsonObject): ApiReader {
  if ("prompt_tokens" in usage || "completion_tokens" in usage) return chatCompletions;
  return "input_tokens_details" in usage ? openaiResponses : anthropicMessages;
}
