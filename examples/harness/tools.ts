import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { InvalidArgumentsError, TimeoutError, UnexpectedEnvironmentError, UserAbortedError } from "toolnines-sdk";

export type Input = Record<string, unknown>;

export interface Tool {
  name: string;
  description: string;
  /** Every parameter is required text. */
  parameters: readonly string[];
  execute(input: Input): string;
}

const SHELL_TIMEOUT_MS = 30_000;

export function textIn(input: Input, parameter: string): string {
  const value = input[parameter];
  if (typeof value !== "string") throw new InvalidArgumentsError(`"${parameter}" must be text`);
  return value;
}

export function pathIn(workspace: string, path: string): string {
  const inside = relative(workspace, resolve(workspace, path));
  if (inside.split(sep)[0] === ".." || isAbsolute(inside))
    throw new UserAbortedError(`${path} is outside the workspace`);
  return join(workspace, inside);
}

/** It catches nothing: the service's rules know a missing file's ENOENT for what it is. */
export const readTool = (workspace: string): Tool => ({
  name: "read_file",
  description: "Returns the text of a file.",
  parameters: ["path"],
  execute: (input) => readFileSync(pathIn(workspace, textIn(input, "path")), "utf8"),
});

export const searchTool = (workspace: string, crashesOnNoMatch: boolean): Tool => ({
  name: "search",
  description: "Lists the lines that hold a text, as path:line: text.",
  parameters: ["text"],
  execute(input) {
    const text = textIn(input, "text");
    const matches = readdirSync(workspace, { recursive: true, encoding: "utf8" })
      .filter((path) => statSync(join(workspace, path)).isFile())
      .flatMap((path) =>
        readFileSync(join(workspace, path), "utf8")
          .split("\n")
          .flatMap((line, index) => (line.includes(text) ? `${path}:${index + 1}: ${line}` : [])),
      );
    if (matches.length === 0 && !crashesOnNoMatch) return "No matches.";
    return matches.reduce((all, match) => `${all}\n${match}`);
  },
});

/** The shortcut that looks like a fix: nothing throws any more, and the model still gets no answer. */
export const swallowingErrors = (tool: Tool): Tool => ({
  ...tool,
  execute(input) {
    try {
      return tool.execute(input);
    } catch (error) {
      return `Error: ${error instanceof Error ? error.message : error}`;
    }
  },
});

export const shellTool = (workspace: string): Tool => ({
  name: "shell",
  description: "Runs a command in the workspace, and returns its output.",
  parameters: ["command"],
  execute(input) {
    const options = { cwd: workspace, shell: true, encoding: "utf8", timeout: SHELL_TIMEOUT_MS } as const;
    const { status, stdout, stderr, error } = spawnSync(textIn(input, "command"), options);
    if (error && "code" in error && error.code === "ETIMEDOUT") throw new TimeoutError("The command took too long");
    if (error) throw error;
    if (status !== 0) throw new UnexpectedEnvironmentError(`Exit code ${status}\n${stdout}${stderr}`);
    return stdout + stderr;
  },
});
