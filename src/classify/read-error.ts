import { STATUS_CODES } from "node:http";
import { constants } from "node:os";
import { anyOf } from "../shared/pattern.ts";
import { plainText } from "../shared/plain-text.ts";
import { splitJoinedStack } from "./joined-stack.ts";
import { findNamedCommand, type NamedCommand } from "./named-command.ts";
import { hasOwnTraceback, raisedIn, unwrap } from "./unwrap.ts";

/** A failed call as it is stored: redacted and bounded, with empty text for what is absent. */
export interface Failure {
  tool: string;
  message: string;
  type: string;
  code: string;
  stack: string;
}

/** What a failure's text says, taken apart once for the rules and the fingerprint. */
export interface ErrorFacts {
  tool: string;
  /** The whole message, without colour codes and odd spaces. */
  message: string;
  /** The error's own, which may have come inside the message. */
  stack: string;
  /** The error in one line, unwrapped. For a command that exited, the first line of its output. */
  headline: string;
  /** The lines after the headline, without stack frames, and then the type and the code in words. */
  details: string;
  /** The type that was given, then those that the headline names, each without its package. */
  types: string[];
  /** The code that was given, then the errno names and the JSON-RPC, gRPC and API codes in the text. */
  codes: string[];
  httpStatus: string | undefined;
  exitCode: string | undefined;
  command: NamedCommand | undefined;
}

const HEADLINE_LENGTH = 500;
const DETAIL_LINES = 5;
/** Structure is stated at the start. Further on comes output, which can quote anything. */
const OPENING_LENGTH = 400;

