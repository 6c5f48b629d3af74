/** Bounds the work at the door. What a longer script does past this is not noticed. */
const READ_LENGTH = 8000;

/** A comment, a here-document's opening, a redirection, an operator, or a word. An open quote runs to the end. */
const TOKEN =
  /#[^\n]*|<<<|<<-?[ \t]*["'\\]?\w+["']?|[\d&]?>>?&?|&&|\|\||[;&|\n()]|(?:[^\s;&|()<>"'\\]|\\[\s\S]|"(?:[^"\\]|\\[\s\S])*"?|'[^']*'?)+/g;
const SEPARATORS = new Set([";", "&", "&&", "||", "|", "\n", "(", ")"]);

export interface SimpleCommand {
  words: string[];
  readsPipe: boolean;
  /** Its standard output goes to a file. */
  redirected: boolean;
}

/** The script in a shell tool's arguments, whether it is given as text or as `["bash", "-lc", script]`. */
export function scriptOf(args: unknown): string {
  const { command, cmd, keystrokes } = (args ?? {}) as Record<string, unknown>;
  const given = typeof args === "string" ? args : (command ?? cmd ?? keystrokes);
  if (typeof given === "string") return given.slice(0, READ_LENGTH);
  if (!Array.isArray(given)) return "";
  const words = given.slice(0, 100).filter((word) => typeof word === "string");
  const isWrapped = words.length === 3 && /^-l?c$/.test(words[1] ?? "") && words[0]?.endsWith("sh");
  const quoted = (word: string): string => (/^[\w./-]+$/.test(word) ? word : JSON.stringify(word));
  return (isWrapped ? (words[2] ?? "") : words.map(quoted).join(" ")).slice(0, READ_LENGTH);
}

/** Splits a script well enough to tell what it runs. Quoted text and here-documents are never taken for commands. */
export function simpleCommands(script: string): SimpleCommand[] {
  let current: SimpleCommand = { words: [], readsPipe: false, redirected: false };
  const commands = [current];
  let redirection: string | undefined;
  let documentEnd: string | undefined;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(script); match; match = TOKEN.exec(script)) {
    const [token] = match;
    if (SEPARATORS.has(token)) {
      if (token === "\n" && documentEnd) {
        TOKEN.lastIndex = afterDocument(script, TOKEN.lastIndex, documentEnd);
        documentEnd = undefined;
      }
      // A line may break after a pipe.
      if (current.words.length === 0) continue;
      current = { words: [], readsPipe: token === "|", redirected: false };
      commands.push(current);
    } else if (token.startsWith("<<")) {
      documentEnd = token.replace(/\W/g, "");
    } else if (token.endsWith(">") || token.endsWith(">&")) {
      redirection = token;
    } else if (redirection) {
      current.redirected ||= /^[1&]?>>?$/.test(redirection) && !token.startsWith("/dev/");
      redirection = undefined;
    } else if (!token.startsWith("#") && token !== "\\\n") {
      current.words.push(token);
    }
  }
  return commands.filter(({ words }) => words.length > 0);
}

function afterDocument(script: string, start: number, marker: string): number {
  let position = start;
  while (position < script.length) {
    const end = script.indexOf("\n", position) + 1 || script.length;
    if (script.slice(position, end).trim() === marker) return end;
    position = end;
  }
  return script.length;
}
