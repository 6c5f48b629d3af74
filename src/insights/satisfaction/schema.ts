import { z } from "zod";
import { estimateSchema } from "../../shared/estimate.ts";

export const satisfactionSchema = z.object({
  judge: z.string().nullable().describe("The model that judges messages; null while that is off"),
  messages: z.number(),
  waiting: z.number().describe("Messages that the judge has yet to read"),
  scores: z.array(
    z.object({
      model: z.string().nullable().describe("The agent's model; null for all together"),
      source: z.enum(["model-labelled", "harness"]),
      score: estimateSchema.describe("Mean over the messages, from 0 (bad) to 1 (good)"),
    }),
  ),
  signals: z.record(z.string(), z.number()).describe("Model-labelled messages, by what the judge saw in them"),
});
export type Satisfaction = z.infer<typeof satisfactionSchema>;
