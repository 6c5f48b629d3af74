import { LIMITS } from "../../events/limits.ts";
import type { UserError } from "../../shared/errors.ts";
import { Brackets } from "../json/brackets.ts";
import { PARTS_PER_REQUEST, tooDeep, tooManyParts } from "./limits.ts";

/** What the text holds if it is a JSON object, array or string within the limits, and otherwise the text itself. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{"]/.test(value) || limitPassedBy(value, LIMITS.nestingDepth - 1)) {
    return value;
  }
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** Looks before parsing, since parsing is what takes the time and the memory. */
export function limitPassedBy(json: string, maxDepth: number = LIMITS.nestingDepth): UserError | undefined {
  const brackets = new Brackets();
  let parts = 0;
  for (let at = 0; at < json.length; at++) {
    const { depth } = brackets;
    brackets.step(json.charCodeAt(at));
    if (brackets.depth <= depth) continue;
    if (brackets.depth > maxDepth) return tooDeep();
    if (++parts > PARTS_PER_REQUEST) return tooManyParts();
  }
  return undefined;
}
