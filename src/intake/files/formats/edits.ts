import { posix, win32 } from "node:path";
import { type DigestedChange, digestChange, type FileEdit } from "../../../sdk/code-change.ts";
import { asObject, asObjects, asText } from "../../json/values.ts";

const PATCH_START = "*** Begin Patch";

/** What a call to Claude Code's Edit, MultiEdit or Write wrote. `result` is the record's `toolUseResult`. */
export function claudeCodeEdits(tool: string, input: unknown, result: unknown): FileEdit[] {
  const { file_path, content, edits } = asObject(input);
  const path = asText(file_path);
  if (path === undefined) return [];
  if (tool === "Write") return [{ path, before: asText(asObject(result).originalFile), after: asText(content) ?? "" }];
  const pieces = tool === "Edit" ? [input] : tool === "MultiEdit" ? edits : [];
  return [{ path, before: joined(pieces, "old_string"), after: joined(pieces, "new_string") }];
}

/** What a call to pi's edit or write wrote. */
export function piEdits(tool: string, input: unknown): FileEdit[] {
  const { path, content, edits = [input] } = asObject(input);
  if (typeof path !== "string") return [];
  if (tool === "write") return [{ path, after: asText(content) ?? "" }];
  return tool === "edit" ? [{ path, before: joined(edits, "oldText"), after: joined(edits, "newText") }] : [];
}

function joined(pieces: unknown, key: string): string {
  return asObjects(pieces)
    .map((piece) => asText(piece[key]) ?? "")
    .join("\n");
}

/** What Codex's own record of a patch says that it wrote. */
export function codexFileChanges(changes: unknown): FileEdit[] {
  return Object.entries(asObject(changes)).map(([path, change]) => {
    const { type, content, unified_diff: diff, move_path: movedTo } = asObject(change);
    if (type === "add") return { path, after: asText(content) ?? "" };
    const lines = (asText(diff) ?? "").replace(/^--- .*\n\+\+\+ .*\n/, "").split("\n");
    const marked = (mark: string): string =>
      lines.flatMap((line) => (line.startsWith(mark) ? line.slice(1) : [])).join("\n");
    return { path: asText(movedTo) ?? path, before: marked("-"), after: marked("+") };
  });
}

/** What a patch in Codex's format wrote, whether it went to the apply_patch tool or to the program of that name. */
export function codexEdits(tool: string, input: unknown): FileEdit[] {
  const { command, input: inner } = asObject(input);
  const [program, argument] = Array.isArray(command) ? command : [];
  const patch = asText(tool === "apply_patch" ? (inner ?? input) : program === "apply_patch" ? argument : undefined);
  if (!patch?.includes(PATCH_START)) return [];
  const files: { path: string; before: string; after: string }[] = [];
  for (const line of patch.split("\n")) {
    const [, action, path = ""] = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)/.exec(line) ?? [];
    const file = files.at(-1);
    if (action === "Move to" && file) file.path = path;
    else if (action) files.push({ path, before: "", after: "" });
    else if (file && line.startsWith("+")) file.after += `${line.slice(1)}\n`;
    else if (file && line.startsWith("-")) file.before += `${line.slice(1)}\n`;
  }
  return files;
}

/** The edits inside the folder that the agent worked in, which is taken for the repository. */
export function changeIn(folder: string | undefined, edits: readonly FileEdit[]): DigestedChange | undefined {
  if (folder === undefined) return undefined;
  // The transcript may come from another system than the one that reads it.
  const paths = folder.startsWith("/") ? posix : win32;
  const files = edits.filter(({ path }) => {
    const inside = paths.relative(folder, paths.resolve(folder, path));
    return !inside.startsWith(`..${paths.sep}`) && !paths.isAbsolute(inside);
  });
  const repository = paths.basename(folder);
  const change = files.length > 0 && repository !== "" ? digestChange({ repository, files }) : undefined;
  return change?.files.length ? change : undefined;
}
