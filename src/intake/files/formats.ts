import type { Format } from "./format.ts";
import { atif } from "./formats/atif.ts";
import { chatLog, messageList, tau2Bench } from "./formats/chat-logs.ts";
import { claudeCode } from "./formats/claude-code.ts";
import { codex } from "./formats/codex.ts";
import { otlp } from "./formats/otlp.ts";
import { pi } from "./formats/pi.ts";

/** What files can hold besides our own events. The first that recognises a record reads the file. */
export const FORMATS: readonly Format[] = [claudeCode, codex, pi, otlp, atif, tau2Bench, chatLog, messageList];
