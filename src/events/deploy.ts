import { z } from "zod";
import { commonFields } from "./common.ts";

export const deploySchema = z.strictObject({
  type: z.literal("deploy"),
  ...commonFields,
  description: z.string().max(1000).optional(),
  url: z
    .url({ protocol: /^https?$/ })
    .max(2000)
    .optional(),
});
export type Deploy = z.infer<typeof deploySchema>;
