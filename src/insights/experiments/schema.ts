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

export const sliceSchema = z.object({
  dimension: z.enum(["tool", "model"]),
  value: z.string(),
  controlCalls: z.number(),
  controlFailures: z.number(),
  calls: z.number(),
  failures: z.number(),
  judged: z.boolean().describe("False when too few units called it to show even a total break"),
  direction: z.enum(["better", "worse"]).nullable().describe("Null unless significant, given how many were looked at"),
});
export type Slice = z.infer<typeof sliceSchema>;

export const newGroupSchema = z.object({
  id: z.string(),
  title: z.string(),
  calls: z.number(),
  units: z.number(),
  significant: z.boolean().describe("Too common to have missed the control by chance"),
});
export type NewGroup = z.infer<typeof newGroupSchema>;

export const guardrailSchema = z.object({
  kind: z.enum([
    "sample_ratio",
    "reporting",
    "tool_use",
    "evals",
    "reworded_errors",
    "hidden_failures",
    "empty_results",
    "tools_and_models",
    "new_errors",
    "limit",
  ]),
  status: z.enum(["passed", "failed", "unchecked"]).describe("Unchecked when the data cannot tell"),
  message: z.string(),
});
export type Guardrail = z.infer<typeof guardrailSchema>;

export const verdictSchema = z.object({
  variant: z.string(),
  verdict: z.enum(["better", "worse", "no_worse", "too_early"]),
  trusted: z
    .boolean()
    .describe("False when the sides cannot be fairly compared. The verdict is then too_early or worse"),
  summary: z.string().describe("In words: No worse: 7% cheaper, quality within 1%."),
  unitsNeeded: z.number().nullable().describe("When too early: further units, if the estimates hold"),
  daysNeeded: z.number().nullable().describe("The same, at the pace so far"),
  guardrails: z.array(guardrailSchema),
  slices: z.array(sliceSchema).describe("The tool error rate by tool and by model"),
  newGroups: z.array(newGroupSchema).describe("Unknown error groups that the control does not have"),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const warningSchema = z.object({
  kind: z.enum([
    "sample_ratio_mismatch",
    "mixed_units",
    "no_control",
    "no_variant",
    "unpriced_models",
    "too_many_variants",
  ]),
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
      measuredSessions: z.record(z.enum(METRIC_NAMES), z.number()).describe("Sessions with data, by metric"),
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
