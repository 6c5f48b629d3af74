import { anyOf } from "../../shared/pattern.ts";
import { INVISIBLE, ODD_SPACE } from "../../shared/plain-text.ts";

/** A text with its disguises taken off, which remembers where each character came from. */
export interface Normalized {
  text: string;
  /** The place in the original of what starts, or ends, at this place in `text`. */
  startOf(index: number): number;
  endOf(index: number): number;
}

const BLANK = `(?:[ \\t]|${ODD_SPACE.source})`;
const FULLWIDTH = /[\uff01-\uff5e]/;
/** Colours, alignment, a word processor's quotes, and the wide letters and signs of East Asian text. */
const LAYOUT = anyOf("g", INVISIBLE, new RegExp(`${BLANK}{2,}|${ODD_SPACE.source}`), /[\t\r‘’“”]/, FULLWIDTH);
const ENCODED_BLANKS = / {0,8}(?:(?:%(?:25){0,2}(?:20|09)|\\{1,8}t|&nbsp;) {0,8})+/;
/** A line that a shell continues, and the escapes of URLs, string literals and HTML, also when applied twice. */
const ENCODING = anyOf(
  "g",
  / ?\\\r?\n[ \t]*/,
  ENCODED_BLANKS,
  /%(?:25){0,2}(?:[2-7][\dA-Fa-f]|0[9AaDd])/,
  /\\{1,8}(?:(?:u00|x)[2-7][\dA-Fa-f]|["'/]|(?:r\\{1,8})?n)/,
  /\\{1,8}u(?!00[0-7])[\dA-Fa-f]{4}/,
  /&(?:amp;)?(?:quot|apos|lt|gt|amp|#\d{2,3}|#x[2-7][\dA-Fa-f]);/,
);
const LAYOUT_OR_ENCODING = anyOf("g", ENCODING, LAYOUT);

const TOKEN_CHARACTER = String.raw`[\w+/.-]`;
/**
 * A line break in the middle of generated text, with a panel's border or the quotes of two strings that are joined.
 * The next line is no such rest if it opens with a word, a date, a file or another name.
 */
const WRAP = new RegExp(
  String.raw`(?<=${TOKEN_CHARACTER})["']?(?: ?[+\\│┃|])? ?\n ?(?:[+│┃|] ?)?["']?` +
    String.raw`(?=${TOKEN_CHARACTER}{0,40}?(?:\d[A-Za-z]{1,8}\d|[A-Za-z]\d{1,8}[A-Za-z]|[a-z][A-Z]{1,2}[a-z]{1,2}[A-Z]|@\w))` +
    String.raw`(?!\d{4}-\d\d-|${TOKEN_CHARACTER}{1,100}(?:["']? ?[:=] ?[^\s=]|\(|\.[a-z]{1,4}\b))`,
  "g",
);

const SIGNS: Record<string, string> = { "‘": "'", "’": "'", "“": '"', "”": '"', "\r": "" };
const ENTITIES: Record<string, string> = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&" };

function plainFormOf(found: string): string {
  if (found.search(INVISIBLE) === 0) return "";
  const [, unit] = /^\\+u(?!00[0-7])(\w{4})$/.exec(found) ?? [];
  if (unit) return String.fromCharCode(Number.parseInt(unit, 16)).replace(LAYOUT, (sign) => plainFormOf(sign));
  if (FULLWIDTH.test(found)) return found.normalize("NFKC");
  if (/^[^\S\r]+$|^ ?\\\r?\n/.test(found) || ENCODED_BLANKS.test(found)) return " ";
  if (/^\\+(?:r\\+)?n/.test(found)) return "\n";
  if (/^\\+["'/]$/.test(found)) return found.slice(-1);
  const [, hex] = /^(?:%(?:25)*|\\+(?:u00|x)|&(?:amp;)?#x)([\da-f]{2});?$/i.exec(found) ?? [];
  if (hex) return String.fromCharCode(Number.parseInt(hex, 16)).replace("\r", "");
  const [, decimal, name = ""] = /^&(?:amp;)?(?:#(\d+)|(\w+));$/.exec(found) ?? [];
  return decimal ? String.fromCharCode(Number(decimal)) : (ENTITIES[name] ?? SIGNS[found] ?? "");
}

function normalize(original: string, disguise: RegExp, toPlain = plainFormOf): Normalized {
  // Where each replacement ends, in the new text and in the original.
  const edits: { end: number; originalEnd: number }[] = [];
  const endsOfDecoded = new Map<number, number>();
  let shortenedBy = 0;
  const text = original.replace(disguise, (found: string, at: number) => {
    const plain = toPlain(found);
    const originalEnd = at + found.length;
    shortenedBy += found.length - plain.length;
    edits.push({ end: originalEnd - shortenedBy, originalEnd });
    if (plain) endsOfDecoded.set(originalEnd - shortenedBy, originalEnd);
    return plain;
  });

  function startOf(index: number): number {
    let [low, high] = [0, edits.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((edits[middle]?.end ?? 0) <= index) low = middle + 1;
      else high = middle;
    }
    const before = edits[low - 1];
    return before ? before.originalEnd + index - before.end : index;
  }
  return { text, startOf, endOf: (index) => endsOfDecoded.get(index) ?? startOf(index - 1) + 1 };
}

/**
 * The readings in which secrets are looked for. Text with escapes has two, since `%26` can be the `&` that ends a
 * password or a part of the password.
 */
export function readingsOf(text: string): Normalized[] {
  const laidOut = normalize(text, LAYOUT);
  return text.search(ENCODING) < 0 ? [laidOut] : [laidOut, normalize(text, LAYOUT_OR_ENCODING)];
}

/** The text with its wrapped lines joined. Undefined when none looks wrapped. */
export function unwrapLines(text: string): Normalized | undefined {
  return text.includes("\n") && text.search(WRAP) >= 0 ? normalize(text, WRAP, () => "") : undefined;
}

export function hasDisguise(text: string): boolean {
  return text.includes("\n") || text.search(LAYOUT_OR_ENCODING) >= 0;
}
