import { z } from "zod";
import { METRIC_NAMES } from "../../model/experiment.ts";
import { evalComparisonSchema } from "../evals/schema.ts";

export const comparisonSchema = z.object({
  metric: z.enum(METRIC_NAMES),
  variant: z.string(),
  controlValue: z.number(),
  value: z.number(),
  change: z.number().nullable().describe("Relative to the control: -0.07 is 7% less. Null when the control's is 0"),
  low: z.number().describe("Lower end of an interval that holds however often it is looked at; -1 until it has one"),
  high: z.number().nullable().describe("Null while there is no upper bound"),
  significant: z.boolean(),
  direction: z.enum(["better", "worse"]).nullable().describe("Null unless significant"),
  controlUnits: z.number().describe("Users or sessions with data for this metric"),
  units: z.number(),
});
export type Comparison = z.infer<typeof comparisonSchema>;

export const verdictSchema = z.object({
  variant: z.string(),
  verdict: z.enum(["better", "worse", "no_worse", "too_early"]),
  summary: z.string().describe("In words: No worse: 7% cheaper, quality within 1%."),
  unitsNeeded: z.number().nullable().describe("When too early: further units, if the estimates hold"),
  daysNeeded: z.number().nullable().describe("The same, at the pace so far"),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const warningSchema = z.object({
  kind: z.enum(["sample_ratio_mismatch", "mixed_units", "no_control", "unpriced_models", "too_many_variants"]),
  message: z.string(),
});
export type Warning = z.infer<typeof warningSchema>;

export const experimentSchema = z.object({
  name: z.string(),
  service: z.string(),
  environment: z.string(),
  control: z.string(),
  margin: z.number(),
  firstAt: z.iso.datetime(),
  lastAt: z.iso.datetime(),
  variants: z.array(
    z.object({
      variant: z.string(),
      units: z.number().describe("Users, and sessions that have no user"),
      sessions: z.number(),
      share: z.number(),
      expectedShare: z.number(),
    }),
  ),
  mixedUnits: z.number().describe("Units seen in more than one variant, which are left out"),
  verdicts: z.array(verdictSchema),
  comparisons: z.array(comparisonSchema),
  warnings: z.array(warningSchema),
  evals: z.array(evalComparisonSchema).describe("Offline results for the same variants, from any environment"),
});
export type Experiment = z.infer<typeof experimentSchema>;
