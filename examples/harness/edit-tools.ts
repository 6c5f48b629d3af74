import { readFileSync, writeFileSync } from "node:fs";
import { InvalidArgumentsError } from "toolnines-sdk";
import { pathIn, type Tool, textIn } from "./tools.ts";

/** A model edits best in the format that it was trained on: patches for OpenAI's, replacement for Anthropic's. */
export function editToolFor(model: string, workspace: string): Tool {
  return model.startsWith("claude") ? replaceTool(workspace) : patchTool(workspace);
}

function replaceOnce(text: string, before: string, after: string): string {
  const pieces = text.split(before);
  if (pieces.length !== 2) throw new InvalidArgumentsError(`The text to replace occurs ${pieces.length - 1} times`);
  return pieces.join(after);
}

const replaceTool = (workspace: string): Tool => ({
  name: "str_replace",
  description: "Replaces a text that occurs once in a file.",
  parameters: ["path", "old_str", "new_str"],
  execute(input) {
    const file = pathIn(workspace, textIn(input, "path"));
    writeFileSync(file, replaceOnce(readFileSync(file, "utf8"), textIn(input, "old_str"), textIn(input, "new_str")));
    return "Done.";
  },
});

const patchTool = (workspace: string): Tool => ({
  name: "apply_patch",
  description: 'Edits one file: "*** Update File: PATH", then hunks that open with @@, their lines with " ", - or +.',
  parameters: ["patch"],
  execute(input) {
    const [head = "", ...hunks] = textIn(input, "patch").split(/^@@.*\n/m);
    const [, path] = /^\*\*\* Update File: (.+)$/m.exec(head) ?? [];
    if (!path || hunks.length === 0) throw new InvalidArgumentsError("A patch needs a file and at least one hunk");
    const file = pathIn(workspace, path);
    const patched = hunks.reduce(
      (text, hunk) => replaceOnce(text, sideOf(hunk, "-"), sideOf(hunk, "+")),
      readFileSync(file, "utf8"),
    );
    writeFileSync(file, patched);
    return "Done.";
  },
});

function sideOf(hunk: string, sign: "-" | "+"): string {
  return hunk
    .split("\n")
    .filter((line) => line.startsWith(" ") || line.startsWith(sign))
    .map((line) => line.slice(1))
    .join("\n");
}
