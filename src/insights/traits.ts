import type { Config } from "../config/config.ts";
import type { ToolCall } from "../events/tool-call.ts";

/** Argument values are not stored for calls that succeed, so what advice needs of them is noted at the door. */
export function createTraitFinder(_config: Config): (call: ToolCall) => readonly string[] {
  return () => [];
}
