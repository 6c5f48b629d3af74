import { LIMITS } from "../../../events/limits.ts";
import type { ToolCall } from "../../../events/tool-call.ts";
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

export function outcomeOf(
  result: string,
  failure: string | undefined,
): Pick<ToolCall, "status" | "resultSize" | "error"> {
  if (failure === undefined) return { status: "ok", resultSize: result.length };
  return { status: "error", resultSize: result.length, error: { message: failure } };
}
