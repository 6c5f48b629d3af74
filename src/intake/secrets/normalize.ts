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
/** Colours, alignment, and the signs that word processors and other scripts use for quotes, `:` and `=`. */
const LAYOUT = anyOf("g", INVISIBLE, new RegExp(`${BLANK}{2,}|${ODD_SPACE.source}`), /[\t\r‘’“”：＝]/);
const ENCODED_BLANKS = / {0,8}(?:(?:%(?:25){0,2}(?:20|09)|\\{1,8}t|&nbsp;) {0,8})+/;
/** A line that a shell continues, and the escapes of URLs, string literals and HTML, also when applied twice. */
const ENCODING = anyOf(
  "g",
  / ?\\\r?\n[ \t]*/,
  ENCODED_BLANKS,
  /%(?:25){0,2}(?:[2-7][\dA-Fa-f]|0[9AaDd])/,
  /\\{1,8}(?:(?:u00|x)[2-7][\dA-Fa-f]|["'/]|(?:r\\{1,8})?n)/,
  /&(?:amp;)?(?:quot|apos|lt|gt|amp|#\d{2,3}|#x[2-7][\dA-Fa-f]);/,
);
const LAYOUT_OR_ENCODING = anyOf("g", ENCODING, LAYOUT);

const SIGNS: Record<string, string> = { "‘": "'", "’": "'", "“": '"', "”": '"', "：": ":", "＝": "=", "\r": "" };
const ENTITIES: Record<string, string> = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&" };

function plainFormOf(found: string): string {
  if (found.search(INVISIBLE) === 0) return "";
  if (/^[^\S\r]+$|^ ?\\\r?\n/.test(found) || ENCODED_BLANKS.test(found)) return " ";
  if (/^\\+(?:r\\+)?n/.test(found)) return "\n";
  if (/^\\+["'/]$/.test(found)) return found.slice(-1);
  const [, hex] = /^(?:%(?:25)*|\\+(?:u00|x)|&(?:amp;)?#x)([\da-f]{2});?$/i.exec(found) ?? [];
  if (hex) return String.fromCharCode(Number.parseInt(hex, 16)).replace("\r", "");
  const [, decimal, name = ""] = /^&(?:amp;)?(?:#(\d+)|(\w+));$/.exec(found) ?? [];
  return decimal ? String.fromCharCode(Number(decimal)) : (ENTITIES[name] ?? SIGNS[found] ?? "");
}

function normalize(original: string, disguise: RegExp): Normalized {
  // Where each replacement ends, in the new text and in the original.
  const edits: { end: number; originalEnd: number }[] = [];
  const endsOfDecoded = new Map<number, number>();
  let shortenedBy = 0;
  const text = original.replace(disguise, (found: string, at: number) => {
    const plain = plainFormOf(found);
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

export function hasDisguise(text: string): boolean {
  return text.search(LAYOUT_OR_ENCODING) >= 0;
}
