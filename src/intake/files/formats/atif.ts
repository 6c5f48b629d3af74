import { sizeOf } from "../../../sdk/size.ts";
import { stableId } from "../../../shared/digest.ts";
import { asNumber, asObject, asObjects, asText, type JsonObject } from "../../json/values.ts";
import type { Emit, Format } from "../format.ts";
import { readCodexOutput } from "./codex-output.ts";
import { flaggedIn, justAfter, outcomeOf, textOf, timeOf, toolName } from "./content.ts";
import { ContextCounter } from "./context-counter.ts";

/** What Harbor adds to a result that Claude Code had flagged. The format has no flag of its own. */
const FAILURE_MARK = "[error] tool reported failure";

/** Harbor's Agent Trajectory Interchange Format. */
export const atif: Format = {
  recognises: (record) => asText(record.schema_version)?.startsWith("ATIF") === true,
  open: (emit) => ({ take: (trajectory) => readTrajectory(trajectory, emit) }),
};

function readTrajectory(trajectory: JsonObject, emit: Emit): void {
  const agent = asObject(trajectory.agent);
  const steps = asObjects(trajectory.steps);
  const sessionId = asText(trajectory.session_id) ?? stableId(...steps.map((step) => textOf(step.message)));
  const definitions = asObjects(agent.tool_definitions);
  const offered = definitions.map((tool) => [toolName(asObject(tool.function).name ?? tool.name), sizeOf(tool)]);
  const toolsOffered = offered.length > 0 ? Object.fromEntries(offered) : undefined;
  const context = new ContextCounter();
  context.add("toolDefinitions", definitions.length > 0 ? sizeOf(definitions) : 0);
  const calls = new Map<unknown, { tool: string; arguments: unknown; model: string | undefined }>();
  let time: string | undefined;
  // Files can share a session id and count their calls from 1, so ids are made from all that was said so far.
  let history = "";
  let opening = true;

  for (const step of steps) {
    time = timeOf(step.timestamp) ?? justAfter(time);
    const model = asText(step.model_name) ?? asText(agent.model_name);
    const common = { time, sessionId, model, service: asText(agent.name), harnessVersion: asText(agent.version) };
    const text = textOf(step.message);
    history = stableId(history, text, time ?? "");

    const made = asObjects(step.tool_calls);
    if (step.source === "user" && text !== "") emit({ type: "user_message", id: history, ...common, text, opening });
    opening &&= step.source !== "agent";
    if (step.source === "agent") {
      const { prompt_tokens, cached_tokens, completion_tokens, cost_usd } = asObject(step.metrics);
      emit({
        type: "model_call",
        id: history,
        ...common,
        usage: {
          inputTokens: asNumber(prompt_tokens),
          cachedInputTokens: asNumber(cached_tokens),
          outputTokens: asNumber(completion_tokens),
        },
        costUsd: asNumber(cost_usd),
        context: context.snapshot(),
        toolsOffered,
        // Some agents act through their text and record no calls, so an absent list does not mean the end of a turn.
        toolsCalled: made.length > 0 ? made.map((call) => toolName(call.function_name)) : undefined,
      });
    }
    context.add(step.source === "agent" ? "assistant" : step.source === "user" ? "user" : "system", text.length);
    context.add("reasoning", textOf(step.reasoning_content).length);
    for (const call of made) {
      calls.set(call.tool_call_id, { tool: toolName(call.function_name), arguments: call.arguments, model });
      context.add("assistant", sizeOf(call.arguments));
    }

    for (const { source_call_id: callId, content } of asObjects(asObject(step.observation).results)) {
      const call = asText(callId) && calls.get(callId);
      if (!call) continue;
      calls.delete(callId);
      const result = textOf(content);
      const { failure, durationMs, body } = readCodexOutput(result);
      const flagged = result.includes(FAILURE_MARK) ? result.replace(FAILURE_MARK, "").trim() : undefined;
      history = stableId(history, `${callId}`, result);
      context.addResult(call.tool, result.length);
      emit({
        type: "tool_call",
        id: history,
        ...common,
        ...call,
        durationMs,
        ...outcomeOf(result, flagged ?? failure ?? flaggedIn({ ...call, result }), body ?? null),
      });
    }
  }
}
