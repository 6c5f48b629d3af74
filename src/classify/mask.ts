import { anyOf } from "../shared/pattern.ts";
import { looksMinified } from "./stack.ts";

// A mask is one private-use character while the text is worked on, so that no later step reads into it.
const NAMES = ["value", "path", "url", "time", "n", "id", "address"] as const;
type Kind = (typeof NAMES)[number];
const FIRST_MARK = 0xe000;
const mark = (kind: Kind): string => String.fromCharCode(FIRST_MARK + NAMES.indexOf(kind));
const ANY_MARK = /[\ue000-\ue006]/g;

/** A digit that is part of the wording is set aside likewise. */
const FIRST_DIGIT_MARK = 0xe010;
const shieldDigit = (digit: string): string => String.fromCharCode(FIRST_DIGIT_MARK + Number(digit));
const restoreDigit = (found: string): string => `${found.charCodeAt(0) - FIRST_DIGIT_MARK}`;
const DIGIT_MARK = /[\ue010-\ue019]/g;

const DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}";
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const TIME = anyOf(
  "g",
  new RegExp(`\\b(?:${DAY},? )?(?:${MONTH} {1,2}\\d{1,2}(?:st|nd|rd|th)?\\b|\\d{1,2} ${MONTH} \\d{4})`),
  /(?<!\w|[a-z]-)(?:\d{4}-\d\d-\d\d[T ])?\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d| ?[AaPp][Mm]| (?:UTC|GMT|[A-Z]{1,2}[SDE]T))?(?![\w:])/,
);

const URL = /\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s"'`<>)\]]{0,400}[^\s"'`<>)\].,;:]/gi;
const DRIVE = /\b[A-Za-z]:(?=[\\/])/g;
const REDACTION = /\[(?:redacted|email)\]|\*{3,}/g;
/** IPv6 and hardware addresses, whose parts may hold no digit, and any name with a port. */
const ADDRESS =
  /(?<![\w:.-])(?:(?=[a-f:]{0,30}\d)[\da-f]{1,4}(?:::?[\da-f]{1,4}){2,7}|(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,12}:\d{2,5})(?![\w.]\w)/gi;
const QUOTED =
  /(?<![\w\ue000-\ue006])(?:'[^']{0,400}'|"[^"]{0,400}"|`[^`]{0,400}`|`[^`'\s]{1,80}'|‘[^’]{0,400}’|“[^”]{0,400}”)(?!\w)/g;

/** Beside these words a quoted name comes from the code, and so tells one bug from another. */
const BEFORE_CODE_NAME =
  /(?:reading|setting|evaluating|value at|property|attribute|argument|parameter|param|field|method|function|variable|module|named|import name|type|class|column|table|constraint|operator|called|KeyError|\bkey|\bof|' and|' from)s?:? $/i;
