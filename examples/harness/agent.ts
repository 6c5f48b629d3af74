import { InvalidArgumentsError, type Session } from "toolnines-sdk";
import { startConversation, type ToolCall } from "./conversations.ts";
import { editToolFor } from "./edit-tools.ts";
import { scriptedModel } from "./scripted-model.ts";
import { TASK } from "./task.ts";
import { type Input, readTool, searchTool, shellTool, swallowingErrors, type Tool } from "./tools.ts";

export const BUGS = ["drop-reasoning", "search-crash", "search-swallowed"] as const;

export interface AgentOptions {
  model: string;
  workspace: string;
  bug: (typeof BUGS)[number] | undefined;
}

const MAX_STEPS = 20;

export function toolsFor({ model, workspace, bug }: AgentOptions): Tool[] {
  const search = searchTool(workspace, bug === "search-crash" || bug === "search-swallowed");
  return [
    readTool(workspace),
    bug === "search-swallowed" ? swallowingErrors(search) : search,
    editToolFor(model, workspace),
    shellTool(workspace),
  ];
}

/** Works on the task until the model calls no more tools. The two `session.wrap…` calls are all that it adds. */
export async function runAgent(session: Session, { model, workspace, bug }: AgentOptions): Promise<void> {
  const tools = session.wrapTools(toolsFor({ model, workspace, bug }));
  // For a real model, give a real key and call wrapFetch with no argument.
  const client = { apiKey: "none", fetch: session.wrapFetch(scriptedModel()) };
  const conversation = startConversation({
    model,
    task: TASK,
    tools,
    client,
    dropsReasoning: bug === "drop-reasoning",
  });

  let calls = await conversation.next([]);
  for (let step = 1; calls.length > 0 && step < MAX_STEPS; step++) {
    calls = await conversation.next(calls.map((call) => ({ id: call.id, text: runTool(session, tools, call) })));
  }
}

/** A failure goes back to the model as text, so that it can try something else. */
function runTool(session: Session, tools: readonly Tool[], { tool, input }: ToolCall): string {
  // A call to a tool that does not exist is a failure worth counting too.
  const missing = (_input: Input): never => {
    throw new InvalidArgumentsError(`There is no tool named ${tool}`);
  };
  const execute = tools.find(({ name }) => name === tool)?.execute ?? session.wrapTool(tool, missing);
  try {
    const result = execute(input);
    console.log(`  ${tool}: ${result.split("\n")[0]}`);
    return result;
  } catch (error) {
    console.log(`  ${tool} failed: ${String(error).split("\n")[0]}`);
    return String(error);
  }
}
