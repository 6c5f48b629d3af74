import { isShellTool } from "../../classify/shell-program.ts";

const INTERPRETER =
  /(?:^|[^a-z])(?:run|sh|ssh|pwsh|spawn|system|eval|evaluate|repl|interpreter|script|i?python\d?|node|javascript|js|ruby|perl|sql|psql|kubectl|docker|computer|stdin)(?:$|[^a-z])/;
const COMMAND_KEY =
  /^(?:(?:shell|bash)_?)?(?:commands?|cmds?|command_?line|script|argv|program|executable|shell|bash|sql)$/i;
const CODE_KEY = /^(?:code|source_?code|expression|function|statement)$/i;
/** What the `command` of an editor tool holds. */
const EDITOR_COMMAND = /^(?:view|create|str_replace|insert|undo_edit)$/;
const PATH_KEY = /path|file|dir|folder|cwd|dest|target/i;
const LEAVES_FOLDER = /^(?:[/\\~]|[A-Za-z]:[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)/;

/** Each value at any depth, with the name of the field that it or its list stands under. */
function leavesOf(value: unknown, key = ""): [key: string, value: unknown][] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, key));
  if (typeof value !== "object" || value === null) return [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, name));
}

/** Whether the tool may run its arguments as a command or as code. A wrong yes costs only a flag. */
export function isShellLike(tool: string, input: unknown): boolean {
  const words = tool.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  if (isShellTool(tool) || INTERPRETER.test(words)) return true;
  return leavesOf(input).some(([key, value]) => {
    if (typeof value !== "string") return false;
    return COMMAND_KEY.test(key) ? !EDITOR_COMMAND.test(value) : CODE_KEY.test(key) && /[\s(;=]/.test(value);
  });
}

/** The paths among the arguments that a scratch folder does not contain. Attached files are moved into it. */
export function outsidePaths(input: unknown, attached: readonly string[]): string[] {
  return leavesOf(input, "path").flatMap(([key, value]) =>
    typeof value === "string" && PATH_KEY.test(key) && LEAVES_FOLDER.test(value) && !attached.includes(value)
      ? [value]
      : [],
  );
}
