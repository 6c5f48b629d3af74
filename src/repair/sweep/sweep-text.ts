import { DEFAULT_SCOPE } from "../../events/common.ts";
import { hiddenNote } from "../../model/failure-counts.ts";
import { type Habit, habitBurstText, habitCostText, habitTimeText } from "../../model/habit.ts";
import type { Sweep, SweptGroup } from "../../model/sweep.ts";
import { counted, formatCount } from "../../shared/format.ts";
import { formatNines } from "../../shared/nines.ts";

export function toolLabel({
  service,
  environment,
  tool,
}: Pick<SweptGroup, "service" | "environment" | "tool">): string {
  const scope = [service, environment].filter((name) => name !== DEFAULT_SCOPE);
  return scope.length > 0 ? `${tool} (${scope.join(", ")})` : tool;
}

export function describeChange({
  change,
  failures,
  calls,
  sessions,
  expected,
  hiddenCount = 0,
  repair,
}: SweptGroup): string {
  const usual = change === "spiked" ? `, against about ${formatCount(expected)} expected` : "";
  const known = repair ? `; its repair is ${repair.state}` : "";
  return `${formatCount(failures)} of ${counted(calls, "call")}${hiddenNote(hiddenCount, failures)} in ${counted(sessions, "session")}${usual}${known}`;
}

export function habitLabel({ tool, model, ...scope }: Habit): string {
  return `${toolLabel({ ...scope, tool: tool ?? "all tools" })}${model === null ? "" : ` on ${model}`}`;
}

export function describeHabit(habit: Habit): string {
  return `${habitTimeText(habit)}: ${habitBurstText(habit)}. It cost ${habitCostText(habit)}.`;
}

export function describeNines({ week, weekBefore, calls }: Sweep["tools"][number]): string {
  // Two bounds differ by their traffic alone, and would read as a change.
  const isComparable = weekBefore && !(week.ninesIsBound && weekBefore.ninesIsBound);
  return `${formatNines(week)} nines in ${counted(calls, "call")}${isComparable ? `, from ${formatNines(weekBefore)}` : ""}`;
}
