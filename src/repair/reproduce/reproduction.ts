import { z } from "zod";
import { mask } from "../../classify/mask.ts";
import { readError } from "../../classify/read-error.ts";
import { toolStateSchema } from "../../events/tool-call.ts";
import type { RedactStored } from "../../intake/redact-stored.ts";
import { truncate } from "../../shared/format.ts";
import { uniqueBy } from "../../shared/group-by.ts";
import type { StoredCall } from "../../store/calls.ts";
import { pickExamples } from "../brief/examples.ts";
import { argumentGaps, gapsIn } from "./gaps.ts";
import { isShellLike } from "./hazards.ts";

/** In characters of JSON, for the calls after the first: the test has to fit in an issue. */
const MAX_LENGTH = 12_000;

const capturedCallSchema = z.object({
  tool: z.string(),
  arguments: z.unknown(),
  toolState: toolStateSchema.nullable(),
  failedWith: z.string(),
  faultPhrases: z.array(z.string()).describe("The parts of the error that do not vary. A text with all of them is it."),
  wasHidden: z.boolean(),
  isShellLike: z.boolean().describe("It is run only on request"),
  gaps: z.array(z.string()).describe("What was cut, redacted or not kept of the arguments. With any, it is not run."),
  stateGaps: z.array(z.string()).describe("The same of `toolState`. With any, passing proves nothing."),
});
export type CapturedCall = z.infer<typeof capturedCallSchema>;

export const reproductionSchema = z.object({
  calls: z.array(capturedCallSchema).describe("Failing calls that are unlike each other, the most complete"),
});
export type Reproduction = z.infer<typeof reproductionSchema>;

const PLACEHOLDER = /<(?:value|path|url|time|n|id|address)>/;
const TYPE_PREFIX = /^(?:[\w.]*(?:Error|Exception)(?: \[\w+\])?: )+/;

/** Without the error's type, which a tool that swallows it mostly drops. */
export function faultPhrasesOf({ tool, error }: Pick<StoredCall, "tool" | "error">): string[] {
  if (!error) return [];
  const { headline, httpStatus, exitCode } = readError({ ...error, tool });
  const fixed = mask(headline.replace(TYPE_PREFIX, "")).text.split(PLACEHOLDER);
  const phrases = [...fixed, httpStatus ?? "", exitCode ?? ""].filter((phrase) => /[\p{L}\p{N}]/u.test(phrase));
  return (phrases.length > 0 ? phrases : [error.type]).map((phrase) => phrase.trim()).filter(Boolean);
}

function captured(call: StoredCall): CapturedCall {
  const { tool, arguments: input, toolState, error } = call;
  return {
    tool,
    arguments: input,
    toolState,
    failedWith: truncate(error?.message || error?.type || "", 300),
    faultPhrases: faultPhrasesOf(call),
    wasHidden: call.hidden,
    isShellLike: isShellLike(tool, input),
    gaps: argumentGaps(call),
    stateGaps: gapsIn(toolState, "toolState"),
  };
}

/** The lower, the more a run of the call can tell. */
function rankOf(call: StoredCall): number {
  if (call.arguments === null) return 4;
  if (argumentGaps(call).length > 0) return 3;
  if (!call.toolState) return 2;
  return gapsIn(call.toolState, "").length > 0 ? 1 : 0;
}

/** Only the best rank is taken: one call that cannot tell would keep the whole from ever being green. */
export function reproductionOf(failures: readonly StoredCall[], redactStored: RedactStored): Reproduction {
  const distinct = uniqueBy(failures, (call) => JSON.stringify([call.tool, call.arguments, call.toolState]));
  // Redacted first, since a pattern that was added later makes gaps too.
  const ranked = redactStored(distinct).map((call) => ({ call, rank: rankOf(call) }));
  const bestRank = Math.min(...ranked.map(({ rank }) => rank));
  const best = ranked.filter(({ rank }) => rank === bestRank).map(({ call }) => call);
  const calls = pickExamples(best).map(captured);
  return { calls: calls.filter((_, at) => at === 0 || JSON.stringify(calls.slice(0, at + 1)).length <= MAX_LENGTH) };
}
