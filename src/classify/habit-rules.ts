import { resolve } from "node:path";
import { z } from "zod";
import { matchesPattern } from "../sdk/wildcard.ts";
import { packagePath } from "../shared/package-files.ts";
import { loadYaml } from "../shared/yaml-file.ts";
import type { ClassifySettings } from "./settings.ts";

const text = z.string().trim().min(1).max(200);
const toolPatterns = z.array(text.toLowerCase());
/** Each as its words. */
const commands = z.array(text.transform((command) => command.split(/\s+/)));

const shellHabitSchema = z.strictObject({
  name: text,
  tools: toolPatterns.min(1),
  commands: commands.min(1),
  redirected: z.boolean().default(false),
  mentioning: z.array(text).optional(),
  edits: z.boolean().default(false),
});
export type ShellHabit = z.output<typeof shellHabitSchema>;

const rulesSchema = z.strictObject({
  shellTools: toolPatterns.default([]),
  editTools: z
    .array(z.strictObject({ format: text, tools: toolPatterns.min(1), when: z.record(text, text).default({}) }))
    .default([]),
  launchers: commands.default([]),
  lintTools: toolPatterns.default([]),
  lintCommands: commands.default([]),
  shellHabits: z.array(shellHabitSchema).default([]),
  unofferedMessages: z.array(text).max(100).default([]),
});
export type HabitRules = z.output<typeof rulesSchema>;

export type HabitSettings = Pick<ClassifySettings, "habitRules" | "folder">;

const loaded = new WeakMap<HabitSettings, HabitRules>();

/** The user's rules, and after them the shipped ones. Read once, so that advice and intake go by the same. */
export function habitRulesOf(config: HabitSettings): HabitRules {
  const rules = loaded.get(config) ?? loadRules(config);
  loaded.set(config, rules);
  return rules;
}

function loadRules({ habitRules, folder }: HabitSettings): HabitRules {
  const shipped = loadYaml(packagePath("rules", "habits.yaml"), rulesSchema);
  if (!habitRules) return shipped;
  const own = loadYaml(resolve(folder, habitRules), rulesSchema);
  const lists = Object.keys(shipped) as (keyof HabitRules)[];
  return Object.fromEntries(lists.map((list) => [list, [...own[list], ...shipped[list]]])) as HabitRules;
}

export function namesTool(patterns: readonly string[], tool: string): boolean {
  return patterns.some((pattern) => matchesPattern(pattern, tool.toLowerCase()));
}
