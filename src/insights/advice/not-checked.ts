import { UNKNOWN_MODEL } from "../../events/common.ts";
import type { Advice } from "../../model/advice.ts";
import { TRAITS } from "../../model/traits.ts";
import { type Findings, MIN_SESSIONS, type Sources } from "./recommend.ts";

/** The checks that had nothing to look at, whose silence must not read as a pass. */
export function notChecked(
  { models, toolCalls, modelCalls }: Findings,
  { offers, counts }: Sources,
): Advice["notChecked"] {
  const named = models.filter(({ model }) => model !== UNKNOWN_MODEL);
  const seesCommands = counts.some(({ traits }) => traits.includes(TRAITS.shell) && !traits.includes(TRAITS.unseen));
  const checks: [check: string, hasRun: boolean, needs: string][] = [
    [
      "Rarely used tools",
      offers.some(({ sessions }) => sessions >= MIN_SESSIONS),
      `model_call events with toolsOffered, from ${MIN_SESSIONS} sessions or more`,
    ],
    ["Context rot", toolCalls > 0, "tool_call events with a sessionId"],
    ["Edit tools", named.some(({ editTools }) => editTools.length > 0), "calls of edit tools, with their model"],
    ["Shell habits", named.length > 0 && seesCommands, "shell calls with their arguments and model"],
    [
      "Unchecked edits",
      named.some(({ uncheckedEdits }) => uncheckedEdits.of > 0),
      "edits, and the arguments of the shell calls after them",
    ],
    [
      "Turns with no action",
      named.some(({ idleTurns }) => idleTurns.of > 0),
      "user_message events, or model_call events with toolsCalled",
    ],
    ["Model switches", modelCalls > 0, "model_call events with a sessionId and usage.cachedInputTokens"],
  ];
  return checks.filter(([, hasRun]) => !hasRun).map(([check, , needs]) => ({ check, needs }));
}
