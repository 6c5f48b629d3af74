import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import type { Input, Tool } from "./tools.ts";

export interface ToolCall {
  id: string;
  tool: string;
  input: Input;
}

export interface Conversation {
  /** Hands over the results of the last step's calls, and gives the next step's. There are none when it is done. */
  next(results: readonly { id: string; text: string }[]): Promise<ToolCall[]>;
}

export interface ConversationOptions {
  model: string;
  task: string;
  tools: readonly Tool[];
  client: { apiKey: string; fetch: typeof fetch };
  /** The bug: keep only what looks useful of each response. */
  dropsReasoning: boolean;
}

const SYSTEM = "You are a careful coding agent. Read before you edit, and run the tests after.";

const schemaOf = ({ parameters }: Tool) => ({
  type: "object" as const,
  properties: Object.fromEntries(parameters.map((name) => [name, { type: "string" }])),
  required: [...parameters],
  additionalProperties: false,
});

export function startConversation(options: ConversationOptions): Conversation {
  return options.model.startsWith("claude") ? withAnthropic(options) : withOpenAI(options);
}

function withOpenAI({ model, task, tools, client, dropsReasoning }: ConversationOptions): Conversation {
  const openai = new OpenAI(client);
  const input: OpenAI.Responses.ResponseInput = [{ role: "user", content: task }];
  const definitions = tools.map((tool): OpenAI.Responses.FunctionTool => {
    return {
      type: "function",
      name: tool.name,
      description: tool.description,
      parameters: schemaOf(tool),
      strict: true,
    };
  });
  return {
    async next(results) {
      for (const { id, text } of results) input.push({ type: "function_call_output", call_id: id, output: text });
      const request = { model, instructions: SYSTEM, tools: definitions, input, store: false };
      const { output } = await openai.responses.create({ ...request, include: ["reasoning.encrypted_content"] });
      const kept = dropsReasoning ? output.filter(({ type }) => type !== "reasoning") : output;
      input.push(...(kept as OpenAI.Responses.ResponseInput));
      return output
        .filter((item) => item.type === "function_call")
        .map((call) => ({ id: call.call_id, tool: call.name, input: JSON.parse(call.arguments) }));
    },
  };
}

function withAnthropic({ model, task, tools, client, dropsReasoning }: ConversationOptions): Conversation {
  const anthropic = new Anthropic(client);
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: task }];
  const definitions = tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    input_schema: schemaOf(tool),
  }));
  return {
    async next(results) {
      const blocks = results.map(({ id, text }) => ({ type: "tool_result" as const, tool_use_id: id, content: text }));
      if (blocks.length > 0) messages.push({ role: "user", content: blocks });
      const { content } = await anthropic.messages.create({
        model,
        system: SYSTEM,
        tools: definitions,
        messages,
        max_tokens: 4096,
        thinking: { type: "adaptive" },
        cache_control: { type: "ephemeral" },
      });
      const kept = dropsReasoning ? content.filter(({ type }) => type !== "thinking") : content;
      messages.push({ role: "assistant", content: kept });
      return content
        .filter((block) => block.type === "tool_use")
        .map((call) => ({ id: call.id, tool: call.name, input: call.input as Input }));
    },
  };
}
