import { LIMITS } from "../../events/limits.ts";
import { parseJson } from "../../sdk/exchange/json.ts";
import { Brackets, partsExceed } from "../json/brackets.ts";

/** An attribute's value becomes a field of an event, which is one level more. */
export const MAX_VALUE_DEPTH = LIMITS.nestingDepth - 1;

/** In proportion to its length, so that all of a request's attributes together stay near the request's own limit. */
const partsAllowedIn = (json: string): number => 16 + json.length / 12;

/** What the text holds if it is a JSON object, array or string within the limits, and otherwise the text itself. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{"]/.test(value)) return value;
  if (partsExceed(value, LIMITS.partsPerEvent) || exceededLimit(value, MAX_VALUE_DEPTH, partsAllowedIn(value)))
    return value;
  return parseJson(value) ?? value;
}

/** Looks before parsing, since parsing is what takes the time and the memory. */
export function exceededLimit(json: string, maxDepth: number, maxParts: number): "depth" | "parts" | undefined {
  const brackets = new Brackets();
  let parts = 0;
  for (let at = 0; at < json.length; at++) {
    const { depth } = brackets;
    brackets.step(json.charCodeAt(at));
    if (brackets.depth <= depth) continue;
    if (brackets.depth > maxDepth) return "depth";
    if (++parts > maxParts) return "parts";
  }
  return undefined;
}
