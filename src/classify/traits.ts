import type { ToolCall } from "../events/tool-call.ts";
import { parseArguments } from "../events/tool-call.ts";
import { TRAITS } from "../model/traits.ts";
import { matchesPattern } from "../sdk/wildcard.ts";
import { memo } from "../shared/memo.ts";
import { type HabitRules, namesTool } from "./habit-rules.ts";
import { type SimpleCommand, scriptOf, simpleCommands } from "./shell-commands.ts";

type Traits = readonly string[];
type ReadTraits = (args: unknown) => Traits;

const NONE: Traits = [];
const LINT: Traits = [TRAITS.lint];
const UNSEEN_SHELL: Traits = [TRAITS.shell, TRAITS.unseen];
const ASSIGNMENT = /^\w+=/;
/** More launchers and assignments than this before a command is no real script. */
const MAX_PREFIX_WORDS = 8;

/** Argument values are not stored for calls that succeed, so what advice needs of them is noted at the door. */
export function createTraitFinder(rules: HabitRules, readsArguments: boolean): (call: ToolCall) => Traits {
  const readers = memo<ReadTraits>(200_000);
  const readScript = scriptReader(rules);

  function readerFor(tool: string): ReadTraits {
    if (namesTool(rules.shellTools, tool)) return (args) => readScript(scriptOf(parseArguments(args)));
    if (namesTool(rules.lintTools, tool)) return () => LINT;
    const formats = rules.editTools
      .filter(({ tools }) => namesTool(tools, tool))
      .map(({ format, when }) => ({ when: Object.entries(when), traits: [TRAITS.edit, TRAITS.format + format] }));
    if (formats.length === 0) return () => NONE;
    const needsArguments = formats.some(({ when }) => when.length > 0);
    return (args) => {
      const values = ((needsArguments && parseArguments(args)) || {}) as Record<string, unknown>;
      return formats.find(({ when }) => when.every(([key, value]) => values[key] === value))?.traits ?? NONE;
    };
  }
  return (call) => readers(call.tool, readerFor)(readsArguments ? call.arguments : undefined);
}

function scriptReader(rules: HabitRules): (script: string) => Traits {
  // Most programs are in no rule, and the rest in one or two, so the rules are narrowed by program once.
  const narrowed = memo<Pick<HabitRules, "launchers" | "lintCommands" | "shellHabits">>(100_000);
  const narrow = (word: string): ReturnType<typeof narrowed> => {
    const program = word.slice(word.lastIndexOf("/") + 1);
    const fitting = (commands: string[][]): string[][] =>
      commands.filter(([first = ""]) => matchesPattern(first, program));
    return {
      launchers: fitting(rules.launchers),
      lintCommands: fitting(rules.lintCommands),
      shellHabits: rules.shellHabits
        .map((habit) => ({ ...habit, commands: fitting(habit.commands) }))
        .filter(({ commands }) => commands.length > 0),
    };
  };

  function noteCommand({ words, readsPipe, redirected }: SimpleCommand, script: string, traits: Set<string>): void {
    let start = 0;
    const goesOn = (command: string[]): boolean =>
      command.every((pattern, index) => index === 0 || matchesPattern(pattern, words[start + index] ?? ""));
    while (start < Math.min(words.length, MAX_PREFIX_WORDS)) {
      const word = words[start] ?? "";
      const candidates = ASSIGNMENT.test(word) ? undefined : narrowed(word, narrow);
      const skipped = candidates ? (candidates.launchers.find(goesOn)?.length ?? 0) : 1;
      start += skipped;
      if (!candidates || skipped > 0) continue;
      if (candidates.lintCommands.some(goesOn)) traits.add(TRAITS.lint);
      const habit = candidates.shellHabits.find(
        (rule) =>
          !readsPipe &&
          (redirected || !rule.redirected) &&
          rule.commands.some(goesOn) &&
          (rule.mentioning?.some((piece) => script.includes(piece)) ?? true),
      );
      if (habit) traits.add(TRAITS.habit + habit.name);
      if (habit?.edits) traits.add(TRAITS.edit);
      return;
    }
  }

  return (script) => {
    if (script === "") return UNSEEN_SHELL;
    const traits = new Set<string>([TRAITS.shell]);
    for (const command of simpleCommands(script)) noteCommand(command, script, traits);
    return [...traits];
  };
}
