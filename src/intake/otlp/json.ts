import { LIMITS } from "../../events/limits.ts";
import type { UserError } from "../../shared/errors.ts";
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
  let depth = 0;
  let parts = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      at = endOfString(json, at);
    } else if (character === "{" || character === "[") {
      if (++depth > maxDepth) return tooDeep();
      if (++parts > PARTS_PER_REQUEST) return tooManyParts();
    } else if (character === "}" || character === "]") {
      depth--;
    }
  }
  return undefined;
}

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return json.length;
}
