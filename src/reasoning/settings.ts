import { z } from "zod";
import { APIS } from "../sdk/exchange/digests.ts";
import type { SettingsOf } from "../shared/settings.ts";

const pattern = z.string().min(1);

export const modelRuleSchema = z.strictObject({
  match: z
    .union([pattern.transform((only) => [only]), z.array(pattern).min(1)])
    .describe("Names of models, in which * is any text, case does not count, and . is the same as -"),
  api: z.enum(APIS).optional().describe("Only for calls through this API"),
  withTools: z.boolean().optional().describe("Only for requests that offer tools, or that offer none"),
  owes: z
    .enum(["current-turn", "all-turns", "nothing"])
    .optional()
    .describe("Whose reasoning must be handed back; `current-turn` when no rule says"),
  keepsAll: z.boolean().optional().describe("The model uses earlier turns' reasoning when it gets it"),
  minimumCacheTokens: z.int().min(0).optional().describe("The shortest prompt that is cached; 1,024 when no rule says"),
  cacheMinutes: z
    .number()
    .positive()
    .optional()
    .describe("How long an unused prefix stays, unless the request says. Without it no break is `idle`."),
  needsBreakpoint: z.boolean().optional().describe("Nothing is cached without a breakpoint"),
});
export type ModelRule = z.infer<typeof modelRuleSchema>;

export const reasoningSettings = {
  reasoning: z
    .strictObject({
      models: z.array(modelRuleSchema).default([]).describe("Your own rules for models, tried before the shipped ones"),
      alertAfterSessions: z
        .int()
        .min(1)
        .default(1)
        .describe("How many sessions must lose reasoning within a day before reasoning_dropped fires"),
      cacheAlertFall: z
        .number()
        .min(0.01)
        .max(1)
        .default(0.1)
        .describe("The least fall in the cache hit rate that alerts: 0.1 is from 85% to 75%"),
    })
    .prefault({}),
};
export type ReasoningSettings = SettingsOf<typeof reasoningSettings>;
