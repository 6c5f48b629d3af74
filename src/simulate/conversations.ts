import type { ModelExchange } from "../events/model-call.ts";
import type { Api, LossKind } from "../sdk/exchange/digests.ts";
import { sizeOf } from "../sdk/size.ts";
import { stableId } from "../shared/digest.ts";
import { iso } from "../shared/time.ts";
import { type Entry, type Piece, WRITERS } from "./model-apis.ts";
import { Random } from "./random.ts";

export interface SimulatedTurn {
  sessionId: string;
  model: string;
  /** When each call is made. The last one ends the turn. */
  times: readonly number[];
  /** On offer. The steps call the first few most. */
  tools?: readonly string[];
  /** What the harness does to the reasoning of every step. */
  damage?: LossKind | undefined;
  /** What the harness does to the prompt on every call. */
  cacheBreak?: "system_changed" | "tools_reordered" | undefined;
}

const TOOLS = ["read_file", "grep", "edit_file", "shell"];
const SYSTEM = "You are a careful coding agent. Read before you edit, and run the tests after. ".repeat(260);
const CHARACTERS_PER_TOKEN = 4;

function apiOf(model: string): Api {
  if (model.startsWith("claude")) return "anthropic-messages";
  if (model.startsWith("gemini")) return "gemini";
  return model.startsWith("gpt") ? "openai-responses" : "chat-completions";
}

/** The model calls of one made-up turn. The same turn always gives the same events. */
export function simulateExchanges(turn: SimulatedTurn): ModelExchange[] {
  const { sessionId, model, times, tools = TOOLS, damage, cacheBreak } = turn;
  const [api, random] = [apiOf(model), new Random("exchanges", sessionId)];
  const entries: Entry[] = ["The export job fails on Sundays. Find out why, and fix it."];
  let inputBefore = 0;
  return times.map((time, number) => {
    const turned = cacheBreak === "tools_reordered" ? number % tools.length : 0;
    const request = WRITERS[api].request({
      model,
      system: cacheBreak === "system_changed" ? `It is ${iso(time)}. ${SYSTEM}` : SYSTEM,
      tools: [...tools.slice(turned), ...tools.slice(0, turned)],
      entries,
    });
    const id = stableId(sessionId, time, number);
    const tool = random.pick(tools, (name) => 1 / (1 + tools.indexOf(name)));
    const result = "x".repeat(Math.round(1500 * random.logNormal(0.8)));
    const step: Piece[] = [
      { kind: "thought", id, text: `Step ${number + 1}: see what ${tool} shows.`, payload: id.repeat(8) },
      number < times.length - 1
        ? { kind: "call", id: `call_${id}`, tool, input: { target: `src/job-${number}.ts` }, result }
        : { kind: "text", text: "The week wrapped a day early. It is fixed, and the tests pass." },
    ];
    const input = Math.round(sizeOf(request) / CHARACTERS_PER_TOKEN);
    const tokens = { input, cached: cacheBreak ? 0 : inputBefore, output: Math.round(250 * random.logNormal(0.5)) };
    inputBefore = input;
    entries.push(damage ? damageStep(step, damage) : step);
    const response = WRITERS[api].response(step, tokens);
    const durationMs = Math.round(2500 * random.logNormal(0.4));
    return { type: "model_exchange", id, time: iso(time), sessionId, model, api, durationMs, request, response };
  });
}

/** The step as a harness with this bug hands it back. */
export function damageStep(step: readonly Piece[], damage: LossKind): Piece[] {
  const thought = step.find((piece) => piece.kind === "thought");
  const others = step.filter((piece) => piece !== thought);
  if (!thought || damage === "dropped") return others;
  if (damage === "duplicated") return step.flatMap((piece) => (piece === thought ? [piece, piece] : piece));
  if (damage === "reordered") return [...others, thought];
  const payload = damage === "stripped" ? "" : thought.payload.slice(0, thought.payload.length / 2);
  return step.map((piece) => (piece === thought ? { ...thought, payload } : piece));
}
