import { z } from "zod";
import { deploySchema } from "./deploy.ts";
import { modelCallSchema, modelExchangeSchema } from "./model-call.ts";
import { outcomeSchemas } from "./outcomes.ts";
import { toolCallSchema } from "./tool-call.ts";

/** An event in its clean form. Intake tidies what people really send into this before it validates. */
export const eventSchema = z.discriminatedUnion("type", [
  toolCallSchema,
  modelCallSchema,
  modelExchangeSchema,
  deploySchema,
  ...outcomeSchemas,
]);
export type Event = z.infer<typeof eventSchema>;
