import { z } from "zod";
import { commonFields, wholeQuantity } from "./common.ts";

export const userMessageSchema = z.strictObject({
  type: z.literal("user_message"),
  ...commonFields,
  text: z.string().optional(),
  size: wholeQuantity.optional(),
});

/** The events that tell how the agent's work was received. */
export const outcomeSchemas = [userMessageSchema] as const;
export type Outcome = z.infer<(typeof outcomeSchemas)[number]>;
