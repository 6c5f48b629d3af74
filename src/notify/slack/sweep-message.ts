import type { Site } from "../../model/links.ts";
import { linkTo } from "../../model/links.ts";
import type { Sweep } from "../../model/sweep.ts";
import { describeChange, describeHabit, describeNines, habitLabel, toolLabel } from "../../repair/sweep/sweep-text.ts";
import { counted, formatDate, truncate } from "../../shared/format.ts";
import { code, codeBlock, contextBlock, header, link, list, type Message, markup, paragraph } from "./blocks.ts";

const GROUPS_SHOWN = 10;
const HABITS_SHOWN = 10;
const TOOLS_SHOWN = 20;

export function sweepMessage({ from, to, groups, tools, habits }: Sweep, site: Site): Message {
  const title = `The week's sweep: ${counted(groups.length, "new or spiking error group")}`;
  const groupLines = groups.slice(0, GROUPS_SHOWN).map((group) => {
    const opening = link(linkTo(site, "groups", group.id), group.change === "new" ? "New" : "Spiked");
    return `${opening} in ${code(toolLabel(group), 60)}: ${code(group.title, 100)} ${describeChange(group)}`;
  });
  const habitLines = habits
    .slice(0, HABITS_SHOWN)
    .map((habit) => `${code(habit.errorClass, 40)} in ${code(habitLabel(habit), 100)}. ${describeHabit(habit)}`);
  const shown = tools.slice(0, TOOLS_SHOWN).map((tool) => ({ label: truncate(toolLabel(tool), 40), tool }));
  const width = Math.max(0, ...shown.map(({ label }) => label.length));
  const rest = tools.length > shown.length && `${counted(tools.length - shown.length, "tool")} not shown`;
  return {
    text: title,
    blocks: [
      header(title),
      ...(groups.length > 0 ? [list(groupLines, groups.length)] : []),
      ...(habits.length > 0 ? [markup("*Habits, which raise no alert*"), list(habitLines, habits.length)] : []),
      shown.length > 0
        ? codeBlock(shown.map(({ label, tool }) => `${label.padEnd(width)}  ${describeNines(tool)}`))
        : paragraph("No tool was called."),
      contextBlock([`${formatDate(from)} to ${formatDate(to)}`, rest, link(linkTo(site, "repairs"), "Repairs")]),
    ],
  };
}
