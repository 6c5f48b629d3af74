import { anyOf } from "../shared/pattern.ts";

export interface Frame {
  /** Empty when the function has no name. */
  function: string;
  file: string;
  line: number | undefined;
}

const LINE_LENGTH = 400;

const PYTHON = /^[\s|]{0,12}File "(?<file>[^"]+)", line (?<line>\d+)(?:, in (?<name>\S+))?/;
/** Frames of one line, which these runtimes list innermost first. */
const ONE_LINE = [
  // V8
  /^\s{0,12}at (?:async )?(?:new )?(?<name>[^\s(]+)(?: \[as \S+\])? \((?<file>.+?)(?::(?<line>\d+))?(?::\d+)?\)(?: \{)?$/,
  /^\s{0,12}at (?:async )?(?<file>[^\s(]+?):(?<line>\d+):\d+$/,
  // The JVM, then .NET
  /^\s{0,12}at (?<name>[\w$./<>]+)\((?<file>[\w. ]+)(?::(?<line>\d+))?\)$/,
  /^\s{0,12}at (?<name>[\w.`<>+[\]]+)\([^)]*\)(?: in (?<file>.+):line (?<line>\d+))?$/,
  // Ruby, then SpiderMonkey and JavaScriptCore
  /^\s{0,12}(?:from )?(?<file>[^\s:]+):(?<line>\d+):in [`'](?:block in )?(?<name>[^']+)'/,
  /^(?<name>[\w$.<]*)@(?<file>\S+?):(?<line>\d+):\d+$/,
];
/** Go and Rust name the function on the line above its place. */
const PLACE_BELOW = /^\s{1,16}(?:at )?(?<file>\S+\.(?:go|rs)):(?<line>\d+)/;
const NAME_ABOVE = /^\s{0,12}(?:\d+: +(?:0x[0-9a-f]+ - )?)?(?<name>\S+?)(?:::h[0-9a-f]{16}|\([^()]*\))?$/;

const FOREIGN_FILE = anyOf(
  "",
  /node_modules|^(?:node|bun|deno|ext):|^internal[/]|^native$|^<(?:anonymous|frozen)|^index \d/,
  /(?:site|dist)-packages|[/\\][Ll]ib[/\\](?:python[\d.]*|asyncio|json|concurrent)[/\\]/,
  /[/](?:go[/](?:pkg[/]mod|src[/](?:runtime|net|reflect))|\.cargo|rustc|gems|vendor)[/]/,
);
const FOREIGN_FUNCTION =
  /^(?:(?:java|javax|jdk|sun|kotlin|kotlinx|scala|System|Microsoft|runtime|org\.springframework|com\.fasterxml)[./]|<?(?:std|core|alloc|tokio)::|panic$|rust_begin_unwind)/;

/** The frames of a stack trace, innermost first. */
function framesOf(stack: string): Frame[] {
  const lines = stack.split("\n").map((line) => line.slice(0, LINE_LENGTH).trimEnd());
  const frames: Frame[] = [];
  for (const [index, text] of lines.entries()) {
    const python = PYTHON.exec(text)?.groups;
    const below = PLACE_BELOW.exec(text)?.groups;
    const parts =
      python ?? (below && { ...NAME_ABOVE.exec(lines[index - 1] ?? "")?.groups, ...below }) ?? oneLine(text);
    if (!parts) continue;
    const frame = { function: parts.name ?? "", file: parts.file ?? "", line: Number(parts.line) || undefined };
    if (python) frames.unshift(frame);
    else frames.push(frame);
  }
  return frames;
}

function oneLine(text: string): Record<string, string | undefined> | undefined {
  for (const pattern of ONE_LINE) {
    const parts = pattern.exec(text)?.groups;
    if (parts) return parts;
  }
  return undefined;
}

/** The package of a harness that was itself installed under node_modules or site-packages. */
const PACKAGE = /.*(?:node_modules|-packages)[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)/;

/**
 * The frames of the harness's own code, innermost first. When every frame is in an installed package, the harness
 * is one too, and is taken to be the package that the outermost frame is in.
 */
export function ownFrames(stack: string): Frame[] {
  const frames = framesOf(stack).filter((frame) => !FOREIGN_FUNCTION.test(frame.function));
  const own = frames.filter(({ file }) => !FOREIGN_FILE.test(file));
  if (own.length > 0) return own;
  const packages = frames.map(({ file }) => PACKAGE.exec(file)?.[1]);
  const outermost = packages.findLast(Boolean);
  return outermost ? frames.filter((_, index) => packages[index] === outermost) : [];
}

/** Minifiers hand out names like these afresh in every release. */
export function looksMinified(name: string): boolean {
  return name.length <= 2 || (name.length <= 4 && /[\d$]|^.[A-Z]|^..[A-Z]$/.test(name));
}

/** The innermost function of the harness's own code whose name should outlast a release. Empty when there is none. */
export function culpritOf(stack: string): string {
  for (const frame of ownFrames(stack)) {
    // Receivers, modules and closure numbers change with the bundler and the compiler.
    const parts = frame.function.replace(/^.*lambda\$(\w+)\$\d+$/, "$1").split(/::|[.#]/);
    const name = parts.findLast((part) => !/^(?:func)?\d+$|^\{\{closure\}\}$/.test(part)) ?? "";
    if (/^[\w$]+$/.test(name) && !looksMinified(name)) return name.replace(/(?<=[a-z]{3})\$?\d$/, "");
  }
  return "";
}
