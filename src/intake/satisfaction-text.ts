import type { UserMessage } from "../events/outcomes.ts";
import { stableId } from "../shared/digest.ts";
import { truncate } from "../shared/format.ts";
import type { CommonColumns } from "../store/rows.ts";
import type { Redact } from "./redact.ts";

/** How a message opens shows how the user took the work; the rest of a long paste adds only cost. */
const JUDGED_CHARACTERS = 2000;
/** Redaction sees this much, so that the cut above cannot halve a secret and hide it from the patterns. */
const REDACTED_CHARACTERS = 20_000;

/** Which messages the satisfaction judge is going to read. */
export interface SatisfactionSampling {
  url?: string | undefined;
  sampleRate: number;
  dailyCap: number;
  judgeImports: boolean;
}

/** The text to hold until the judge has read it, or nothing if no judge is going to. */
export function waitingText(
  message: UserMessage,
  { sessionId, backfill }: Pick<CommonColumns, "sessionId" | "backfill">,
  settings: SatisfactionSampling,
  redact: Redact,
): string | undefined {
  if (!settings.url || settings.dailyCap === 0 || (backfill && !settings.judgeImports)) return undefined;
  if (message.opening || message.satisfaction !== undefined || !message.text?.trim()) return undefined;
  const draw = Number.parseInt(stableId("satisfaction", sessionId).slice(0, 8), 16) / 2 ** 32;
  if (draw >= settings.sampleRate) return undefined;
  return truncate(redact(message.text.slice(0, REDACTED_CHARACTERS)), JUDGED_CHARACTERS).toWellFormed();
}
