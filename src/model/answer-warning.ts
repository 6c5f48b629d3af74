import { z } from "zod";

export const answerWarningSchema = z.object({
  kind: z.string().describe("`unknown_parameter`, `labels_expired`, `call_not_found` or `too_many_subagents`"),
  parameter: z.string().optional(),
  message: z.string(),
});

/** A way in which an answer of the API is not quite what was asked for. */
export type AnswerWarning = z.infer<typeof answerWarningSchema>;

export interface Warned {
  warnings?: AnswerWarning[];
}
