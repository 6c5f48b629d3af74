import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { expect, test } from "vitest";
import { newThread } from "../../src/notify/advance-thread.ts";
import type { Notice } from "../../src/notify/destination.ts";
import { alertMessage } from "../../src/notify/slack/alert-message.ts";
import { codeBlock, inlineCode, jsonBlock, prose, titleText } from "../../src/repair/brief/escape.ts";
import { anAlert } from "../support/example-alert.ts";

import { breaksLimits } from "../support/slack.ts";

const PIECES = [
  "<!channel>",
  "<@U1>",
  "<https://x.example|y>",
  "@claude",
  "@",
  "\u200b",
  "#12",
  "`",
  "```",
  "`".repeat(12),
  "~~~",
  "\n",
  "\r",
  "\n\n# ",
  " ",
  "&",
  "|",
  "\\",
  "\u001b[2J",
  "\ud83d",
  "claude",
  "![a](https://x.example/a.png)",
  "www.x.example",
  "<img src=x>",
  "-->",
];
const hostile = fc
  .tuple(fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }), fc.constantFrom(1, 1, 1, 400))
  .map(([pieces, times]) => pieces.join("").repeat(times));
const runs = { seed: 4, numRuns: 200 };

test("no text in an alert can ping or link in Slack, or break its limits", () => {
  fc.assert(
    fc.property(hostile, fc.boolean(), (text, isStorm) => {
      const fields = {
        title: text,
        summary: text,
        service: text,
        environment: text,
        tool: text,
        groups: [{ id: "g", tool: text, title: text, count: 1 }],
      };
      const acknowledgement = { incidentId: "a1", author: text, note: "", time: "" };
      const alerts = Array.from({ length: 30 }, (_, n) => ({
        ...anAlert({ ...fields, id: `a${n}` }),
        acknowledgement,
        acknowledgements: [acknowledgement],
        silence: null,
      })) as Notice["alerts"];
      const notice = {
        reason: "opened",
        alerts,
        repairs: [],
        thread: newThread("slack", alerts[0], isStorm, 0),
      } satisfies Notice;
      const message = alertMessage(notice, { hasTracker: true }, { hasButtons: true });
      expect(breaksLimits(message.blocks)).toBe(false);
      expect(JSON.stringify(message)).not.toMatch(/[<>]|"type":"mrkdwn","text":"(?:[^"\\]|\\.)*"\}/);
    }),
    runs,
  );
});

test("text in an issue stays inside its code, and names no bot", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const markdown = `Start ${inlineCode(text)} end\n\n${codeBlock(text, 500)}\n\n${jsonBlock({ text }, 500)}\n\nOn ${prose(text.slice(0, 100))}\n\nLast`;
      const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, markdown));
      expect(html.replace(/<code[^>]*>[^<]*<\/code>/g, "").replace(/\s|claude/g, "")).toBe(
        "<p>Startend</p><pre></pre><pre></pre><p>On</p><p>Last</p>",
      );
      expect(markdown + titleText(text, 200)).not.toMatch(/@claude|[^\P{Cc}\n]/u);
      expect(titleText(text, 200)).not.toMatch(/#\d/);
    }),
    runs,
  );
});

test("arguments in an issue are still the exact JSON", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      expect(JSON.parse(jsonBlock({ text }, 1e6).split("\n").slice(1, -1).join("\n"))).toEqual({ text });
    }),
    runs,
  );
});
