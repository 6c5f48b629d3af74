import { UNKNOWN_MODEL } from "../../events/common.ts";
import type { Advice, ContextRot, ModelHabits, ModelSwitch, Recommendation } from "../../model/advice.ts";
import { formatEstimate } from "../../shared/estimate.ts";
import { counted, formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { formatUsd } from "../format.ts";

// The tables hold everything that was measured. A recommendation also needs enough of it to be worth acting on.
const MIN_SESSIONS = 5;
const MIN_HABIT_CALLS = 3;
const MIN_HABIT_SHARE = 0.02;
/** The shares that the interval must lie above. Some turns rightly need no lint check, and some are only questions. */
const UNCHECKED_SHARE = 0.25;
const IDLE_SHARE = 0.25;
const NAMES_SHOWN = 5;

type Findings = Omit<Advice, "recommendations">;

export function recommend(findings: Findings): Recommendation[] {
  return [
    ...loadOnDemand(findings),
    ...findings.unofferedTools.slice(0, NAMES_SHOWN).map(offerOrAlias),
    ...repairRot(findings.contextRot),
    ...findings.models
      .filter(({ model }) => model !== UNKNOWN_MODEL)
      .flatMap((model) => [chooseEditTool, useTheTool, lintEdits, actOnTurns].flatMap((rule) => rule(model))),
    ...findings.modelSwitches.flatMap(avoidSwitching),
  ];
}

const worth = (dollars: number | null): string => (dollars ? ` (${formatUsd(dollars)})` : "");

function loadOnDemand({ rarelyUsedTools }: Findings): Recommendation[] {
  const tools = rarelyUsedTools.filter(({ sessionsUsing }) => sessionsUsing.of >= MIN_SESSIONS);
  if (tools.length === 0) return [];
  const named = tools
    .slice(0, NAMES_SHOWN)
    .map(({ tool, sessionsUsing }) => `${tool} (${formatEstimate(sessionsUsing)})`);
  const more = tools.length > NAMES_SHOWN ? ` and ${tools.length - NAMES_SHOWN} more` : "";
  const perRequest = formatCompact(sumOf(tools, ({ definitionTokens }) => definitionTokens));
  const saved = formatCompact(sumOf(tools, ({ savedTokens }) => savedTokens));
  const detail =
    `Offered on every request, and used in under 20% of sessions: ${named.join(", ")}${more}. That is about ` +
    `${perRequest} tokens a request, and would have saved about ${saved} tokens` +
    `${worth(sumOf(tools, ({ savedUsd }) => savedUsd ?? 0))}.`;
  return [{ kind: "rarely_used_tools", model: null, title: `Load ${counted(tools.length, "tool")} on demand`, detail }];
}

function offerOrAlias({ tool, model, calls, sessions }: Findings["unofferedTools"][number]): Recommendation {
  const detail = `${model} called it without its being offered: ${counted(calls, "call")} in ${counted(sessions, "session")}.`;
  return { kind: "unoffered_tool", model, title: `Offer ${tool}, or map it to a tool that exists`, detail };
}

function repairRot(rot: ContextRot): Recommendation[] {
  // A refusal leaves tokens too, but there is nothing in it to repair.
  const worst = rot.groups.find(({ errorClass }) => errorClass !== "UserAborted");
  if (!worst || worst.tokensReread === 0) return [];
  const likelier =
    rot.timesLikelier !== null && rot.failsAfterFailure.low > rot.failsAfterSuccess.high
      ? ` After any failure, the next call is ${rot.timesLikelier.toFixed(1)} times as likely to fail.`
      : "";
  const detail =
    `"${truncate(worst.title, 80)}": ${counted(worst.failures, "failure")} left about ${formatCompact(worst.tokensLeft)} ` +
    `tokens in the context, which later requests read again as ${formatCompact(worst.tokensReread)}.${likelier}`;
  return [{ kind: "context_rot", model: null, title: `Start with the costliest failure, in ${worst.tool}`, detail }];
}

function chooseEditTool({ model, editTools }: ModelHabits): Recommendation[] {
  // Writing a whole file cannot miss its place, and is no stand-in for an edit.
  const edits = editTools.filter(({ format }) => format !== "whole file");
  const [best] = edits.toSorted((a, b) => a.failureRate.high - b.failureRate.high);
  const worst = edits.findLast(({ failureRate }) => best && failureRate.low > best.failureRate.high);
  if (!best || !worst) return [];
  const rate = ({ tool, format, failureRate }: typeof best): string =>
    `${tool} (${format}) on ${formatEstimate(failureRate)}`;
  const detail = `It fails with ${rate(best)} calls, and with ${rate(worst)}.`;
  return [{ kind: "edit_tool", model, title: `Give ${model} ${best.tool} for edits`, detail }];
}

function useTheTool({ model, shellCalls, shellHabits }: ModelHabits): Recommendation[] {
  const habits = shellHabits.filter(({ calls }) => calls >= Math.max(MIN_HABIT_CALLS, MIN_HABIT_SHARE * shellCalls));
  if (habits.length === 0) return [];
  const tools = [...new Set(habits.map(({ instead }) => instead))].join(", ");
  const counts = habits.map(({ habit, calls }) => `${formatCount(calls)} ${habit}`).join(", ");
  const detail = `Of its ${counted(shellCalls, "shell call")}: ${counts}.`;
  return [{ kind: "shell_habit", model, title: `Steer ${model} from the shell to ${tools}`, detail }];
}

function lintEdits({ model, uncheckedEdits }: ModelHabits): Recommendation[] {
  if (uncheckedEdits.low <= UNCHECKED_SHARE) return [];
  const detail = `${formatEstimate(uncheckedEdits)} turns with an edit had no lint or type check after the last one.`;
  return [{ kind: "unchecked_edits", model, title: `Tell ${model} to check its edits`, detail }];
}

function actOnTurns({ model, idleTurns }: ModelHabits): Recommendation[] {
  if (idleTurns.low <= IDLE_SHARE) return [];
  const detail = `${formatEstimate(idleTurns)} turns ended with no tool call. Some will be answers to questions.`;
  return [{ kind: "idle_turns", model, title: `See whether ${model} stops short of acting`, detail }];
}

function avoidSwitching(found: ModelSwitch): Recommendation[] {
  const { model, cacheHitRateAfter, cacheHitRateOtherwise, failsAfter, failsOtherwise } = found;
  const costs = [
    found.extraUncachedTokens > 0 &&
      `the next request hit the cache for ${formatPercent(cacheHitRateAfter ?? 0)} of its input, against ` +
        `${formatPercent(cacheHitRateOtherwise ?? 0)} otherwise, which is about ` +
        `${formatCompact(found.extraUncachedTokens)} more uncached tokens${worth(found.extraUsd)}`,
    failsAfter.low > failsOtherwise.high &&
      `${formatEstimate(failsAfter)} tool calls failed, against ${formatEstimate(failsOtherwise)} otherwise`,
  ].filter(Boolean);
  if (costs.length === 0) return [];
  const detail = `After ${counted(found.switches, "switch", "switches")}, ${costs.join("; ")}.`;
  return [{ kind: "model_switch", model, title: `Start ${model} in a fresh conversation or a subagent`, detail }];
}
