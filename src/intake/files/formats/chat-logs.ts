import { stableId } from "../../../shared/digest.ts";
import { asNumber, asObject, asObjects, asText, type JsonObject } from "../../json/values.ts";
import type { Emit, Format } from "../format.ts";
import { textOf, timeOf } from "./content.ts";
import { Conversation, type ConversationSetting } from "./conversation.ts";

const isMessage = (record: JsonObject): boolean =>
  typeof record.role === "string" && ("content" in record || "tool_calls" in record);

/** Conversations, each under `traj` as tau-bench writes them, or under `messages`. */
export const chatLog: Format = {
  recognises: (record) => asObjects(record.traj ?? record.messages).some(isMessage),
  open(emit) {
    let count = 0;
    return {
      take(run) {
        const service = "traj" in run ? "tau-bench" : undefined;
        readRun(run, count++, { service, model: asText(run.model), time: timeOf(run.timestamp) }, emit);
      },
    };
  },
};

export const tau2Bench: Format = {
  recognises: (record) => Array.isArray(record.simulations) && "info" in record,
  open: (emit) => ({
    take({ info, simulations }) {
      const { agent_info: agent, user_info: user, environment_info: environment } = asObject(info);
      const domain = asText(asObject(environment).domain_name);
      const setting = {
        service: "tau2-bench",
        model: asText(asObject(agent).llm),
        userModel: asText(asObject(user).llm),
        labels: domain === undefined ? undefined : { domain },
      };
      for (const [index, run] of asObjects(simulations).entries()) {
        readRun(run, index, { ...setting, time: timeOf(run.start_time) }, emit);
      }
    },
  }),
};

/** A file that is one conversation, with a message for each record. */
export const messageList: Format = {
  recognises: isMessage,
  open(emit) {
    let messages: JsonObject[] = [];
    return {
      take: (message) => void messages.push(message),
      flush() {
        readRun({ messages }, 0, {}, emit);
        messages = [];
      },
    };
  },
};

function readRun(run: JsonObject, index: number, setting: ConversationSetting, emit: Emit): void {
  const messages = asObjects(run.traj ?? run.messages);
  // Task numbers and ids recur from file to file, and two trials of one task can go alike.
  const said = messages.map(({ content, tool_call_id: callId }) => textOf(content) + (asText(callId) ?? ""));
  const digest = stableId(index, asText(run.id) ?? "", setting.model ?? "", said.join("\n"));
  const task = typeof run.task_id === "string" || typeof run.task_id === "number" ? `${run.task_id}` : undefined;
  const sessionId =
    asText(run.session_id) ?? asText(run.sessionId) ?? (task ? `task-${task.slice(0, 100)}-${digest}` : digest);
  const conversation = new Conversation({ ...setting, sessionId }, emit);
  for (const message of messages) conversation.take(message);
  const reward = asNumber(run.reward ?? asObject(run.reward_info).reward);
  if (!task || reward === undefined || reward < 0 || reward > 1) return;
  conversation.score([setting.service, setting.labels?.domain].filter(Boolean).join("/") || undefined, task, reward);
}
