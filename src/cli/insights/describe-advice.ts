import { formatShare, formatUsd } from "../../insights/format.ts";
import type { Advice, ContextRot, Recommendation } from "../../model/advice.ts";
import { formatEstimate } from "../../shared/estimate.ts";
import { counted, formatCompact, formatCount, truncate } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { type Column, plain, shortTable } from "../output.ts";

const MODEL = { heading: "Model", cell: ({ model }: { model: string }) => truncate(model, 28) };
const TOOL = { heading: "Tool", cell: ({ tool }: { tool: string }) => truncate(tool, 36) };
const right = <Row>(heading: string, cell: (row: Row) => string): Column<Row> => ({ heading, cell, alignRight: true });

export function describeRecommendations({ recommendations, sampledFrom, toolCalls }: Advice): string {
  if (recommendations.length === 0) return "";
  return [
    `Advice, from ${counted(toolCalls, "tool call")}${sampledFrom ? `, the latest (since ${sampledFrom})` : ""}`,
    ...recommendations.map(describeRecommendation),
  ].join("\n");
}

function describeRecommendation(advice: Recommendation): string {
  const { title, detail, change, saving, sessions, sessionIds, groupIds } = advice;
  const lines = [
    detail,
    `Change: ${change}`,
    `Saves: ${saving}`,
    `Seen in ${counted(sessions, "session")}, such as ${sessionIds.slice(0, 2).join(" and ")}`,
    ...(groupIds.length > 0 ? [`Error groups: ${groupIds.join(", ")}`] : []),
  ];
  return [`  ${plain(title)}`, ...lines.map((line) => `    ${plain(line)}`)].join("\n");
}

function describeNotChecked({ notChecked, toolCalls, modelCalls }: Advice): string {
  if (notChecked.length === 0 || toolCalls + modelCalls === 0) return "";
  return ["Not checked", ...notChecked.map(({ check, needs }) => `  ${check}: send ${needs}.`)].join("\n");
}

export function describeAdvice(advice: Advice): string {
  const { models } = advice;
  const edits = models.flatMap(({ model, editTools }) => editTools.map((edit) => ({ model, ...edit })));
  return [
    describeRecommendations(advice),
    describeNotChecked(advice),
    shortTable("Tools always offered and rarely used (tokens are estimates)", advice.rarelyUsedTools, [
      TOOL,
      right("Sessions using it", ({ sessionsUsing }) => formatEstimate(sessionsUsing)),
      right("Definition", ({ definitionTokens }) => formatCompact(definitionTokens)),
      right("Tokens to save", ({ savedTokens }) => formatCompact(savedTokens)),
      right("Worth", ({ savedUsd }) => formatUsd(savedUsd)),
    ]),
    shortTable("Tools called without being offered", advice.unofferedTools, [
      TOOL,
      MODEL,
      right("Calls", ({ calls }) => formatCount(calls)),
      right("Sessions", ({ sessions }) => formatCount(sessions)),
    ]),
    shortTable(describeRot(advice.contextRot), advice.contextRot.groups, [
      TOOL,
      { heading: "Failure", cell: ({ title }) => truncate(title, 48) },
      right("Count", ({ failures }) => formatCount(failures)),
      right("Left", ({ tokensLeft }) => formatCompact(tokensLeft)),
      right("Read again", ({ tokensReread }) => formatCompact(tokensReread)),
      right("Next call fails", ({ nextCallFails }) => formatEstimate(nextCallFails)),
    ]),
    advice.contextRot.moreGroups > 0 &&
      `  ${counted(advice.contextRot.moreGroups, "cheaper group")} beyond those: see "toolnines groups".`,
    shortTable("Edit tools", edits, [
      MODEL,
      TOOL,
      { heading: "Format", cell: ({ format }) => format },
      right("Failed", ({ failureRate }) => formatEstimate(failureRate)),
    ]),
    shortTable("Habits", models, [
      MODEL,
      right("Tool calls", ({ calls }) => formatCount(calls)),
      right("Shell calls", ({ shellCalls }) => formatCount(shellCalls)),
      right("Shell habits", ({ shellHabits }) => formatCount(sumOf(shellHabits, ({ calls }) => calls))),
      right("Edit turns unchecked", ({ uncheckedEdits }) => formatEstimate(uncheckedEdits)),
      right("Turns with no action", ({ idleTurns }) => formatEstimate(idleTurns)),
    ]),
    shortTable("Switching to a model mid-conversation (in brackets: without a switch)", advice.modelSwitches, [
      MODEL,
      right("Switches", ({ switches }) => formatCount(switches)),
      right("Cache hits", (row) => `${formatShare(row.cacheHitRateAfter)} (${formatShare(row.cacheHitRateOtherwise)})`),
      right("Extra cost", (row) =>
        row.cacheHitRateAfter === null || row.cacheHitRateOtherwise === null ? "-" : formatUsd(row.extraUsd),
      ),
      right("Tool errors", (row) => `${formatEstimate(row.failsAfter)} (${formatEstimate(row.failsOtherwise)})`),
    ]),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describeRot({ failures, tokensLeft, tokensReread, failsAfterFailure, failsAfterSuccess }: ContextRot): string {
  return (
    `Context rot: ${counted(failures, "failure")} left about ${formatCompact(tokensLeft)} tokens, read again as ` +
    `${formatCompact(tokensReread)}.\nThe next call failed in ${formatEstimate(failsAfterFailure)} cases after a ` +
    `failure, and ${formatEstimate(failsAfterSuccess)} after a success.`
  );
}
