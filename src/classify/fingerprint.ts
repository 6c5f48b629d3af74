import { stableId } from "../shared/digest.ts";
import { truncate } from "../shared/format.ts";
import { plainText } from "../shared/plain-text.ts";
import { mask, type Template } from "./mask.ts";
import type { ErrorFacts } from "./read-error.ts";
import { culpritOf } from "./stack.ts";

/** Raise it with any change that gives a failure another fingerprint. Stored groups are then linked to the new ones. */
export const FINGERPRINT_VERSION = 2;
/** The same in every version, so that an error which a change does not touch keeps its fingerprint, and needs no link. */
const FINGERPRINT_PREFIX = "v1-";

/** Stands for every error of a tool that came after the limit on groups was reached. */
export const OVERFLOW_FINGERPRINT = "overflow";

const TITLE_LENGTH = 200;
/** Types that say only that something went wrong. */
const GENERIC_TYPE = /^(?:Error|Exception|(?:Tool|Mcp)\w{0,12}Error|tool_error|_OTHER|\d+)$/;
/** What follows the first sentences is advice, or an echo of the input. */
const ASIDE =
  /(?<=[\w)'"`]{2}[.?!]) (?:Did you mean|Available|Valid|Please|Try|Use|Note|Hint|Make sure|Current working|To )\b.*/;

/** A private-use character that no mask touches. */
const STAND_IN = "\ue0ff";

export interface Fingerprint {
  fingerprint: string;
  title: string;
}

export interface FingerprintContext {
  code: string;
  /** The program of a shell command. */
  program: string;
  /** Tells apart failures that came with no text at all. */
  declaredClass: string;
}

/** Depends on neither the class nor the rules, so that a change of either leaves the groups as they are. */
export function fingerprintOf(facts: ErrorFacts, context: FingerprintContext): Fingerprint {
  const { text, key } = describeExit(facts, context.program) ?? describeError(facts, context);
  return {
    fingerprint: FINGERPRINT_PREFIX + stableId(facts.tool, key),
    title: truncate(text, TITLE_LENGTH).toWellFormed(),
  };
}

/** A command's output is the user's and has no end of forms, so it is left out. */
function describeExit({ exitCode, command }: ErrorFacts, program: string): Template | undefined {
  if (exitCode) {
    const text = `${program || command?.program || "Command"} exited with code ${exitCode}`;
    return { text, key: text };
  }
  if (!command) return undefined;
  const [before, words] = [mask(command.before.slice(0, TITLE_LENGTH)), `${command.program} ${command.outcome}`];
  return { text: `${before.text} ${words}`.trim(), key: `${before.key} ${words}`.trim() };
}

function describeError(facts: ErrorFacts, { code, declaredClass }: FingerprintContext): Template {
  const type = facts.types.find((name) => !GENERIC_TYPE.test(name)) ?? "";
  // The type is the same whether it came in its own field or at the start of the message.
  const [opening = "", named] = /^(?:[\w$]{1,40}\.){0,8}(\w{1,80})(?:: |$)/.exec(facts.headline) ?? [];
  const words = named === type ? facts.headline.slice(opening.length) : facts.headline;
  const prefix = type && !words.includes(type) ? `${type}${words ? ": " : ""}` : "";
  const line = prefix + words.replace(ASIDE, "");
  const template = mask(line);
  const bare = template.text ? "" : facts.codes[0] || `${declaredClass || "Failed"} with no message`;

  const culprit = culpritOf(plainText(facts.stack)) || culpritOf(facts.message);
  // One wording can stand for several causes, which only the code that came with it tells apart.
  const symbol = /^[A-Za-z_]{4,60}$/.test(code) && !(template.text + bare).includes(code) && code;
  const status = facts.httpStatus ? `HTTP ${facts.httpStatus}` : symbol;
  const inPlace = facts.httpStatus && maskAllBut(facts.httpStatus, line);
  const suffix = notesOf(inPlace ? "" : status, culprit);
  return {
    text: truncate(inPlace || template.text + bare, TITLE_LENGTH - Math.min(suffix.length, 80)) + suffix,
    key: template.key + bare + notesOf(status, culprit),
  };
}

function notesOf(status: string | false, culprit: string): string {
  const notes = [status, culprit && `in ${culprit}`].filter(Boolean);
  return notes.length > 0 ? ` (${notes.join(", ")})` : "";
}

/** "HTTP 404 from <url>". Empty when the status does not stand by itself in the line. */
function maskAllBut(status: string, line: string): string {
  const { text } = mask(line.replace(new RegExp(`\\b${status}\\b`), STAND_IN));
  return text.includes(STAND_IN) ? text.replace(STAND_IN, status) : "";
}
