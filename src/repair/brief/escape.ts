import { truncate } from "../../shared/format.ts";

// Text from calls goes into issues only through these. In code, trackers render no mention, link, image or HTML.

/** Bots look for their name in the raw text, in code too. Control and invisible characters could hide words from a reader. */
function sanitized(text: string): string {
  return text
    .toWellFormed()
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, "")
    .replace(/@(?=[a-z])/gi, "＠")
    .replace(/`{10,}/g, "`".repeat(9));
}

const oneLine = (text: string): string => sanitized(text).replace(/\s+/g, " ").trim();

function backticksBeyond(text: string, min: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length + 1), min));
}

export function inlineCode(text: string, length = 200): string {
  const inner = truncate(oneLine(text), length) || " ";
  const ticks = backticksBeyond(inner, 1);
  return ticks.length > 1 ? `${ticks} ${inner} ${ticks}` : `\`${inner}\``;
}

export function codeBlock(text: string, length: number, language = "text"): string {
  const inner = truncate(sanitized(text), length);
  const fence = backticksBeyond(inner, 3);
  return `${fence}${language}\n${inner}\n${fence}`;
}

export const escapeUnits = (text: string): string =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON has escapes for all that must not appear, so the values stay exact, invisible characters included. */
export function jsonBlock(value: unknown, length: number): string {
  return codeBlock(
    JSON.stringify(value, null, 2).replace(/[@\u007f-\u009f\p{Cf}]|`{10,}/gu, escapeUnits),
    length,
    "json",
  );
}

/** A link to an address from outside, which can neither end the link nor name a bot. */
export function link(label: string, address: string): string {
  if (!URL.canParse(address)) return inlineCode(address);
  const encode = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return `[${label}](${new URL(address).href.replace(/[()@`\\]/g, encode)})`;
}

/** For a title, where there is no code to hide in. */
export function titleText(text: string, length: number): string {
  return truncate(oneLine(text).replace(/#(?=\d)/g, "＃"), length);
}

/** Our own sentences, with any word that a version's name may have made odd put in code. */
export function prose(text: string): string {
  const isPlain = (word: string): boolean => /^(?:[A-Za-z']+|\d[\d.,:%-]*)[.,:]?$/.test(word);
  const quoted = (word: string): string => word.replace(/^(.+?)([.,]?)$/s, (_, name, end) => inlineCode(name) + end);
  return (text.match(/\S+/g) ?? []).map((word) => (isPlain(word) ? word : quoted(word))).join(" ");
}
