import { LIMITS } from "../../../events/limits.ts";
import type { ToolCall } from "../../../events/tool-call.ts";
import { flaggedError, type ReturnedCall } from "../../../sdk/results/judge-result.ts";
import { truncate } from "../../../shared/format.ts";
import { iso } from "../../../shared/time.ts";
import { asObjects, asText } from "../../json/values.ts";
import { readTime } from "../../tidy/times.ts";

/** The text of a message or a result, which is a string or a list of blocks. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return asObjects(content)
    .flatMap(({ text }) => asText(text) ?? [])
    .join("\n");
}

/** A model can call a tool by any name or none, and that call is a failure worth keeping. */
export function toolName(name: unknown): string {
  return truncate(asText(name)?.trim() || "(no name)", LIMITS.nameLength);
}

export function timeOf(value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : readTime(value).iso;
}

/** Keeps the order of records that have no time of their own. */
export function justAfter(time: string | undefined): string | undefined {
  return time && iso(Date.parse(time) + 1);
}

export function elapsedMs(from: string | undefined, to: string | undefined): number | undefined {
  const elapsed = Date.parse(to ?? "") - Date.parse(from ?? "");
  return elapsed >= 0 ? elapsed : undefined;
}

/** `failure` is what the format itself says. `result` is the part of the text to judge, or null when none is. */
export function outcomeOf(
  text: string,
  failure: string | undefined,
  result: string | null = text,
): Pick<ToolCall, "status" | "resultSize" | "error" | "result"> {
  if (failure === undefined) return { status: "ok", resultSize: text.length, result: result ?? undefined };
  return { status: "error", resultSize: text.length, error: { message: failure } };
}

/** For a format without a status: the failure that a result states by a flag or an exit code. */
export function flaggedIn(call: ReturnedCall & { result: string }): string | undefined {
  const error = flaggedError(call);
  return error && (error.message || call.result);
}
