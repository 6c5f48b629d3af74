import type { ContextBlock, KnownBlock, PlainTextElement, SectionBlock } from "@slack/web-api";
import { truncate } from "../../shared/format.ts";

export interface Message {
  /** What a notification shows. */
  text: string;
  blocks: KnownBlock[];
}

/** Slack finds no mention or link in the text, and fetches no preview. */
export const NO_AUTO_FORMATTING = { parse: "none", mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;

export const SECTION_LENGTH = 3000;

/** Users' text, unable to ping or link, and at most `length` long once it is escaped. */
export function escaped(text: string, length: number): string {
  const whole = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return truncate(whole, length).replace(/&[a-z]{0,3}…$/, "…");
}

export function plainText(text: string, length: number): PlainTextElement {
  return { type: "plain_text", text: escaped(text, length) || " ", emoji: false };
}

export const header = (text: string): KnownBlock => ({ type: "header", text: plainText(text, 150) });
export const paragraph = (text: string, length = 1000): SectionBlock => ({
  type: "section",
  text: plainText(text, length),
});

/** `verbatim` keeps Slack from finding mentions and links of its own. Pass only what the functions here have made. */
export const markup = (text: string): SectionBlock => ({
  type: "section",
  text: { type: "mrkdwn", text, verbatim: true },
});

export function contextBlock(parts: readonly (string | false | undefined)[]): ContextBlock {
  return { type: "context", elements: [{ type: "mrkdwn", text: parts.filter(Boolean).join("  ·  "), verbatim: true }] };
}

/** Markup has no escape for a backtick, so it becomes a look-alike. */
export function code(text: string, length: number): string {
  return `\`${escaped(text.replaceAll("`", "ˋ").replace(/\s+/g, " ").trim(), length) || " "}\``;
}

export function codeBlock(lines: readonly string[]): SectionBlock {
  return markup(`\`\`\`${escaped(lines.join("\n").replaceAll("`", "ˋ"), SECTION_LENGTH - 6)}\`\`\``);
}

/** Just the label when there is no address, or one too long to show. */
export function link(url: string | null | undefined, label: string): string {
  const text = escaped(label.replace(/\s+/g, " "), 120);
  return url && url.length <= 600 ? `<${escaped(url.replaceAll("|", "%7C"), 3000)}|${text}>` : text;
}

/** As many whole lines as a section holds, and then a count of the rest. */
export function list(lines: readonly string[], total = lines.length): SectionBlock {
  let length = 0;
  const kept = lines.filter((line) => {
    length += line.length + 1;
    return length < SECTION_LENGTH - 40;
  });
  return markup([...kept, ...(kept.length < total ? [`and ${total - kept.length} more`] : [])].join("\n"));
}