/** Stack frames, rulers, lone brackets and a runner's headings. */
const FILLER =
  /^Wall time:? \d|^Output:$|^\s{1,12}(?:at |File ")|^\s{0,12}(?:[-=_*~^`]{3,}\w{0,12}|[[\]{},]{1,3})\s{0,4}$/;
/** A line that says nothing without the next, unless the next only repeats the text that was looked for. */
const LEAD_IN =
  /:$(?<!\b(?:lines|text|string|snippet) in \S{1,300})|[[{]$|^\d{1,3} validation errors? for |^\S{1,40}(?: \S{1,12})?$/;

const EXIT_HEADER = anyOf(
  "i",
  /^(?:(?:Command|Directory|Chunk ID|Wall time|Stdout|Stderr|Output|Error):[\s\S]{0,2000}?\n)?\[?(?:Exit[ _]?(?:code|status)|Return ?code|Process exited with code)[:=]? ?(-?\d{1,10})\b\]?/,
  /^(?:the )?(?:shell |bash )?(?:command|script|process|program|git|npm)\b[^\n]{0,300}?\b(?:exit (?:code|status)|return code|exited with(?: code| status)?):? \(?(-?\d{1,10})\b[).:]?/,
  /^\{[\s\S]{0,4000}?["'](?:exit_?code|returncode)["']: ?(-?\d{1,10})\b/,
);
const EXIT_FOOTER =
  /\n[[(<]?(?:(?:the )?(?:command|process) (?:exited|finished|completed|failed) with (?:exit )?code|exit[ _]code|exit status)[:>]? ?(-?\d{1,10})[^\n]{0,20}$/i;
const OUTPUT_HEADER =
  /^(?:(?:Wall time|Total output lines|Original token count|Signal):[^\n]{0,80}\n|Output:\s?|\s){1,12}/;

const TYPE = /(?<![\w'"`/-])((?:[A-Z]\w{0,60})?(?:Error|Exception|Timeout|Expired|Interrupt))(?=:|\(| \[|$)/g;
const ERRNO_NUMBER = /\[Errno (\d{1,3})\]|\(os error (\d{1,3})\)/;
/** Numbers above this mean different things on Linux and macOS. */
const LAST_PORTABLE_ERRNO = 32;
const ERRNO_NAMES = new Map(Object.entries(constants.errno).map(([name, number]) => [number, name]));

const NAMED_CODE = /(?<![\w/.'"`$-])(?:E[A-Z2]{2,14}|[A-Z]{2,20}(?:_[A-Z0-9]{2,20}){1,6}|-32\d{3})(?![\w/-])/g;
const STATED_CODE = /\b(?:code|type|status|reason)\\?["']?(?: = |: ?|=)\\?["']?(-32\d{3}|[A-Za-z_]{4,50})/g;
/** As gRPC and the AWS SDKs put it. */
const LEADING_CODE = /(?:^\d{1,2} |StatusCode\.)([A-Z_]{5,20})\b|error occurred \((\w{4,60})\) when calling/g;

/** A code that stands for the whole cause: `Slack refused: is_archived`. */
const LAST_WORD = /(?<=^|error(?: occurred)?: )[a-z]{1,20}(?:_[a-z]{1,20}){1,5}$/i;

/** A status among other measurements, as in a line of an access log, is not the error's own. */
const STATED_STATUS = anyOf(
  "i",
  /\b(?:HTTP(?:\/[\d.]{1,3})?|HTTP ?(?:Status)?Error|(?<!exit |exited with )status(?:[ _]?code)?|error[ _]code|response code|API error)\\?["']?[ :=([]{1,3}(?:of |is |was )?["']?([45]\d\d)(?![\w.-]\w| [a-z]{1,12}: \d)\b/,
  /\b(?:responded|returned|answered|replied|received|failed)(?: with)?(?: an?| error)?:? \(?([45]\d\d)(?:$|[):,]|\.(?!\d)| (?:error|status|response|from|for|-))/,
  /^([45]\d\d)(?::| [-{]| (?:Client|Server) Error| status)|\b(?:error|failed|exception):? [([]([45]\d\d)[)\]]|\bError:? ([45]\d\d)(?::|$| [-{])|(?:error|fail|fetch|request|respon|API)[^\n]{0,120}: ([45]\d\d)(?: [-{[]|$| (?:Client|Server) Error)|(?:timeout|unavailable|denied) \(([45]\d\d)\)/,
);
/** Other numbers from 400 to 599 are sizes, ids and codes of some other kind. */
const USED_STATUS = /^(?:40\d|41[0-6]|42[2-9]|431|451|499|50[0-47]|52\d|530)$/;
const STATED_IN_JSON = /["'](?:code|status|status_?code)["']: ?["']?([45]\d\d)\b/i;
const NUMBER_AND_WORDS = /\b([45]\d\d)[ :(-]{1,3}([A-Za-z][A-Za-z ]{3,40})|([A-Za-z ]{4,40}) \(([45]\d\d)\)/g;

export function readError(given: Failure): ErrorFacts {
  const [whole, code] = [plainText(given.message), plainText(given.code).trim()];
  const { message, type, stack } = withOwnStack({ message: whole, type: typeName(given.type), stack: given.stack });
  const text = unwrap(message || stack);
  const exit = readExit(text, code);
  const lines = exit.output.split("\n", 40).filter((line) => line.trim() !== "" && !FILLER.test(line));
  let headline = lines.shift()?.trim() ?? "";
  if (exit.code === undefined) {
    for (let added = 0; added < 2 && lines.length > 0 && LEAD_IN.test(headline); added++) {
      headline = `${headline} ${lines.shift()?.trim()}`;
    }
  }
  headline = headline.slice(0, HEADLINE_LENGTH);
  const details = [raisedIn(text)?.split("\n", 1) ?? [], lines.slice(0, DETAIL_LINES)].flat().join("\n");
  const names = [type, code, LAST_WORD.exec(headline)?.[0] ?? ""];

  // Wrappers and envelopes hold codes too, so those are looked for in the text as it came.
  const opening = exit.code === undefined ? `${envelopeOf(message)}\n${headline}` : "";
  const named = exit.code === undefined ? [...headline.matchAll(TYPE)].map(([name]) => name) : [];
  return {
    tool: given.tool,
    message: whole,
    stack,
    headline,
    details: [details.slice(0, HEADLINE_LENGTH), ...names.map(inWords)].filter(Boolean).join("\n"),
    types: [type, ...named].filter(Boolean),
    codes: [code, ...codesIn(opening)].filter(Boolean),
    httpStatus: [code, type].find((given) => /^[45]\d\d$/.test(given)) ?? httpStatusIn(headline, opening),
    exitCode: exit.code,
    command: findNamedCommand(text, code),
  };
}

type Thrown = Pick<Failure, "message" | "type" | "stack">;

/**
 * An error reads the same whether or not its sender took the stack out of the message. Where it did not, the stack
 * and the type that came beside the message are a wrapper's.
 */
function withOwnStack(thrown: Thrown): Thrown {
  if (!/^(?:Error|Exception|)$/.test(thrown.type)) return thrown;
  if (hasOwnTraceback(thrown.message)) return { ...thrown, stack: thrown.message };
  return splitJoinedStack(thrown.message) ?? thrown;
}

/** Without its package, or the message that some harnesses leave on it. */
function typeName(given: string): string {
  const type = plainText(given)
    .trim()
    .replace(/(?<=Error|Exception):(?: [\s\S]*)?$/, "");
  return type.slice(type.lastIndexOf(".") + 1);
}

/** `policy_violation` and `NoSuchBucket` are sentences too. Empty for a name of one word. */
function inWords(name: string): string {
  const words = name.replace(/(?:Error|Exception)$/, "").replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
  return words.includes(" ") ? words : "";
}

function envelopeOf(message: string): string {
  const opening = message.slice(0, OPENING_LENGTH);
  return /^[^\n]{0,80}[[{]/.test(opening) ? opening : (opening.split("\n", 1)[0] ?? "");
}

const firstGroup = (match: RegExpExecArray | null): string | undefined => match?.slice(1).find(Boolean);

function readExit(text: string, givenCode: string): { code: string | undefined; output: string } {
  const header = EXIT_HEADER.exec(text);
  const given = /^exit[ _:-]?(?:code[ _:-]?)?(-?\d{1,10})$/i.exec(givenCode);
  const code = firstGroup(header ?? EXIT_FOOTER.exec(text.slice(-OPENING_LENGTH)) ?? given);
  if (code === undefined || code === "0") return { code: undefined, output: text };
  const output = header?.[0].startsWith("{") ? (/"(?:output|stderr)": ?"([^"]{0,400})/.exec(text)?.[1] ?? "") : text;
  return { code, output: output === text ? text.slice(header?.[0].length).replace(OUTPUT_HEADER, "") : output };
}

function codesIn(text: string): string[] {
  const errno = Number(firstGroup(ERRNO_NUMBER.exec(text)));
  return [
    ...(text.match(NAMED_CODE) ?? []),
    ...[...text.matchAll(STATED_CODE), ...text.matchAll(LEADING_CODE)].map((match) => firstGroup(match) ?? ""),
    errno <= LAST_PORTABLE_ERRNO ? (ERRNO_NAMES.get(errno) ?? "") : "",
  ];
}

function httpStatusIn(headline: string, opening: string): string | undefined {
  const stated = firstGroup(STATED_STATUS.exec(headline) ?? STATED_IN_JSON.exec(opening));
  if (stated && USED_STATUS.test(stated)) return stated;
  for (const [, before, wordsAfter, wordsBefore, after] of headline.matchAll(NUMBER_AND_WORDS)) {
    const status = before ?? after ?? "";
    const phrase = STATUS_CODES[status]?.toLowerCase();
    if (phrase && (wordsAfter ?? wordsBefore ?? "").toLowerCase().includes(phrase)) return status;
  }
  return undefined;
}
