/** An editor tool has a `command` too, which is no program. */
const SHELL_TOOL = /bash|zsh|shell|terminal|exec|command|cmd|console|process|(?:^|[_.-])(?:sh|run)(?:$|[_.-])/i;
const READ_LENGTH = 600;

/** A comment, an operator, or a word with its quoted parts. A quote that is never closed runs to the end. */
const TOKEN = /#[^\n]*|[;&|\n(){]|(?:\$\([^)]*\)?|[^\s;&|()"'\\]|\\[\s\S]|"(?:[^"\\]|\\[\s\S])*"?|'[^']*'?)+/g;
const ASSIGNMENT = /^\$?[\w:]+=/;
const PROGRAM = /^[\w.+-]{1,40}$/;
const PLAIN_START = /^[a-z][\w.+-]{0,39}(?= |$)/;

/** Commands that only prepare for the next one. */
const PRELUDES = new Set(["cd", "pushd", "export", "source", ".", "set", "unset", "for", "Set-Location"]);
/** Words after which the real program follows. */
const LAUNCHERS = new Set([
  "sudo",
  "env",
  "time",
  "timeout",
  "nohup",
  "nice",
  "exec",
  "if",
  "while",
  "until",
  "do",
  "!",
]);
const SHELLS = new Set(["sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"]);
const SCRIPT_FLAG = /^(?:-[a-z]{0,3}c|-Command|\/c)$/;

export function isShellTool(tool: string): boolean {
  return SHELL_TOOL.test(tool);
}

/** The program that a shell tool's arguments run: `pytest` for `cd api && CI=1 .venv/bin/pytest -x`. Empty if unclear. */
export function shellProgram(args: unknown): string {
  const { command, cmd, commands, CommandLine } = (args ?? {}) as Record<string, unknown>;
  const given = typeof args === "string" ? args : (command ?? cmd ?? commands ?? CommandLine);
  if (typeof given === "string") return programOfScript(given);
  if (!Array.isArray(given)) return "";
  const words = given.slice(0, 20).filter((word) => typeof word === "string");
  return given === commands ? programOfScript(words.join("\n")) : programOfWords(words);
}

function programOfScript(script: string): string {
  const [first] = PLAIN_START.exec(script) ?? [];
  if (first && !PRELUDES.has(first) && !LAUNCHERS.has(first) && !SHELLS.has(first) && !first.endsWith(".exe")) {
    return first;
  }
  const tokens: string[] = script.slice(0, READ_LENGTH).match(TOKEN) ?? [];
  return programOfWords(tokens.filter((token) => !token.startsWith("#")).map(unquote));
}

function unquote(word: string): string {
  return word.startsWith('"') || word.startsWith("'")
    ? word.slice(1, word.endsWith(word.charAt(0)) ? -1 : undefined)
    : word;
}

function programOfWords(words: readonly string[]): string {
  let prelude = "";
  let skipping = false;
  for (const [index, word] of words.entries()) {
    if (word.length === 1 && ";&|\n(){".includes(word)) skipping = false;
    else if (!skipping && !ASSIGNMENT.test(word) && !LAUNCHERS.has(word) && !/^(?:-|\\\n|\d+[smh]?$)/.test(word)) {
      const name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).replace(/\.exe$/, "");
      if (!PRELUDES.has(name)) return innerProgram(name, words, index) || (PROGRAM.test(name) ? name : "");
      prelude ||= name;
      skipping = true;
    }
  }
  return prelude;
}

/** What `bash -lc "…"` runs. */
function innerProgram(name: string, words: readonly string[], index: number): string {
  if (!SHELLS.has(name)) return "";
  const flag = words.findIndex((word, at) => at > index && at <= index + 3 && SCRIPT_FLAG.test(word));
  return flag < 0 ? "" : programOfScript(words[flag + 1] ?? "");
}
