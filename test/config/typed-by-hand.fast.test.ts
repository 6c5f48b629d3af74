import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { folderWith } from "../files/support.ts";

const CLEAN = "logLevel: warn\nretention:\n  rawDays: 14\nnotify:\n  slack:\n    pictures: false\n";

function load(content: string | Buffer) {
  const { folder: _, ...settings } = loadConfig(join(folderWith({ "a.yaml": content }), "a.yaml"), {});
  return settings;
}

test.each([
  ["a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["CR alone", CLEAN.replaceAll("\n", "\r")],
  ["a keyword in capitals", CLEAN.replace("warn", "WARN")],
  ["no for false", CLEAN.replace("false", "No")],
  ["snake_case keys and a number in quotes", CLEAN.replace("rawDays: 14", 'raw_days: "14"').replace("logL", "log-l")],
  ["a heading with nothing under it", `${CLEAN}store: # later\n  # memoryLimitMb: 900\n`],
])("settings with %s are the same as clean ones", (_, content) => {
  expect(load(content)).toEqual(load(CLEAN));
});

test.each([
  [`${CLEAN}    channel: #on-call\n`, "a.yaml:7: channel: # starts a comment"],
  [`${CLEAN}    channel: *urgent\n`, "a.yaml:7: * starts an alias"],
  [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, "a.yaml:1: this line holds a Markdown fence"],
  [CLEAN.replace(": warn", ":\u00a0warn"), "a.yaml:1: this line holds a no-break space"],
  [CLEAN.replace("rawDays: 14", "raw_days: 0"), "a.yaml:3: retention.rawDays: Too small"],
  [CLEAN.replace("rawDays", "raw_dayz"), 'a.yaml:3: retention: Unrecognized key: "raw'],
  [`${CLEAN}log_level: debug\n`, 'a.yaml:7: Unrecognized key: "log_level"'],
  [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "not valid for encoding utf-8"],
])("ambiguous settings %# get a message with the place and the cause", (content, message) => {
  expect(() => load(content)).toThrow(message);
});
