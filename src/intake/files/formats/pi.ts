import type { ModelCall } from "../../../events/model-call.ts";
import { portableId } from "../../../model/imported-id.ts";
import { asCount, sumOfCounts } from "../../../sdk/exchange/json.ts";
import { sizeOf } from "../../../sdk/size.ts";
import { stableId } from "../../../shared/digest.ts";
import { asNumber, asObject, asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import { type Emit, type Format, type FormatContext, type FormatReader, unknownShape } from "../format.ts";
import { elapsedMs, outcomeOf, textOf, timeOf, toolName } from "./content.ts";
import { ContextCounter } from "./context-counter.ts";
import { changeIn, piEdits } from "./edits.ts";
import { OpenCalls } from "./open-calls.ts";

const LATEST_VERSION = 3;

const isHeader = (record: JsonObject): boolean => record.type === "session" && "id" in record && "cwd" in record;

/** The session files of the pi coding agent. */
export const pi: Format = {
  recognises: (record) =>
    isHeader(record) || (record.type === "message" && "parentId" in record && "role" in asObject(record.message)),
  open: (emit, context) => new PiReader(emit, context),
};

type Common = Pick<ModelCall, "time" | "sessionId" | "model" | "service"> & { id: string };

class PiReader implements FormatReader {
  readonly #emit: Emit;
  readonly #file: FormatContext;
  readonly #context = new ContextCounter();
  readonly #calls = new OpenCalls<Pick<Common, "time" | "model"> & { tool: string; input: unknown }>();
  #header: JsonObject = {};
  #model: string | undefined;
  #hasAnswered = false;

  constructor(emit: Emit, file: FormatContext) {
    this.#emit = emit;
    this.#file = file;
  }

  take(entry: JsonObject): void {
    const message = asObject(entry.message);
    if (isHeader(entry)) {
      this.#header = entry;
      if (Number(entry.version) > LATEST_VERSION) this.#file.warn(unknownShape("its version", "some events"));
    } else if (entry.type === "model_change") this.#model = asText(entry.modelId);
    else if (message.role === "assistant") this.#takeResponse(message, this.#common(entry));
    else if (message.role === "toolResult") this.#takeResult(message, this.#common(entry));
    else if (message.role === "user") this.#takeInput(textOf(message.content), this.#common(entry));
    else if (isObject(entry.usage)) {
      // The summary of a compaction or a branch.
      const common = this.#common(entry);
      this.#emit({ type: "model_call", ...common, model: asText(entry.model) ?? common.model, ...this.#spend(entry) });
    }
    if (entry.type !== "compaction") return;
    this.#context.compact();
    this.#context.add("user", textOf(entry.summary).length);
  }

  flush(): void {
    this.#calls.check(this.#file.warn);
  }

  #takeResponse(message: JsonObject, common: Common): void {
    const spend = this.#spend(message);
    // pi runs none of the tool calls of a response that broke off.
    const isBroken = message.stopReason === "error" || message.stopReason === "aborted";
    if (isBroken && !spend.usage?.inputTokens) return;
    this.#hasAnswered = true;
    this.#model = asText(message.model) ?? this.#model;
    this.#calls.nextResponse();
    const blocks = asObjects(message.content);
    const calls = isBroken ? [] : blocks.filter(({ type }) => type === "toolCall");
    this.#emit({
      type: "model_call",
      ...common,
      model: this.#model,
      ...spend,
      // The message is stamped when it is asked for, and its entry when it is whole.
      durationMs: elapsedMs(timeOf(message.timestamp), common.time),
      context: this.#context.snapshot(),
      toolsCalled: isBroken ? undefined : calls.map(({ name }) => toolName(name)),
    });
    for (const { id, name, arguments: input } of calls) {
      this.#calls.open(id, { tool: toolName(name), input, time: common.time, model: this.#model });
    }
    for (const block of blocks) {
      this.#context.add("reasoning", textOf(block.thinking).length);
      this.#context.add("assistant", textOf(block.text).length + sizeOf(block.arguments));
    }
  }

  #takeResult(message: JsonObject, common: Common): void {
    const call = this.#calls.close(message.toolCallId);
    if (!call) return;
    if (typeof message.isError !== "boolean") this.#file.warn(unknownShape("a result's outcome", "failures"));
    const text = textOf(message.content);
    const { tool, input, model } = call;
    this.#context.addResult(tool, text.length);
    this.#emit({
      type: "tool_call",
      timeIsEnd: true,
      ...common,
      model,
      tool,
      arguments: input,
      durationMs: elapsedMs(call.time, common.time),
      ...outcomeOf(text, message.isError === true ? text : undefined),
    });
    // A tool that asked a model itself. Which one is not recorded.
    if (isObject(message.usage))
      this.#emit({ type: "model_call", ...common, model: undefined, ...this.#spend(message) });
    if (!this.#file.withCodeChanges || message.isError === true) return;
    const change = changeIn(asText(this.#header.cwd), piEdits(tool, input));
    if (change) this.#emit({ ...common, id: `${common.id}:change`, model, ...change });
  }

  #takeInput(text: string, common: Common): void {
    this.#context.add("user", text.length);
    if (text !== "") this.#emit({ type: "user_message", ...common, text, opening: !this.#hasAnswered });
  }

  /** pi counts fresh, cached and newly cached input apart, and gives a cost of 0 where it knows no price. */
  #spend({ usage }: JsonObject): Pick<ModelCall, "usage" | "costUsd"> {
    const { input, cacheRead, cacheWrite, cacheWrite1h, output, reasoning, cost } = asObject(usage);
    if (asCount(input) === undefined || asCount(output) === undefined) {
      this.#file.warn(unknownShape("a response's usage", "tokens and costs"));
    }
    return {
      usage: {
        inputTokens: sumOfCounts(input, cacheRead, cacheWrite),
        cachedInputTokens: asCount(cacheRead),
        cacheWriteTokens: asCount(cacheWrite),
        cacheWrite1hTokens: asCount(cacheWrite1h),
        outputTokens: asCount(output),
        reasoningTokens: asCount(reasoning),
      },
      costUsd: asNumber(asObject(cost).total) || undefined,
    };
  }

  /** A fork copies its parent's entries with their times. Their own ids are short, and the first version has none. */
  #common(entry: JsonObject): Common {
    const { role, timestamp, toolCallId, content } = asObject(entry.message);
    const time = timeOf(entry.timestamp) ?? timeOf(timestamp);
    const isCopy = (time ?? "") < (timeOf(this.#header.timestamp) ?? "");
    const parent = isCopy ? /_([\w-]+)\.jsonl$/.exec(asText(this.#header.parentSession) ?? "")?.[1] : undefined;
    const callId = asText(toolCallId) ?? asText(asObjects(content).at(-1)?.id) ?? "";
    const text = asText(entry.summary) ?? textOf(content);
    const id = portableId(stableId(time ?? "", asNumber(timestamp) ?? 0, asText(role) ?? "", callId, text));
    return { id, time, sessionId: parent ?? asText(this.#header.id), model: this.#model, service: "pi" };
  }
}