const AFTER_CODE_NAME = /^ (?:object|is (?:not (?:a function|defined|iterable)|required|a required)|before init|value)/;
const CODE_NAME = /^[A-Za-z_$][A-Za-z_$.:]{0,60}(?:\(\))?$/;
/** A field of a schema may have a digit, as in `address.line1`. A key with more of them is an id. */
const FIELD_PATH = /^(?:[A-Za-z_$][A-Za-z_$-]{0,40}\d{0,2}(?:\.|$)){1,8}$/;
/** A quoted sentence after a colon or a bracket is an inner error's message. */
const BEFORE_SENTENCE = /(?:Error\(|Exception\(|(?:error|message|msg|reason|detail|cause)["']?[:=] ?|: )$/i;
const SENTENCE = /^[A-Za-z][A-Za-z:]{0,30}(?: [^\s{};=]{1,80}){2}/;
/** In a line of `key=value` pairs these hold the message, however short it is. */
const BEFORE_MESSAGE = /\b(?:msg|message|err|error)=$/;

/** Chinese and Japanese have no spaces, so their characters end a word, or one digit would mask a whole sentence. */
const WORD = /\.{3,}|(?:[^\s"'`=,;:()[\]{}<>|#.\u3000-\u9fff\uff00-\uffef\ue000-\ue006]|\.(?!\.\.))+/g;
const EXTENSION =
  /\.(?:[cm]?[jt]sx?|jsonl?|pyc?|ipynb|rb|go|rs|java|kt|swift|php|cs|cpp|hpp|cc|[ch]|sh|sql|mdx?|txt|rst|ya?ml|toml|ini|cfg|conf|xml|html?|s?css|vue|svelte|csv|tsv|lock|log|pdf|png|jpe?g|gif|svg|zip|gz|tar|jar|docx?|xlsx?|exe|dll|so|env|tmp|plist)$/i;
const HOST = anyOf(
  "",
  /^localhost$|\.(?:com|org|net|edu|gov|io|dev|ai|app|co|cloud|local|localdomain|lan|svc|corp|internal|test|example|info|de|fr|uk|cn|jp|ru|br|nl)$/,
  // Any country, but not a field such as `row.user.id`.
  /^(?:[a-z-]{2,63}\.){2,8}(?!id|to|fn|ok|db|at|by|on|of)[a-z]{2}$/,
  // A package, named for a domain. A class in it has a capital, and is kept.
  /^(?:www|com|org|net|io|android)\.[a-z_]{2,30}\.[a-z_.]{2,80}$/,
);
/** Words whose digits or slash are part of their spelling. */
const FIXED_WORD =
  /^(?:utf-?(?:8|16|32)|base(?:32|64)|sha-?(?:1|256|512)|md5|[iuf](?:8|16|32|64)|(?:u?int|float)(?:8|16|32|64)|oauth2|s3|E2BIG|TS\d{4}|i\/o|and\/or|n\/a|(?:tools|resources|prompts)\/(?:list|call|read|get))$/i;

/** The random end of a generated name, where it happens to hold no digit. */
const RANDOM_SUFFIX = anyOf(
  "",
  // Kubernetes leaves the vowels out. Names in code are often shortened so too, but not at this length.
  /-(?!https\b|xhtml\b)[b-df-hj-np-tv-xz]{5,12}(?:[-.]|$)|_[b-df-hj-np-tv-xz]{8,12}$/,
  /[-_](?!facade$|decade$|beefed$)[a-f]{6,}$/,
  // Letters in an order that English words do not have.
  /-(?=[a-z]{5,12}$)[a-z]{0,11}(?:q[^ul]|j[^aeiousdw]|[^aeiouynh]{5}|[cfjkpqvwx][qz]|[fjkqvwz]x|[vz][bdfgjkw])[a-z]{0,10}$/,
  // As mkdtemp makes them: letters of either case, in no order of camel case.
  /[-_](?=[A-Za-z]{6}$)(?=.*[a-z])(?![A-Za-z][a-z]+(?:[A-Z][a-z]{2,}|Id|ID|URL|API)?$|[A-Z]{2,5}s$)[A-Za-z]{6}$/,
  /^tmp[a-z_]{8}$/,
);

/** `<1 s` is one more duration. */
const ABOUT = /(?<= )[<>≈](?=\d)/g;
const UNIT = /(?<=\ue004) ?(?:[kmgt]i?b|bytes?|b|ms|milliseconds?|s|secs?|seconds?|mins?|minutes?|hours?)\b/gi;
const PLURAL = /(?<=\ue004 (?:[a-z]{1,20} )?[a-z]{2,20}[a-rt-z])s\b/g;
/** Values that name someone or something, and so vary though they look like words. */
const NAMED_VALUE = anyOf(
  "gi",
  /(?<=\w=)(?<!(?:type|code|kind|reason|error|status|state|cause|op|method|action|event|msg|message|desc)=)[^\s"'=,;()[\]{}\ue000-\ue006]{1,80}(?:\{[^{}]{0,80}\})?/,
  /(?<=\b(?:for|of|by|as|invalid|unknown|illegal|such) (?:user|username|account|branch):? )(?!(?:is|was|has|not|to|in|or|and|input|id|name)\b)[\w.-]{1,40}/,
  /(?<=\b(?:for|user) )[\w.-]{1,40}(?= from [\ue004-\ue006])/,
  /(?<=\buser )(?!(?:from|at|on|to|with|id)\b)[\w.-]{1,40}(?= \ue006| (?:logged|signed) (?:in|out))/,
  // A kind of thing and its name, unless the two words together are a kind of thing.
  /(?<=\b(?:tool|skill|agent|branch|tag|symbol|table|label|project|package|namespace) )(?!(?:is|was|id|name|type|call|use|result|output|handler|state|context|config|definition)\b)[\w.-]{1,80}(?= (?:(?:was |is )?not found|does not exist|already exists))/,
  /(?<= )[#@][a-z][\w-]{0,80}(?![\w/])(?<!member #\w{1,80})/,
  /(?<=\b(?:user|account|host|hostname) )(?!(?:id|name)\b)[\w.-]{1,40}(?= does not (?:exist|resolve))/,
  /(?<=[=:] ?)null\b|\b(?:true|false)\b/,
  /(?<=\b(?:(?:unknown|no such|invalid|unsupported) [a-z]{1,20}(?: [a-z]{1,20})?|not found|does not exist): )[a-z][\w.-]{0,80}(?=$|\. )/,
  /(?<=\b(?:with name|with id|named) )[\w.-]{1,80}(?= (?:not found|does not exist|already exists))/,
);
/** The code that a runtime quotes when it is no function or the like. Its first name may be a minifier's. */
const EXPRESSION =
  /(?<![\w$.])([\w$]{1,40})((?:\??\.[\w$]{1,60}){0,8})(?= is not (?:a function|a constructor|iterable|defined))/g;

/** Lists of any length, and values with or without a part in brackets, come out alike. */
const RUN = /([\ue000-\ue006])(?:[\s,;:|#.-]{0,3}[\ue000-\ue006]| ?\([\ue000-\ue006]?\)){1,250}/g;
/** Where a dumped object or list starts. Its keys are masked or quoted by now. */
const PAYLOAD_START = /[{[](?=\s?(?:["'{]|\ue000\s?[:,]))/;
/** In a key, a value is the same with quotes or without, and so is the lack of one after `name=`. */
const ANY_VALUE = /["'`]?[\ue000-\ue006]["'`]?|(?<=\w=)(?= |$)/g;
const REQUEST_LINE = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE) /;

export interface Template {
  /** With each variable part named: `No answer from <url> in <n>`. */
  text: string;
  /** The same for every message of one kind, also where a part is a path in one and a word or a number in another. */
  key: string;
}

/** Takes what varies between two occurrences of one error out of a line of bounded length. */
export function mask(line: string): Template {
  const masked = maskQuotes(line.replace(ANY_MARK, "").replace(/\s+/g, " "))
    .replace(URL, mark("url"))
    .replace(DRIVE, "")
    .replace(REDACTION, mark("value"))
    .replace(TIME, mark("time"))
    .replace(ADDRESS, (found) => mark(EXTENSION.test(found.split(":", 1)[0] ?? "") ? "path" : "address"))
    .replace(ABOUT, "")
    .replace(EXPRESSION, (whole, root: string, rest: string) => (looksMinified(root) ? mark("id") + rest : whole))
    .replace(WORD, maskWord)
    .replace(NAMED_VALUE, mark("value"))
    .replace(UNIT, "");
  const marked = maskPayloads(masked).replace(RUN, "$1").replace(DIGIT_MARK, restoreDigit).trim();
  return {
    text: marked.replace(ANY_MARK, (found) => `<${NAMES[found.charCodeAt(0) - FIRST_MARK]}>`),
    key: marked
      .replace(PLURAL, "")
      .replace(ANY_VALUE, "*")
      .replace(/[.\s]$/, ""),
  };
}

function maskQuotes(line: string): string {
  return line.replace(QUOTED, (quoted, at: number) => {
    const [inner, before] = [quoted.slice(1, -1), line.slice(Math.max(0, at - 20), at)];
    const after = line.slice(at + quoted.length, at + quoted.length + 30);
    const isFileName = EXTENSION.test(inner) && !inner.includes(" ") && !before.endsWith("evaluating ");
    if (isFileName || /^[/~.\\]|^[A-Z]:\\/.test(inner)) return mark("path");
    if (before.endsWith("Invalid value at ") && FIELD_PATH.test(inner)) return quoted.replace(/\d/g, shieldDigit);
    // Python's KeyError says nothing but the key.
    if (quoted === line && CODE_NAME.test(inner)) return quoted;
    const isCodeName = CODE_NAME.test(inner) && (BEFORE_CODE_NAME.test(before) || AFTER_CODE_NAME.test(after));
    const [root = "", ...members] = inner.split(".");
    if (isCodeName && members.length > 0 && looksMinified(root)) return quoted.replace(root, mark("id"));
    const isSentence = BEFORE_MESSAGE.test(before) || (SENTENCE.test(inner) && BEFORE_SENTENCE.test(before));
    return isCodeName || isSentence || REQUEST_LINE.test(inner) ? quoted : mark("value");
  });
}

/** Each dumped object or list becomes one value. One that was cut short runs to the end. */
function maskPayloads(line: string): string {
  const start = line.search(PAYLOAD_START);
  if (start < 0) return line;
  let [end, depth] = [start + 1, 1];
  for (; depth > 0 && end < line.length; end++) {
    if ("{[".includes(line.charAt(end))) depth++;
    else if ("}]".includes(line.charAt(end))) depth--;
  }
  return line.slice(0, start) + mark("value") + maskPayloads(line.slice(end));
}

function maskWord(word: string, at: number, line: string): string {
  if (/^[A-Za-z]{1,7}$/.test(word)) return word;
  let end = word.length;
  while (end > 0 && ".!?".includes(word.charAt(end - 1))) end--;
  const kind = kindOf(word.slice(0, end), line.slice(at + end, at + end + 20));
  return kind ? mark(kind) + word.slice(end) : word;
}

function kindOf(word: string, after: string): Kind | undefined {
  if (FIXED_WORD.test(word)) return undefined;
  if (/^\/?(?:\d{1,3}\.){3}\d{1,3}$/.test(word)) return "address";
  if (word.length > 1 && /[/\\]/.test(word)) return /^[\d/]+$/.test(word) ? "n" : "path";
  // `response.json is not a function` names code, not a file.
  const isCode = /^\(| is not (?:a function|iterable)/.test(after);
  if (!isCode && EXTENSION.test(word)) return "path";
  if (!isCode && HOST.test(word)) return "address";
  if (/\d/.test(word)) return /^[-+~$]?\d[\d.-]{0,30}(?:%|[Ee][-+]?\d{1,3}|[a-zA-Zµ]{1,3})?$/.test(word) ? "n" : "id";
  return /^(?:[a-f]{8,}|[A-F]{8,})$/.test(word) || looksRandom(word) || hasRandomSuffix(word) ? "id" : undefined;
}

function hasRandomSuffix(word: string): boolean {
  return RANDOM_SUFFIX.test(word.slice(-40));
}

/** Generated ids switch case far more often than names written in camel case. */
function looksRandom(word: string): boolean {
  if (word.length < 12) return false;
  return (word.match(/[a-z][A-Z]|[A-Z]{2}[a-z]/g)?.length ?? 0) * 4.5 >= word.length;
}
