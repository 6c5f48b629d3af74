import { anyOf } from "./pattern.ts";

/** The escape character, also as JSON, Python, a shell and `cat -v` write it. */
const ESCAPE = "(?:\\x1b|\\\\{1,4}(?:u001[bB]|x1[bB]|033|e)|\\^\\[|\\u241b)";

/** What takes no room on a screen: colour codes, a terminal's links and zero-width characters. */
export const INVISIBLE = anyOf(
  "g",
  new RegExp(`(?:${ESCAPE}\\[|\\x9b)[\\d;:?]{0,40}[A-Za-z]`),
  new RegExp(`${ESCAPE}\\][^\\x07\\x1b\\n]{0,300}(?:\\x07|\\x1b\\\\)|${ESCAPE}\\(B`),
  // A colour code whose escape character was lost on the way.
  /\ufffd?\[(?:\d{1,2};){0,4}(?:0?[0-4]|2[2-4]|[349]\d|(?<=;)\d{1,3})m(?![\]:]|s\]|in\])/,
  /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/,
);

/** Spaces that look like the usual one. */
export const ODD_SPACE = /[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]/g;

/** The text as a person would read it on a screen. */
export function plainText(text: string): string {
  return text.replace(INVISIBLE, "").replace(ODD_SPACE, " ").replace(/\r\n?/g, "\n");
}
