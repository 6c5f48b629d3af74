import { z } from "zod";

export const evalComparisonSchema = z.object({
  service: z.string(),
  experiment: z.string(),
  suite: z.string(),
  control: z.string(),
  variant: z.string(),
  tasks: z.number().describe("Tasks that both ran; only these are compared"),
  unpairedTasks: z.number(),
  controlScore: z.number().nullable().describe("Mean over the paired tasks, 0 to 1"),
  score: z.number().nullable(),
  difference: z.number().nullable().describe("score - controlScore"),
  low: z.number().describe("Lower end of the difference's 95% interval"),
  high: z.number(),
  verdict: z.enum(["better", "worse", "no_clear_change"]),
  summary: z.string(),
  improvedTasks: z.number(),
  regressedTasks: z.number(),
  largestRegressions: z.array(z.object({ task: z.string(), controlScore: z.number(), score: z.number() })),
});
export type EvalComparison = z.infer<typeof evalComparisonSchema>;

export const evalScoreSchema = z.object({
  service: z.string(),
  suite: z.string(),
  model: z.string(),
  harnessVersion: z.string(),
  tasks: z.number(),
  results: z.number(),
  score: z.number().describe("Mean over the tasks, 0 to 1"),
  low: z.number(),
  high: z.number(),
});
export type EvalScore = z.infer<typeof evalScoreSchema>;
