import { sizeOf } from "../size.ts";
import type { Prompt } from "./reader.ts";

/** How many characters of the request came from each source. */
export interface ContextSizes {
  system: number;
  toolDefinitions: number;
  user?: number;
  assistant?: number;
  reasoning?: number;
  toolResults?: Record<string, number>;
}

/** The service's limit on a name. */
const MAX_NAME_LENGTH = 256;

export const boundedName = (name: string): string => name.slice(0, MAX_NAME_LENGTH);

function totalsByName(entries: readonly (readonly [string, number])[]): Record<string, number> {
  const totals = new Map<string, number>();
  for (const [name, size] of entries) totals.set(boundedName(name), (totals.get(boundedName(name)) ?? 0) + size);
  return Object.fromEntries(totals);
}

export function measureContext(prompt: Prompt): { context: ContextSizes; toolsOffered: Record<string, number> } {
  const toolsOffered = totalsByName(prompt.tools.map(({ name, definition }) => [name, sizeOf(definition)]));
  const toolDefinitions = Object.values(toolsOffered).reduce((sum, size) => sum + size, 0);
  // The provider holds most of such a history, so what was sent would be a misleading measure of it.
  if (prompt.previousResponse ?? prompt.conversation) {
    return { context: { system: prompt.system.text.length, toolDefinitions }, toolsOffered };
  }
  const sizes = { system: prompt.system.text.length, user: 0, assistant: 0, reasoning: 0 };
  const toolOfCall = new Map<string | undefined, string>();
  const results: [string, number][] = [];
  for (const part of prompt.history) {
    if (part.kind === "system") sizes.system += part.text.length;
    else if (part.kind === "user" || part.kind === "remark") sizes.user += part.text.length;
    else if (part.kind === "text") sizes.assistant += part.text.length;
    else if (part.kind === "reasoning") sizes.reasoning += (part.text ?? part.payload ?? "").length;
    else if (part.kind === "result")
      results.push([part.tool ?? toolOfCall.get(part.id) ?? "unknown", part.text.length]);
    else if (part.kind === "call") {
      sizes.assistant += part.tool.length + sizeOf(part.arguments);
      toolOfCall.set(part.id, part.tool);
    }
  }
  return { context: { ...sizes, toolDefinitions, toolResults: totalsByName(results) }, toolsOffered };
}
