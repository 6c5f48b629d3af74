import { randomBytes } from "node:crypto";
import type { Input } from "./tools.ts";

type Step = readonly [tool: string, input: Input];

const BEFORE = "  return items.reduce((sum, item) => sum + item.price, 0);";
const AFTER = "  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);";
const PATCH = `*** Begin Patch\n*** Update File: cart.mjs\n@@\n-${BEFORE}\n+${AFTER}\n*** End Patch`;
const ANSWER = "The total left out each item's quantity. It is fixed, and the check passes.";

/** With the slips that real models make: a search that finds nothing, and a guess at a file's name. */
const script = (offersPatch: boolean): Step[] => [
  ["shell", { command: "node check.mjs" }],
  ["search", { text: "computeTotal" }],
  ["search", { text: "function total" }],
  ["read_file", { path: "cart.js" }],
  ["read_file", { path: "cart.mjs" }],
  offersPatch
    ? ["apply_patch", { patch: PATCH }]
    : ["str_replace", { path: "cart.mjs", old_str: BEFORE, new_str: AFTER }],
  ["shell", { command: "node check.mjs" }],
];

const randomText = (bytes: number): string => randomBytes(bytes).toString("hex");

/** Stands in for the network, so that no key is needed. It answers as OpenAI or Anthropic would, for one session. */
export function scriptedModel(): typeof fetch {
  let [stepsTaken, cached] = [0, 0];
  return async (url, init) => {
    const body = String(init?.body);
    const { model, tools }: { model: string; tools: { name: string }[] } = JSON.parse(body);
    const step = script(tools.some(({ name }) => name === "apply_patch"))[stepsTaken++];
    const input = Math.round(body.length / 4);
    const answer = String(url).includes("/responses")
      ? asOpenAI(step, input, cached)
      : asAnthropic(step, input, cached);
    cached = input;
    return Response.json({ id: randomText(12), model, ...answer });
  };
}

function asOpenAI(step: Step | undefined, input: number, cached: number): object {
  return {
    object: "response",
    output: [
      { type: "reasoning", id: `rs_${randomText(12)}`, summary: [], encrypted_content: randomText(200) },
      step
        ? {
            type: "function_call",
            call_id: `call_${randomText(12)}`,
            name: step[0],
            arguments: JSON.stringify(step[1]),
          }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: ANSWER }] },
    ],
    usage: { input_tokens: input, input_tokens_details: { cached_tokens: cached }, output_tokens: 120 },
  };
}

function asAnthropic(step: Step | undefined, input: number, cached: number): object {
  return {
    role: "assistant",
    content: [
      { type: "thinking", thinking: "", signature: randomText(200) },
      step
        ? { type: "tool_use", id: `toolu_${randomText(12)}`, name: step[0], input: step[1] }
        : { type: "text", text: ANSWER },
    ],
    usage: {
      input_tokens: 0,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: input - cached,
      output_tokens: 120,
    },
  };
}
