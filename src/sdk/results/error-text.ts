/** Only this much of a text is read, so that judging costs the same at any size. */
export const HEAD_LENGTH = 4000;

const anyOf = (flags: string, ...alternatives: RegExp[]): RegExp =>
  new RegExp(`^(?:${alternatives.map(({ source }) => source).join("|")})`, flags);

/** What frameworks put before the error of a tool. */
const FRAMEWORK_OPENING = anyOf(
  "i",
  /<(?:tool_use_error|tool_error)>|\[tool[ _]error\]|mcp error -?\d{1,6}:|#{3} error\n(?=\w{0,40}error:)/,
  /(?:error: )?(?:an? )?(?:unexpected )?(?:error|exception)(?: occurred)? (?:while |when |in |during |from )?(?:executing|calling|running|invoking) (?:the )?(?:mcp )?(?:tool|function)\b[^\n]{0,200}?[:.](?:\s|$)/,
  /(?:the )?(?:mcp )?(?:tool|function)(?: ["'`]?[\w.-]{1,80}["'`]?)?(?: call| execution| invocation)? (?:failed|error|raised an? (?:error|exception)|returned an error)(?: with[^\n:]{1,30})?:/,
  /tool '[\w.-]{1,80}' (?:failed after \d{1,3} attempts? with \w|timed out after [\d.]{1,12} ?(?:ms|seconds)\.)/,
  /(?:failed|unable) to (?:execute|call|run|invoke) (?:the )?(?:mcp )?tool\b[^\n:]{0,90}:/,
  /an error occurred (?:while )?invoking ["'`][\w.-]{1,80}["'`][.:]|i encountered an error while trying to use the tool/,
  // What OpenAI Agents, the AI SDK, LangChain and Pydantic AI answer to a call that they did not run.
  /an error occurred while parsing tool arguments\.|tool '[^'\n]{1,300}' not found\.|tool execution was not approved\./,
  /invalid input for tool [\w.-]{1,80}: |model tried to call unavailable tool '|tool (?:call )?execution denied\.$/,
  /user rejected the tool call for `|tool call limit exceeded\. do not |the tool call was denied\.$/,
);

/** What Pydantic AI puts after the reason why it turned a call down. */
const FRAMEWORK_ENDING = "\n\nFix the errors and try again.";

/** What a tool's own `catch` writes, and also what some programs print. */
const ERROR_OPENING = /^(?:[❌✗✘⚠]\ufe0f? ?)?(?:\*\*)?(?:Error|ERROR)(?:\*\*)?:(?:\*\*)?\s{1,8}\S/u;

/** The same, but too usual in the output of a command to be the tool's own words there. */
const PRINTED_OPENING = anyOf(
  "",
  /(?:Uncaught )?(?:[a-z_]\w{0,40}\.){0,6}[A-Z]\w{0,60}(?:Error|Exception)(?: \[\w{1,60}\])?(?:: \S|\(["'])/,
  /Traceback \(most recent call last\):\r?\n|<error>|\[(?:ERROR|[Ee]rror)\]:? \S|Error \[\w{1,60}\]: |(?:error|Exception): \S/,
  /(?:Unexpected|Internal|Unhandled|Execution|Fatal|API|HTTP) (?:[Ee]rror|[Ee]xception)(?: \d{3})?: \S/,
  /An? (?:unexpected |internal |unknown )?(?:error|exception) (?:has )?occurred(?: (?:while|when|during) [^\n:]{1,200})?(?:: \S|\.?$)/,
  /Error (?:while |when )?(?!handling|logging|reporting|tracking|monitoring|checking and|correcting)[a-z]{2,20}ing\b[^\n]{0,300}?: \S/,
  /(?:Failed|Unable) to [a-z]{2,20}\b[^\n]{0,300}?: \S|(?:Execution|Request|Operation) failed: \S/,
);

const LOG_LINE =
  /^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d:\d\d:\d\d\b|(?:INFO|DEBUG|TRACE|WARN|WARNING|Info|Warning|info|debug|warn|warning)[\]: ])/;
const LEVEL_THEN_TIME = /^\[?ERROR\]?:? \[?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)/i;
const HEADING = /^#{1,2} \S/;
const LINK_LINE = /^(?:(?:URL|Link|Source): )?https?:\/\/\S+$/i;
/** A frame of a stack is indented, in JavaScript, Python and Java alike. */
const isIndented = (line: string): boolean => line.startsWith(" ") || line.startsWith("\t");

/** An error may explain itself in a few paragraphs. With more lines than this, the text is a file or a page. */
const MAX_ERROR_LINES = 20;
const MAX_LINES_IF_LONG = 5;

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR_CODE = /\u001b\[[\d;]{0,20}m/g;

/** Searching for one character is many times faster than for the pattern, and most results have no colours. */
const withoutColours = (text: string): string => (text.includes("\u001b") ? text.replace(COLOUR_CODE, "") : text);

const openingOf = (text: string): string => withoutColours(text.slice(0, HEAD_LENGTH).trimStart().slice(0, 600));

/** Whether the text has the words in which a framework tells the model that a call failed. */
export const isFrameworkError = (text: string): boolean =>
  FRAMEWORK_OPENING.test(openingOf(text)) || text.endsWith(FRAMEWORK_ENDING);

/** Where a text may have come from, going by the call's arguments. */
export type TextOrigin = "tool" | "command" | "content";

/** Whether the text as a whole is an error, and no file, log or list of hits that starts with one. */
export function isErrorText(text: string, originOf: (firstLine: string) => TextOrigin): boolean {
  const opening = openingOf(text);
  const isFramework = isFrameworkError(text);
  const isOwn = isFramework || ERROR_OPENING.test(opening);
  if (!isOwn && !PRINTED_OPENING.test(opening)) return false;

  const [first = "", ...rest] = withoutColours(text.slice(0, HEAD_LENGTH).trimStart()).split(/\r?\n/);
  // Stored text seldom starts with a framework's words, so those count whatever was asked for.
  const origin = isFramework ? "tool" : originOf(first);
  if (origin === "content" || (origin === "command" && !isOwn)) return false;
  const lines = rest.filter((line) => line !== "" && !isIndented(line));
  if (isLog(first, lines) || lines.filter((line) => HEADING.test(line)).length > 1) return false;
  if (isFramework) return true;
  if (LINK_LINE.test(lines[0] ?? "") && / [-|·] /.test(first)) return false;
  return lines.length <= (text.length > HEAD_LENGTH ? MAX_LINES_IF_LONG : MAX_ERROR_LINES);
}

function isLog(first: string, lines: readonly string[]): boolean {
  if (LEVEL_THEN_TIME.test(first) || lines.some((line) => LOG_LINE.test(line))) return true;
  // Chained exceptions repeat the opening of a traceback.
  if (first.startsWith("Traceback")) return false;
  const errors = lines.filter((line) => ERROR_OPENING.test(line) || PRINTED_OPENING.test(line));
  // A wrapper may put the cause on a line of its own, but does not follow one entry with another like it.
  const kindOf = (line: string): string => line.split(" ", 1)[0] ?? "";
  return errors.length > 1 || errors.some((line) => kindOf(line) === kindOf(first));
}
