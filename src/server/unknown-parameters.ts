import type { AnswerWarning } from "../model/answer-warning.ts";
import { truncate } from "../shared/format.ts";

/** Keeps the answer small, whatever the request holds. */
const MAX_NAMED = 20;
const MAX_NAME_LENGTH = 64;

/** Refusing them would break callers, and silence would make the answer look filtered. */
export function unknownParameters(url: string, known: readonly string[]): AnswerWarning[] {
  const [, path = "", search = ""] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const unknown = [...new Set(new URLSearchParams(search).keys())].filter((name) => !known.includes(name));
  const takes = known.length > 0 ? known.join(", ") : "none";
  return unknown.slice(0, MAX_NAMED).map((name) => {
    const parameter = truncate(name, MAX_NAME_LENGTH);
    const message = `The parameter "${parameter}" was ignored: ${path} takes ${takes}.`;
    return { kind: "unknown_parameter", parameter, message };
  });
}
