import { UNKNOWN_MODEL } from "../../events/common.ts";
import type { Advice, ModelHabits, ModelSwitch, Recommendation } from "../../model/advice.ts";
import { TRAITS } from "../../model/traits.ts";
import { formatEstimate } from "../../shared/estimate.ts";
import { counted, formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import type { SwitchTotals, TraitCount, TurnTotals } from "../../store/insights/habits.ts";
import type { ToolOffer, UnofferedCalls } from "../../store/insights/offered-tools.ts";
import type { BySession } from "../../store/insights/scope.ts";
import { formatUsd } from "../format.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";

// The tables hold everything that was measured. A recommendation also needs enough of it to be worth acting on.
export const MIN_SESSIONS = 5;
const MIN_HABIT_CALLS = 3;
const MIN_HABIT_SHARE = 0.02;
/** The shares that the interval must lie above. Some turns rightly need no lint check, and some are only questions. */
const UNCHECKED_SHARE = 0.25;
const IDLE_SHARE = 0.25;
const NAMES_SHOWN = 5;

export type Findings = Omit<Advice, "recommendations" | "notChecked">;

/** What the findings were counted from, which knows their sessions. */
export interface Sources {
  counts: readonly TraitCount[];
  offers: readonly ToolOffer[];
  unoffered: readonly UnofferedCalls[];
  turns: readonly TurnTotals[];
  switches: readonly SwitchTotals[];
  groups: ReadonlyMap<string, BySession>;
  toolsOf(service: string): readonly string[];
}

export function recommend(findings: Findings, sources: Sources): Recommendation[] {
  return [
    ...loadOnDemand(findings, sources),
    ...sources.unoffered.flatMap(offerOrAlias).slice(0, NAMES_SHOWN),
    ...repairRot(findings, sources),
    ...findings.models
      .filter(({ model }) => model !== UNKNOWN_MODEL)
      .flatMap((model) => [chooseEditTool, useTheTool, lintEdits, actOnTurns].flatMap((rule) => rule(model, sources))),
    ...findings.modelSwitches.flatMap((found) => avoidSwitching(found, sources)),
  ];
}

type Saved = Pick<Recommendation, "savedTokens" | "savedUsd">;

/** No advice is given without evidence. */
function advise(
  evidence: Evidence | undefined,
  advice: Omit<Recommendation, keyof Evidence | keyof Saved> & Partial<Saved>,
): Recommendation[] {
  return evidence
    ? [{ ...advice, savedTokens: advice.savedTokens ?? null, savedUsd: advice.savedUsd ?? null, ...evidence }]
    : [];
}

const worth = (dollars: number | null): string => (dollars ? ` (${formatUsd(dollars)})` : "");
const casesIn = (sessions: BySession = {}): number => sumOf(Object.values(sessions), (count) => count);

function loadOnDemand({ rarelyUsedTools }: Findings, { offers }: Sources): Recommendation[] {
  const unused = new Map(offers.filter(({ unusedIn }) => unusedIn >= MIN_SESSIONS).map((offer) => [offer.tool, offer]));
  const tools = rarelyUsedTools.filter(({ tool }) => unused.has(tool));
  const [widest] = tools.flatMap(({ tool }) => unused.get(tool) ?? []).sort((a, b) => b.unusedIn - a.unusedIn);
  if (!widest) return [];
  const named = tools
    .slice(0, NAMES_SHOWN)
    .map(({ tool, sessionsUsing }) => `${tool} (${formatEstimate(sessionsUsing)})`);
  const more = tools.length > NAMES_SHOWN ? ` and ${tools.length - NAMES_SHOWN} more` : "";
  const perRequest = formatCompact(sumOf(tools, ({ definitionTokens }) => definitionTokens));
  const savedTokens = sumOf(tools, (tool) => tool.savedTokens);
  const savedUsd = tools.some((tool) => tool.savedUsd !== null) ? sumOf(tools, (tool) => tool.savedUsd ?? 0) : null;
  return advise(
    { sessions: widest.unusedIn, sessionIds: widest.unusedInIds, groupIds: [] },
    {
      kind: "rarely_used_tools",
      model: null,
      title: `Load ${counted(tools.length, "tool")} on demand`,
      detail:
        `Offered on every request, and used in under 20% of sessions: ${named.join(", ")}${more}. That is about ` +
        `${perRequest} tokens a request.`,
      change: "Send only the name of each, and load its definition when the model asks for it.",
      saving: `About ${formatCompact(savedTokens)} tokens${worth(savedUsd)}.`,
      savedTokens,
      savedUsd,
    },
  );
}

function offerOrAlias({ tool, model, calls, sessions, callsBySession, groupIds }: UnofferedCalls): Recommendation[] {
  return advise(evidenceOf([callsBySession], groupIds), {
    kind: "unoffered_tool",
    model,
    title: `Offer ${tool}, or map it to a tool that exists`,
    detail: `${model} called it without its being offered: ${counted(calls, "call")} in ${counted(sessions, "session")}.`,
    change: `Accept ${tool} as another name for the tool that does its job, and take it out of any prompt that names it.`,
    saving: `Up to ${counted(calls, "wasted call")}, and the request that follows each.`,
  });
}

function repairOf(errorClass: string, tool: string): string {
  if (errorClass === "Unknown") return `Fix the bug in ${tool}, starting from the group's repair brief.`;
  if (errorClass === "InvalidArguments")
    return `State the rule that these calls break in the description and schema of ${tool}, or accept what the model sends.`;
  if (errorClass === "Timeout" || errorClass === "ProviderError")
    return `Retry inside ${tool} where that is safe, and give the model one short line when it still fails.`;
  return `Cut this error of ${tool} down to its cause and what to try next.`;
}

function repairRot({ contextRot: rot }: Findings, { groups }: Sources): Recommendation[] {
  const likelier =
    rot.timesLikelier !== null && rot.failsAfterFailure.low > rot.failsAfterSuccess.high
      ? ` After any failure, the next call is ${rot.timesLikelier.toFixed(1)} times as likely to fail.`
      : "";
  // A refusal leaves tokens too, but there is nothing in it to repair.
  return rot.groups
    .filter(({ errorClass, tokensReread }) => errorClass !== "UserAborted" && tokensReread > 0)
    .flatMap(({ groupId, tool, title, errorClass, failures, tokensLeft, tokensReread }) =>
      advise(evidenceOf([groups.get(groupId)], [groupId]), {
        kind: "context_rot",
        model: null,
        title: `Fix the costliest recurring failure, in ${tool}`,
        detail:
          `"${truncate(title, 80)}": ${counted(failures, "failure")} left about ${formatCompact(tokensLeft)} ` +
          `tokens in the context, which later requests read again as ${formatCompact(tokensReread)}.${likelier}`,
        change: repairOf(errorClass, tool),
        saving: `Up to about ${formatCompact(tokensLeft + tokensReread)} tokens.`,
        savedTokens: tokensLeft + tokensReread,
      }),
    )
    .slice(0, 1);
}

function chooseEditTool({ model, editTools }: ModelHabits, { counts }: Sources): Recommendation[] {
  // Writing a whole file cannot miss its place, and is no stand-in for an edit.
  const edits = editTools.filter(({ format }) => format !== "whole file");
  const [best] = edits.toSorted((a, b) => a.failureRate.high - b.failureRate.high);
  const worst = edits.findLast(({ failureRate }) => best && failureRate.low > best.failureRate.high);
  if (!best || !worst) return [];
  const rate = ({ tool, format, failureRate }: typeof best): string =>
    `${tool} (${format}) on ${formatEstimate(failureRate)}`;
  const own = counts.filter(
    (count) =>
      count.model === model && count.tool === worst.tool && count.traits.includes(TRAITS.format + worst.format),
  );
  const avoided = ((worst.failureRate.value ?? 0) - (best.failureRate.value ?? 0)) * worst.failureRate.of;
  return advise(
    evidenceOf(
      own.map((count) => count.failuresBySession),
      own.flatMap((count) => count.groupIds),
    ),
    {
      kind: "edit_tool",
      model,
      title: `Give ${model} ${best.tool} for edits`,
      detail: `It fails with ${rate(best)} calls, and with ${rate(worst)}.`,
      change: `Offer this model ${best.tool} (${best.format}) in place of ${worst.tool} (${worst.format}).`,
      saving: `About ${counted(Math.round(avoided), "failed edit")}, if the edits are alike.`,
    },
  );
}

function useTheTool({ model, shellCalls, shellHabits }: ModelHabits, { counts, toolsOf }: Sources): Recommendation[] {
  const callsWith = ({ habit, instead }: ModelHabits["shellHabits"][number]): TraitCount[] =>
    counts.filter(
      (count) =>
        count.model === model &&
        count.traits.includes(TRAITS.habit + habit) &&
        toolsOf(count.service).includes(instead),
    );
  const evidenceIn = (own: readonly TraitCount[]): Evidence | undefined =>
    evidenceOf(
      own.map((count) => count.habitsBySession),
      own.flatMap((count) => count.groupIds),
    );
  const habits = shellHabits.filter(
    (habit) => habit.calls >= Math.max(MIN_HABIT_CALLS, MIN_HABIT_SHARE * shellCalls) && evidenceIn(callsWith(habit)),
  );
  const own = [...new Set(habits.flatMap(callsWith))];
  const tools = [...new Set(habits.map(({ instead }) => instead))].join(", ");
  const cases = habits.map(({ habit, calls }) => `${formatCount(calls)} ${habit}`).join(", ");
  return advise(evidenceIn(own), {
    kind: "shell_habit",
    model,
    title: `Steer ${model} from the shell to ${tools}`,
    detail: `Of its ${counted(shellCalls, "shell call")}: ${cases}.`,
    change: `Say in the shell tool's description to use ${tools} for these jobs.`,
    saving:
      `Up to ${counted(
        sumOf(own, ({ calls }) => calls),
        "shell call",
      )} that go round those tools' checks and limits, ` +
      `of which ${formatCount(sumOf(own, ({ failures }) => failures))} failed.`,
  });
}

function lintEdits({ model, uncheckedEdits }: ModelHabits, { turns }: Sources): Recommendation[] {
  if (uncheckedEdits.low <= UNCHECKED_SHARE) return [];
  const sessions = turns.find(({ agent }) => agent === model)?.uncheckedBySession;
  return advise(evidenceOf([sessions]), {
    kind: "unchecked_edits",
    model,
    title: `Tell ${model} to check its edits`,
    detail: `${formatEstimate(uncheckedEdits)} turns with an edit had no lint, type check or compiling test run after the last one.`,
    change:
      "Return the linter's findings with each edit's result, or ask in the system prompt for a check after the last edit.",
    saving: `Up to ${counted(casesIn(sessions), "turn")} that hand the user unchecked code.`,
  });
}

function actOnTurns({ model, idleTurns }: ModelHabits, { turns }: Sources): Recommendation[] {
  if (idleTurns.low <= IDLE_SHARE) return [];
  const sessions = turns.find(({ agent }) => agent === model)?.idleBySession;
  return advise(evidenceOf([sessions]), {
    kind: "idle_turns",
    model,
    title: `Tell ${model} to act before it ends a turn`,
    detail: `${formatEstimate(idleTurns)} turns ended with no tool call. Some will be answers to questions.`,
    change: "Say in the system prompt to make a change that was asked for, and not only to propose it.",
    saving: `Up to ${counted(casesIn(sessions), "turn")} after which the user has to ask again.`,
  });
}

function avoidSwitching(found: ModelSwitch, { switches }: Sources): Recommendation[] {
  const { model, cacheHitRateAfter, cacheHitRateOtherwise, failsAfter, failsOtherwise, extraUncachedTokens } = found;
  const missesCache = extraUncachedTokens > 0;
  const failsMore = failsAfter.low > failsOtherwise.high;
  if (!missesCache && !failsMore) return [];
  const costs = [
    missesCache &&
      `the next request hit the cache for ${formatPercent(cacheHitRateAfter ?? 0)} of its input, against ` +
        `${formatPercent(cacheHitRateOtherwise ?? 0)} otherwise`,
    failsMore && `${formatEstimate(failsAfter)} tool calls failed, against ${formatEstimate(failsOtherwise)} otherwise`,
  ].filter(Boolean);
  const extraFailures = Math.round(((failsAfter.value ?? 0) - (failsOtherwise.value ?? 0)) * failsAfter.of);
  const savings = [
    missesCache && `${formatCompact(extraUncachedTokens)} uncached tokens${worth(found.extraUsd)}`,
    failsMore && counted(extraFailures, "failed tool call"),
  ].filter(Boolean);
  return advise(evidenceOf([switches.find((totals) => totals.model === model)?.switchesBySession]), {
    kind: "model_switch",
    model,
    title: `Start ${model} in a fresh conversation or a subagent`,
    detail: `After ${counted(found.switches, "switch", "switches")}, ${costs.join("; ")}.`,
    change: "Hand it a summary of the task, in place of the other model's history.",
    saving: `About ${savings.join(" and ")}.`,
    savedTokens: missesCache ? extraUncachedTokens : null,
    savedUsd: missesCache ? found.extraUsd : null,
  });
}
